import {
  createEngine,
  type Diagnostic,
  type Engine,
  loadWorkspace,
  type Run,
  type RunResult,
  type Settings,
} from '../index.ts';
import type { CommandLine } from './flags.ts';
import type { LiveView } from './live-view.ts';
import { NOTICED, notice, resultText, summary } from './report.ts';
import { harmless, oneLine } from './terminal-text.ts';

const INTERRUPTED = 130;

/** `troupe run`. Resolves to the exit code. */
export async function runCommand(task: string, { settings, trust }: CommandLine, warnings: string[]): Promise<number> {
  const { options, diagnostics } = loadWorkspace({ cwd: process.cwd(), env: process.env, trust });
  const outputFormat = settings.outputFormat ?? options.outputFormat ?? 'text';
  const showsTree =
    process.stderr.isTTY && process.env.TERM !== 'dumb' && !(outputFormat === 'stream-json' && process.stdout.isTTY);
  const View = showsTree ? (await import('./live-view.ts')).LiveView : undefined;
  let view: LiveView | undefined;
  const engine = await createEngine({
    ...options,
    ...settings,
    agents: isObject(settings.agents ?? {}) ? { ...options.agents, ...settings.agents } : settings.agents,
    disallowedTools: [...(options.disallowedTools ?? []), ...(settings.disallowedTools ?? [])],
    approve: View && process.stdin.isTTY ? (request, { signal }) => view?.approve(request, signal) ?? false : undefined,
  });
  try {
    const run = engine.run(task);
    const interrupted = cancelOnSignals(run);
    view = View && new View(run, engine.redact);
    const warn = lineWriter(engine, view);
    for (const warning of warnings) warn(warning);
    for (const diagnostic of [...diagnostics, ...engine.diagnostics]) warn(describeDiagnostic(diagnostic));
    for await (const event of run.events(outputFormat === 'stream-json' ? undefined : NOTICED)) {
      if (outputFormat === 'stream-json') write(engine, JSON.stringify(event));
      const line = notice(event, showsTree);
      if (line) warn(line);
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

function isObject(value: unknown): boolean {
  return typeof value === 'object' && !Array.isArray(value);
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
    if (view) view.print(line);
    else process.stderr.write(`${line}\n`);
  };
}

function describeDiagnostic({ path, line, severity, message }: Diagnostic): string {
  return `warning: ${path}:${line}: ${message}${severity === 'error' ? ' The file is skipped.' : ''}`;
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
