// `troupe review`. It is loaded only when it is used.

import { dirname, extname, join } from 'node:path';
import { openRuns } from '../index.ts';
import {
  estimateReview,
  estimateToText,
  findingsFrom,
  planReview,
  type ReviewOptions,
  type ReviewPlan,
  type ReviewReport,
  SEVERITIES,
  type Severity,
  startReview,
  toMarkdown,
  toSarif,
  toText,
} from '../review/index.ts';
import type { CommandLine } from './flags.ts';
import { withEngine } from './follow.ts';
import { setRemedy, writeOutputFile } from './lost-output.ts';
import { misuse } from './misuse.ts';
import { checkWritable } from './output-files.ts';
import { harmless, plural } from './terminal-text.ts';

type Render = (report: ReviewReport) => string;

const toJson: Render = (report) => JSON.stringify(report);
const FORMATS = new Map<string, Render>([
  ['text', toText],
  ['markdown', toMarkdown],
  ['json', toJson],
  ['sarif', toSarif],
  ['stream-json', (report) => JSON.stringify({ type: 'review', time: Date.now(), ...report })],
]);
const BY_EXTENSION = new Map<string, Render>([
  ['.sarif', toSarif],
  ['.md', toMarkdown],
  ['.json', toJson],
  ['.txt', toText],
]);

/** Resolves to the exit code. All that can be wrong with the command is found before anything is paid for. */
export async function reviewCommand(paths: string[], line: CommandLine): Promise<number> {
  const asked = line.options.outputFormat?.toLowerCase();
  if (asked !== undefined && !FORMATS.has(asked))
    throw misuse(`--output-format must be one of ${[...FORMATS.keys()].join(', ')}.`);
  const failOn = severityOf(line.extras['fail-on']);
  const files = (line.extras.report ?? []).map((path) => ({ path, render: rendererOf(path) }));
  const plan = await planReview(optionsOf(paths, line, asked));
  const format = asked ?? plan.settings.outputFormat ?? 'text';
  if (line.extras['dry-run']) return dryRun(plan, format);

  return withEngine(plan.engineOptions, async ({ engine, watch, write, warn, exitCodeOf }) => {
    const review = startReview(engine, plan);
    if (plan.cache)
      setRemedy(`Run the review again${line.extras.fresh ? ', without --fresh' : ''}: it pays only for what is left.`);
    const result = review.run && (await watch(review.run));
    const report = await review.report;
    write((FORMATS.get(format) ?? toText)(report));
    for (const { path, render } of files)
      writeOutputFile('--report', path, `${harmless(engine.redact(render(report)))}\n`);
    const failing = failOn ? findingsFrom(failOn, report).length : 0;
    if (report.status !== 'completed') warn(adviceOn(report, plan));
    if (failing > 0) warn(`--fail-on ${failOn}: ${plural(failing, 'finding')} of that severity or above.`);
    return (result && exitCodeOf(result)) || Number(report.status !== 'completed' || failing > 0);
  });
}

function optionsOf(paths: string[], { options, extras }: CommandLine, format: string | undefined): ReviewOptions {
  if (options.jsonSchema) throw misuse('troupe review has no --json-schema: its findings have a form of their own.');
  if (options.agent && extras.reviewers) throw misuse('Give either --agent or --reviewers.');
  const { journalDir } = openRuns();
  const shardTokens = extras['shard-tokens'];
  return {
    ...options,
    // The engine knows only its own formats.
    outputFormat: format === undefined ? undefined : format === 'stream-json' ? format : 'text',
    discover: true,
    journalDir,
    cacheDir: join(dirname(journalDir), 'reviews'),
    paths,
    base: extras.diff,
    exclude: extras.exclude,
    reviewers: extras.reviewers?.split(',').flatMap((name) => name.trim() || []),
    refute: !extras['no-refute'],
    fresh: extras.fresh,
    shardTokens: shardTokens === undefined ? undefined : Number(shardTokens),
    reportFiles: extras.report,
  };
}

function dryRun(plan: ReviewPlan, format: string): number {
  if (format === 'sarif') throw misuse('--dry-run has no findings to put in SARIF. Use text or json.');
  const estimate = estimateReview(plan);
  const text = format.endsWith('json') ? JSON.stringify(estimate) : estimateToText(estimate);
  process.stdout.write(`${harmless(format === 'markdown' ? text.replace(/^/gm, '    ') : text)}\n`);
  return 0;
}

function adviceOn({ runEnding }: ReviewReport, { cache }: ReviewPlan): string {
  if (!runEnding) return 'The review is incomplete. The report names the files.';
  const again = `To go on, run the same command again${cache ? ': it pays only for what is left' : ''}.`;
  return `The review is incomplete. The run ${runEnding.replace(/\.$/, '')}. ${again}`;
}

function severityOf(given: string | undefined): Severity | undefined {
  const severity = SEVERITIES.find((each) => each === given?.toLowerCase());
  if (given !== undefined && !severity) throw misuse(`--fail-on must be one of ${SEVERITIES.join(', ')}.`);
  return severity;
}

function rendererOf(path: string): Render {
  const render = BY_EXTENSION.get(/\.sarif\.json$/i.test(path) ? '.sarif' : extname(path).toLowerCase());
  if (!render) throw misuse(`--report ${path} must end in one of ${[...BY_EXTENSION.keys()].join(', ')}.`);
  checkWritable('--report', path);
  return render;
}
