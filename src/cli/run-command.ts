import { existsSync } from 'node:fs';
import {
  createEngine,
  type Diagnostic,
  type Engine,
  type EngineOptions,
  labelOf,
  openRuns,
  type Run,
  type RunResult,
  type Settings,
  TroupeError,
} from '../index.ts';
import { describeDiagnostic } from './agent-text.ts';
import type { CommandLine } from './flags.ts';
import type { LiveView } from './live-view.ts';
import { NOTICED, notice, resultText, summary } from './report.ts';
import { harmless, oneLine, plural } from './terminal-text.ts';

const INTERRUPTED = 130;
const MAX_STARTING_NOTES = 5;

/** `troupe run`. Resolves to the exit code. */
export function runCommand(task: string, { options }: CommandLine, warnings: string[]): Promise<number> {
  return follow({ ...options, journalDir: openRuns().journalDir }, (engine) => engine.run(task), warnings);
}

/** `troupe resume`. The run keeps its folder and its flags, but for those that are given now. */
export function resumeCommand([id, ...rest]: string[], { options }: CommandLine): Promise<number> {
  if (id === undefined || rest.length > 0)
    throw new TroupeError('INVALID_OPTION', 'Usage: troupe resume ID [flags], where ID may be "last"');
  const { runId, engineOptions: recorded } = openRuns().toResume(id);
  if (!existsSync(recorded.cwd ?? ''))
    throw new TroupeError('UNKNOWN_RUN', `That run worked in ${recorded.cwd}, which is gone.`);
  return follow(
    { ...recorded, ...options, agents: { ...recorded.agents, ...options.agents } },
    (engine) => engine.resume(runId),
    [],
  );
}

async function follow(options: EngineOptions, start: (engine: Engine) => Run, warnings: string[]): Promise<number> {
  const View =
    process.stderr.isTTY && process.env.TERM !== 'dumb' ? (await import('./live-view.ts')).LiveView : undefined;
  let view: LiveView | undefined;
  const engine = await createEngine({
    ...options,
    discover: true,
    approve: View && process.stdin.isTTY ? (request, { signal }) => view?.approve(request, signal) ?? false : undefined,
  });
  try {
    const { outputFormat = 'text' } = engine.settings;
    const showsTree = Boolean(View) && !(outputFormat === 'stream-json' && process.stdout.isTTY);
    const run = start(engine);
    const interrupted = cancelOnSignals(run);
    view = View && new View(run, engine.redact, showsTree);
    const warn = lineWriter(engine, view);
    for (const warning of [...warnings, ...startingNotes(engine.diagnostics)]) warn(warning);
    for await (const event of run.events(outputFormat === 'stream-json' ? undefined : NOTICED)) {
      if (outputFormat === 'stream-json') write(engine, JSON.stringify(event));
      const line = notice(event, showsTree);
      if (line) warn(line);
      if (event.type === 'agent_ended' && event.parentId && event.agent.showOutput) {
        show(harmless(engine.redact(`${labelOf(event.agent)} says:\n${event.agent.text}`)), view);
      }
    }
    await view?.close();
    const result = await run.result;
    printResult(engine, result, outputFormat);
    for (const line of summary(result)) warn(line);
    return interrupted() && result.status !== 'completed' ? INTERRUPTED : exitCodeOf(result);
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
  // A closed pipe means that nobody reads the results any more; lost progress lines harm nothing.
  process.stdout.on('error', () => run.cancel());
  process.stderr.on('error', () => undefined);
  return () => interrupted;
}

/** Writes each distinct line to standard error once. */
function lineWriter(engine: Engine, view: LiveView | undefined): (line: string) => void {
  const written = new Set<string>();
  return (raw) => {
    const line = oneLine(engine.redact(raw));
    if (written.has(line)) return;
    written.add(line);
    show(line, view);
  };
}

function show(text: string, view: LiveView | undefined): void {
  if (view) view.print(text);
  else process.stderr.write(`${text}\n`);
}

/** What is held back, and the files that were skipped. An agent's own warnings come when it is used. */
function startingNotes(diagnostics: readonly Diagnostic[]): string[] {
  const notes = diagnostics.filter(({ severity, line }) => severity === 'error' || line === 0);
  const lines = notes
    .slice(0, MAX_STARTING_NOTES)
    .map((note) => describeDiagnostic({ ...note, severity: 'warning' }) + (note.line > 0 ? ' It is skipped.' : ''));
  const others = diagnostics.filter(({ severity }) => severity !== 'info').length - lines.length;
  return others > 0
    ? [
        ...lines,
        `warning: ${plural(others, lines.length > 0 ? 'more problem' : 'problem')} in agent files. See: troupe agents check`,
      ]
    : lines;
}

function printResult(engine: Engine, result: RunResult, format: Settings['outputFormat']): void {
  if (format === 'stream-json') return;
  const text = format === 'json' ? JSON.stringify(result) : resultText(result);
  if (text) write(engine, text);
}

function write(engine: Engine, text: string): void {
  process.stdout.write(`${harmless(engine.redact(text))}\n`);
}

function exitCodeOf(result: RunResult): number {
  if (result.status === 'completed') return 0;
  const isMisconfigured = result.status === 'failed' && (result.reason === 'auth' || result.reason === 'unknown-model');
  return isMisconfigured ? 2 : 1;
}
