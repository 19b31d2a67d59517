// What every command that runs agents does around its run: signals, questions, progress and warnings.
import {
  createEngine,
  type Engine,
  type EngineOptions,
  harmless,
  labelOf,
  oneLine,
  openRuns,
  type Run,
  type RunResult,
} from '../index.ts';
import type { LiveView } from './live-view.ts';
import { jsonPieces, printPieces } from './long-output.ts';
import { NOTICED, notice, startingNotes } from './notices.ts';
import { Progress } from './progress.ts';

export interface Session {
  engine: Engine;
  /** Follows a run to its end. To miss no event, call it before the next `await`. */
  watch(run: Run): Promise<RunResult>;
  /** To standard output. */
  write(text: string): void;
  /** To standard error, unless that line has been written before. */
  warn(line: string): void;
  exitCodeOf(result: RunResult): number;
}

const INTERRUPTED = 130;

/** Resolves to the exit code that `body` gives. */
export async function withEngine(options: EngineOptions, body: (session: Session) => Promise<number>): Promise<number> {
  const View =
    process.stderr.isTTY && process.env.TERM !== 'dumb' ? (await import('./live-view.ts')).LiveView : undefined;
  let view: LiveView | undefined;
  let interrupted = (): boolean => false;
  const engine = await createEngine({
    journalDir: openRuns().journalDir,
    ...options,
    discover: true,
    approve: View && process.stdin.isTTY ? (request, { signal }) => view?.approve(request, signal) ?? false : undefined,
  });
  const written = new Set<string>();
  const write = (text: string): void => void process.stdout.write(`${harmless(engine.redact(text))}\n`);
  const show = (text: string): void => void (view ? view.print(text) : process.stderr.write(`${text}\n`));

  function warn(raw: string): void {
    const line = oneLine(engine.redact(raw));
    if (!written.has(line)) show(line);
    written.add(line);
  }

  async function watch(run: Run): Promise<RunResult> {
    const isStream = engine.settings.outputFormat === 'stream-json';
    const isLive = Boolean(View) && !(isStream && process.stdout.isTTY);
    const progress = new Progress();
    interrupted = cancelOnSignals(run);
    view = View && new View(run, engine.redact, isLive, progress);
    for (const note of startingNotes(engine.diagnostics)) warn(note);
    for await (const event of run.events(isStream ? undefined : NOTICED)) {
      // Only the last event waits for the reader, since events that are not taken in time are dropped.
      if (isStream && event.type === 'result') await printPieces(jsonPieces(event), engine.redact);
      else if (isStream) write(JSON.stringify(event));
      const milestone = progress.take(event);
      const line =
        milestone && !isLive ? progress.describe(run.snapshot()) : notice(event, isLive || progress.hasItems);
      if (line) warn(line);
      if (event.type === 'agent_ended' && event.parentId && event.agent.showOutput) {
        show(harmless(engine.redact(`${labelOf(event.agent)} says:\n${event.agent.text}`)));
      }
    }
    await view?.close();
    return run.result;
  }

  function exitCodeOf(result: RunResult): number {
    if (result.status === 'completed') return 0;
    if (interrupted()) return INTERRUPTED;
    return result.status === 'failed' && (result.reason === 'auth' || result.reason === 'unknown-model') ? 2 : 1;
  }

  try {
    return await body({ engine, watch, write, warn, exitCodeOf });
  } finally {
    await engine.close();
  }
}

/** The first signal stops the run, which then prints what it has. A second one leaves at once. */
function cancelOnSignals(run: Run): () => boolean {
  let interrupted = false;
  let firstAt = 0;
  const onSignal = (): void => {
    // npm passes on a Ctrl-C that this process has also had from the terminal.
    if (interrupted && performance.now() - firstAt > 500) process.exit(INTERRUPTED);
    if (!interrupted) firstAt = performance.now();
    interrupted = true;
    run.cancel();
  };
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, onSignal);
  // Once a write fails, nobody gets the results any more; lost progress lines harm nothing.
  process.stdout.on('error', () => run.cancel());
  process.stderr.on('error', () => undefined);
  return () => interrupted;
}
