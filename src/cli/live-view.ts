import { createInterface } from 'node:readline/promises';
import { setImmediate as nextImmediate, setTimeout as sleep } from 'node:timers/promises';
import { createLogUpdate } from 'log-update';
import type { ApprovalAnswer, ApprovalRequest, Run } from '../index.ts';
import type { Progress } from './progress.ts';
import { harmless, oneLine } from './terminal-text.ts';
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
  #lastQuestion: Promise<unknown> = Promise.resolve();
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

  /** Questions are put one at a time, while the other agents go on. */
  approve(request: ApprovalRequest, signal: AbortSignal): Promise<ApprovalAnswer> {
    const answer = this.#lastQuestion.then(() => !signal.aborted && this.#ask(request, signal));
    // An answer for the whole run first withdraws the questions that it covers.
    this.#lastQuestion = answer.then(() => nextImmediate());
    return answer;
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.#lastQuestion;
    this.#draw();
    this.#update.done();
  }

  async #ask(
    { agentId, ancestry, tool, input, reason, rule }: ApprovalRequest,
    signal: AbortSignal,
  ): Promise<ApprovalAnswer> {
    // Nothing is shortened: what is approved must be what was shown.
    const details = Object.entries(input).map(([field, value]) => {
      const text = typeof value === 'string' ? value : JSON.stringify(value);
      return `  ${oneLine(field)}: ${harmless(this.#redact(text)).replaceAll('\n', '\n    ')}`;
    });
    this.print(
      [
        `Agent ${agentId} (${oneLine(ancestry.join(' › '))}) wants to use ${tool}, and ${oneLine(reason)}:`,
        ...details,
      ].join('\n'),
    );
    this.#heldLines = [];
    await discardTypedAhead();
    const answer = await readAnswer(
      `Allow it? [y]es, [N]o, or [a]ll of ${oneLine(this.#redact(rule))} in this run: `,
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
    const viewport = { columns, rows, colours: process.stderr.hasColors() };
    const snapshot = this.#run.snapshot();
    this.#update(
      this.#progress.hasItems
        ? this.#progress.draw(snapshot, columns)
        : this.#redact(drawTree(snapshot, viewport, Date.now())),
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
