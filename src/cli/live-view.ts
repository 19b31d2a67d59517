import { createInterface } from 'node:readline/promises';
import { setImmediate as nextImmediate, setTimeout as sleep } from 'node:timers/promises';
import { createLogUpdate } from 'log-update';
import type { ApprovalAnswer, ApprovalRequest, Run } from '../index.ts';
import { oneLine } from '../index.ts';
import { describeFields, QuestionQueue, whoAsks } from '../presentation/approvals.ts';
import type { Progress } from './progress.ts';
import { drawTree } from './tree.ts';

const FRAME_MS = 100;
const TYPE_AHEAD_MS = 150;
const CTRL_C = 3;

/** The live tree or progress bar on standard error, and the questions that interrupt it. */
export class LiveView {
  // The cursor stays visible, so that no ending, however abrupt, leaves a terminal without one.
  readonly #update = createLogUpdate(process.stderr, { showCursor: true });
  readonly #run: Run;
  readonly #redact: (text: string) => string;
  readonly #isLive: boolean;
  readonly #progress: Progress;
  readonly #timer = setInterval(() => this.#draw(), FRAME_MS);
  readonly #questions = new QuestionQueue();
  /** Set while a question is on screen, to hold the lines that would run into it. */
  #heldLines: string[] | undefined;

  constructor(run: Run, redact: (text: string) => string, isLive: boolean, progress: Progress) {
    this.#run = run;
    this.#isLive = isLive;
    this.#progress = progress;
    this.#redact = redact;
  }

  /** Prints a line that stays, above the tree. */
  print(line: string): void {
    if (this.#heldLines) {
      this.#heldLines.push(line);
      return;
    }
    this.#update.clear();
    process.stderr.write(`${line}\n`);
  }

  approve(request: ApprovalRequest, signal: AbortSignal): Promise<ApprovalAnswer> {
    return this.#questions.put(() => !signal.aborted && this.#ask(request, signal));
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.#questions.drained;
    this.#draw();
    this.#update.done();
  }

  async #ask(request: ApprovalRequest, signal: AbortSignal): Promise<ApprovalAnswer> {
    const details = describeFields(request.input).map((field) => field.replace(/^/gm, '  '));
    this.print(this.#redact([whoAsks(request), ...details].join('\n')));
    this.#heldLines = [];
    await discardTypedAhead();
    const answer = await readAnswer(
      `Allow it? [y]es, [N]o, or [a]ll of ${oneLine(this.#redact(request.rule))} in this run: `,
      signal,
    );
    const held = this.#heldLines;
    this.#heldLines = undefined;
    for (const line of held) this.print(line);
    if (/^a(?:ll)?$/i.test(answer.trim())) return 'run';
    return /^y(?:es)?$/i.test(answer.trim());
  }

  #draw(): void {
    const { columns, rows } = process.stderr;
    // Some terminals report no size, and nothing can be redrawn on those.
    if (!this.#isLive || this.#heldLines || !columns || !rows) return;
    const viewport = { columns, rows, colours: process.stderr.hasColors(), redact: this.#redact };
    const snapshot = this.#run.snapshot();
    const progress = this.#progress;
    this.#update(
      progress.hasItems ? progress.draw(snapshot, columns) : drawTree(snapshot, viewport, Date.now()).join('\n'),
    );
  }
}

/** What was typed before a question was shown is no answer to it. Raw mode also gives up a line without its Enter. */
async function discardTypedAhead(): Promise<void> {
  const { stdin } = process;
  if (stdin.readableEnded) return;
  const discard = (keys: Buffer): void => {
    if (keys.includes(CTRL_C)) process.kill(process.pid, 'SIGINT');
  };
  stdin.setRawMode(true).on('data', discard).resume();
  await sleep(TYPE_AHEAD_MS);
  // Input is read between timers and immediates, however late the timer was.
  await nextImmediate();
  stdin.off('data', discard).pause().setRawMode(false);
}

/** Empty when input has ended, or the agent is stopped first. */
function readAnswer(question: string, signal: AbortSignal): Promise<string> {
  if (process.stdin.readableEnded || signal.aborted) return Promise.resolve('');
  // Not in terminal mode, so that Ctrl-C stays a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  process.stderr.write(question);
  return new Promise((resolve) => {
    let answer: string | undefined;
    lines.once('line', (line) => {
      answer = line;
      lines.close();
    });
    lines.once('close', () => {
      if (answer === undefined) process.stderr.write('\n');
      resolve(answer ?? '');
    });
  });
}
