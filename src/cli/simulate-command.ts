// `troupe simulate`, and `troupe show --html`. It is loaded only when it is used.

import { formatDuration, harmless, type RecordedRun, TroupeError } from '../index.ts';
import {
  notesOn,
  runPage,
  type Simulation,
  type SimulationOptions,
  type Sweep,
  simulate,
  simulationPage,
  tableOf,
  toCsv,
} from '../simulation/index.ts';
import type { CommandLine } from './flags.ts';
import { writeOutputFile } from './lost-output.ts';
import { misuse } from './misuse.ts';
import { checkWritable } from './output-files.ts';
import { table } from './terminal-text.ts';

const USAGE =
  'Usage: troupe simulate --workload W [--policy A,B] [--seed N] [--sweep KNOB=1,2] [--live] [--html [FILE.html]]';
const LIMITS = ['maxConcurrent', 'maxDepth', 'maxAgents', 'maxTurns', 'maxTokens', 'maxCost', 'timeoutMs'];
const FORMATS = new Map<string, (simulation: Simulation) => string>([
  ['text', toText],
  ['json', (simulation) => JSON.stringify(simulation)],
  ['csv', toCsv],
]);

export async function simulateCommand([file, ...rest]: string[], line: CommandLine): Promise<number> {
  const { html, json } = line.extras;
  const format = json ? 'json' : (line.options.outputFormat?.toLowerCase() ?? 'text');
  const wantsPage = html || format === 'html';
  const render = FORMATS.get(format === 'html' ? 'text' : format);
  if (!render) throw misuse('--output-format must be one of text, json, csv, html.');
  if (rest.length > 0 || (file !== undefined && !(wantsPage && isPage(file)))) throw misuse(USAGE);
  if (wantsPage) checkPlaceOfPage(file);
  const options = optionsOf(line);
  const made = wantsPage ? await simulationPage(options) : { simulation: await simulate(options), html: undefined };
  if (made.html) writePage(made.html, file);
  if (!made.html || file) process.stdout.write(`${harmless(render(made.simulation))}\n`);
  return 0;
}

export function showPage(run: RecordedRun, [file, ...rest]: string[]): number {
  if (rest.length > 0 || (file !== undefined && !isPage(file)))
    throw misuse('Usage: troupe show ID --html [FILE.html]');
  checkPlaceOfPage(file);
  writePage(runPage(run), file);
  return 0;
}

function optionsOf({ options, extras }: CommandLine): SimulationOptions {
  const { policy, outputFormat: _, ...limits } = options;
  const stray = Object.keys(limits).find((name) => !LIMITS.includes(name));
  if (stray)
    throw new TroupeError('INVALID_OPTION', `${stray} means nothing to a simulation, which calls no model.`, stray);
  const numberOf = (text: string | undefined): number | undefined =>
    text === undefined ? undefined : Number(text.trim() || Number.NaN);
  const sweep: Sweep = Object.fromEntries(Object.entries(limits).map(([name, value]) => [name, [value as number]]));
  for (const given of extras.sweep ?? []) {
    const [, knob, values = ''] = /^([\w-]+)=(.+)$/.exec(given) ?? [];
    if (!knob) throw misuse('--sweep takes a knob and its values, as in --sweep concurrency=8,16,32.');
    sweep[knob] = [sweep[knob] ?? [], values.split(',').map((value) => numberOf(value) as number)].flat() as number[];
  }
  return {
    workload: extras.workload ?? 'mixed',
    policies: (policy as string | undefined)?.split(',').flatMap((name) => name.trim() || []),
    seed: numberOf(extras.seed),
    seeds: numberOf(extras.seeds),
    speed: numberOf(extras.speed),
    live: extras.live,
    sweep,
    onLive: (ms) => process.stderr.write(`A live trial begins, and should take ${formatDuration(ms)}.\n`),
    onProgress: process.stderr.isTTY && !extras.live ? showProgress : undefined,
  };
}

function showProgress(done: number, total: number): void {
  process.stderr.write(`\r${done < total ? `${done}/${total} trials` : ''}\x1b[K`);
}

function toText(simulation: Simulation): string {
  const { head, rows, labels } = tableOf(simulation, (measure) => ['meanMs', 'p95Ms', 'makespanMs'].includes(measure));
  return [table(head, rows, [...head.keys()].slice(labels), Infinity), '', ...notesOn(simulation)].join('\n');
}

function isPage(word: string): boolean {
  return /\.html?$/i.test(word);
}

function checkPlaceOfPage(file: string | undefined): void {
  if (file !== undefined) checkWritable('--html', file);
  else if (process.stdout.isTTY) throw misuse('Name a file for the page, as in --html page.html.');
}

function writePage(html: string, file: string | undefined): void {
  // A run's page holds its transcripts, so it is as private as its journal.
  if (file) writeOutputFile('--html', file, html, 0o600);
  else process.stdout.write(html);
}
