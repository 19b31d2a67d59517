// `troupe run`, `troupe map` and `troupe resume`. Each resolves to its exit code.
import { existsSync } from 'node:fs';
import { type Engine, type EngineOptions, openRuns, type Run, type RunResult, TroupeError } from '../index.ts';
import { resultPieces, shortId } from '../presentation/results.ts';
import type { CommandLine } from './flags.ts';
import { type Session, withEngine } from './follow.ts';
import { itemsOf } from './item-sources.ts';
import { jsonPieces, printPieces } from './long-output.ts';
import { setRemedy } from './lost-output.ts';
import { misuse } from './misuse.ts';
import { summary } from './report.ts';

export function runCommand(task: string, { options }: CommandLine, warnings: string[]): Promise<number> {
  return runToEnd(options, (engine) => engine.run(task), warnings);
}

export async function mapCommand(words: string[], line: CommandLine): Promise<number> {
  if (words.length !== 1) {
    const usage = `Usage: troupe map "PROMPT with {item}" --glob 'GLOB' | --items FILE. Quote both the prompt and the glob.`;
    throw misuse(usage);
  }
  const items = await itemsOf(line);
  return runToEnd(line.options, (engine) => engine.map(words[0] ?? '', items), []);
}

/** The run keeps its folder and its flags, but for those that are given now. */
export function resumeCommand([id, ...rest]: string[], { options }: CommandLine): Promise<number> {
  if (id === undefined || rest.length > 0) throw misuse('Usage: troupe resume ID [flags], where ID may be "last"');
  if (options.agent) throw new TroupeError('INVALID_OPTION', 'agent cannot change within a run.', 'agent');
  const { runId, engineOptions: recorded, completed } = openRuns().toResume(id);
  if (completed) return printAgain(completed, options);
  if (!existsSync(recorded.cwd ?? ''))
    throw new TroupeError('UNKNOWN_RUN', `That run worked in ${recorded.cwd}, which is gone.`);
  return runToEnd(
    { ...recorded, ...options, agents: { ...recorded.agents, ...options.agents } },
    (engine) => engine.resume(runId),
    [],
  );
}

/** The engine is only for its settings. It calls no model, so it gets the one that needs no key. */
function printAgain(result: RunResult, options: EngineOptions): Promise<number> {
  return withEngine({ ...options, model: 'sim' }, async (session) => {
    if (session.engine.settings.outputFormat === 'stream-json')
      await printPieces(jsonPieces({ type: 'result', seq: 1, time: Date.now(), ...result }), session.engine.redact);
    return conclude(session, result);
  });
}

function runToEnd(options: EngineOptions, start: (engine: Engine) => Run, warnings: string[]): Promise<number> {
  return withEngine(options, async (session) => {
    const run = start(session.engine);
    for (const warning of warnings) session.warn(warning);
    return conclude(session, await session.watch(run));
  });
}

async function conclude(session: Session, result: RunResult): Promise<number> {
  const format = session.engine.settings.outputFormat;
  const again =
    result.status === 'completed' ? 'prints the result again' : 'goes on with the run, and prints its result';
  setRemedy(`"troupe resume ${shortId(result.runId)}" ${again}.`);
  if (format !== 'stream-json')
    await printPieces(format === 'json' ? jsonPieces(result) : resultPieces(result), session.engine.redact);
  for (const line of summary(result)) session.warn(line);
  return session.exitCodeOf(result);
}
