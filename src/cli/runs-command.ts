// `troupe runs`, `troupe show` and `troupe stats`.
import {
  type AgentResult,
  describeEnding,
  describePassage,
  formatDuration,
  formatTokens,
  labelOf,
  oneLine,
  openRuns,
  plural,
  type RecordedRun,
  type RunSummary,
  type Stats,
  totalTokens,
} from '../index.ts';
import { formatTime } from '../presentation/phrases.ts';
import { endingClause, resultPieces, shortId } from '../presentation/results.ts';
import type { CommandLine } from './flags.ts';
import { jsonPieces, printPieces } from './long-output.ts';
import { misuse } from './misuse.ts';
import { inTreeOrder, table } from './terminal-text.ts';

export function runsCommand([action = 'list', ...ids]: string[], line: CommandLine): Promise<number> {
  if (action === 'prune') return prune(ids, line);
  if (action !== 'list' || ids.length > 0 || line.extras.all || line.extras.olderThanMs)
    throw misuse('Usage: troupe runs [list | prune [ID...] [--all] [--older-than TIME]]');
  const runs = openRuns().list();
  const rows = runs.map(({ runId, status, startedAt, agents, usage, durationMs, title, simulated }) => [
    process.stdout.isTTY ? shortId(runId) : runId,
    formatTime(startedAt),
    status,
    agents ?? '',
    usage ? formatTokens(totalTokens(usage)) : '',
    durationMs === null ? '' : formatDuration(durationMs),
    `${simulated ? '[simulated] ' : ''}${title}`,
  ]);
  const head = ['ID', 'STARTED', 'STATUS', 'AGENTS', 'TOKENS', 'TIME', 'TASK'];
  return print(line, { runs }, runs.length > 0 ? table(head, rows, [3, 4, 5]) : 'No runs are recorded.');
}

export async function showCommand([id, ...words]: string[], line: CommandLine): Promise<number> {
  const [agentId, ...rest] = words;
  if (id === undefined || rest.length > 0) throw misuse('Usage: troupe show ID [AGENT], where ID may be "last"');
  const run = openRuns().get(id);
  if (line.extras.html) return (await import('./simulate-command.ts')).showPage(run, words);
  if (agentId === undefined)
    return print(line, { ...run.result, state: run.summary.status, task: run.task }, describeRun(run));
  const shown = run.agent(agentId);
  const ending = isAtWork(shown.agent, run.summary) ? 'is still at work' : describeEnding(shown.agent);
  const origin = `${labelOf(shown.agent)} ${ending}`;
  const passages = shown.transcript.map(describePassage).map(({ heading, text }) => `── ${heading}\n${text}`);
  return print(line, shown, [...passages, `── ${origin}`].join('\n\n'));
}

export function statsCommand(ids: string[], line: CommandLine): Promise<number> {
  const store = openRuns();
  const stats = store.stats(ids, (why) => process.stderr.write(`warning: ${oneLine(why)}\n`));
  if (stats.runs > 0) return print(line, stats, describeStats(stats));
  return print(line, stats, store.list().length > 0 ? 'No run could be read.' : 'No runs are recorded.');
}

export function describeStats(stats: Stats): string {
  const tableOf = (name: string, tokens: string, rows: Stats['agents']): string =>
    table(
      [name, 'CALLS', 'SUCCESS', 'MEAN TIME', 'TOTAL TIME', tokens],
      rows.map((row) => [
        row.name,
        row.calls,
        `${Math.floor(row.successRate * 100)}%`,
        formatDuration(row.meanMs),
        formatDuration(row.totalMs),
        formatTokens(row.tokens),
      ]),
      [1, 2, 3, 4, 5],
    );
  const tables = [
    tableOf('AGENT', 'TOKENS', stats.agents),
    tableOf('TOOL', 'RESULT TOKENS', stats.tools),
    `From ${plural(stats.runs, 'run')}.`,
  ];
  return tables.join('\n\n');
}

/** Unless they are named, or `--all` is given, runs that could still be resumed stay. */
function prune(ids: string[], line: CommandLine): Promise<number> {
  const store = openRuns();
  const { all, olderThanMs } = line.extras;
  const removed = store.prune({ ids, all, olderThanMs });
  const kept = store.list();
  const hint =
    !all && kept.some(({ status }) => status !== 'completed' && status !== 'running')
      ? ' Add --all to remove unfinished runs too.'
      : '';
  return print(
    line,
    { removed, kept: kept.length },
    `Removed ${plural(removed.length, 'run')}, and kept ${kept.length}.${hint}`,
  );
}

function* describeRun({ summary, task, result, hasFollowUps }: RecordedRun): Generator<string> {
  const { runId, status, cwd, simulated } = summary;
  const rows = result.agents
    .toSorted((a, b) => inTreeOrder(a.id, b.id))
    .map((agent) => [
      isAtWork(agent, summary) ? 'running' : [agent.status, ...('reason' in agent ? [agent.reason] : [])].join(': '),
      agent.turns,
      formatTokens(totalTokens(agent.usage)),
      formatDuration(agent.workMs),
      `${'  '.repeat(agent.depth)}${labelOf(agent)}`,
    ]);
  const ending = status === 'running' ? 'is running' : endingClause(result);
  yield [
    `The ${simulated ? 'simulated ' : ''}run ${runId}, in ${cwd}, ${ending}.`,
    `── task\n${task}`,
    table(['STATUS', 'TURNS', 'TOKENS', 'WORK', 'AGENT'], rows, [1, 2, 3]),
  ].join('\n\n');
  let heading = `\n\n── ${result.status === 'completed' ? 'result' : 'so far'}\n`;
  for (const piece of resultPieces(result)) {
    yield heading + piece;
    heading = '';
  }
  if (status !== 'completed' && status !== 'running')
    yield `\n\nTo go on: ${hasFollowUps ? 'run the same command again' : `troupe resume ${shortId(runId)}`}`;
}

function isAtWork(agent: AgentResult, { status }: RunSummary): boolean {
  return status === 'running' && agent.status === 'cancelled' && agent.reason === 'interrupted';
}

async function print(
  { extras, options }: CommandLine,
  data: object,
  text: string | Generator<string>,
): Promise<number> {
  const pieces = typeof text === 'string' ? [text] : text;
  await printPieces(extras.json || options.outputFormat === 'json' ? jsonPieces(data) : pieces);
  return 0;
}
