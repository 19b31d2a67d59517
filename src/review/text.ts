import { formatCost, formatTokens, harmless, oneLine, plural } from '../index.ts';
import type { Amount, ReviewEstimate } from './estimate.ts';
import type { Finding } from './findings.ts';
import type { ReviewReport } from './report.ts';
import {
  figures,
  gapGroups,
  headline,
  nameOfPart,
  omissions,
  placeOf,
  remarks,
  SIMULATED,
  standingOf,
} from './wording.ts';

const WIDTH = 100;
const WRAP = new RegExp(`(?=.{${WIDTH + 1}})(.{1,${WIDTH}}) +`, 'g');
/** A CI runner takes a line that starts with "::", or that holds "##[", for a command to itself. */
const RUNNER_COMMAND = /(?<=^\s*:)(?=:)|(?<=##)(?=(?:vso)?\[)/gm;

/** For a terminal or a log. The verdict comes last, where the eye is when the command ends. */
export function toText(report: ReviewReport): string {
  const gaps = gapGroups(report).map(({ cause, gaps }) =>
    [oneLine(cause), ...gaps.map((gap) => `  ${oneLine(nameOfPart(gap))}`)].join('\n'),
  );
  const closing = [figures(report), ...(report.simulated ? [SIMULATED] : []), headline(report)];
  return paragraphs([
    ...report.findings.map((finding) => findingText(finding, report.simulated)),
    ...gaps,
    remarks(report).map(oneLine).join('\n'),
    closing
      .slice(report.shards > 0 ? 0 : 1)
      .map(oneLine)
      .join('\n'),
  ]);
}

export function estimateToText(estimate: ReviewEstimate): string {
  const { shards, reviewers, model, least, likely, maxCost, base, simulated } = estimate;
  const listed = shards.map(({ files, tokens, reviewersLeft }, index) => {
    const reused =
      reviewersLeft < reviewers.length
        ? `, ${reviewers.length - reviewersLeft} of ${reviewers.length} answers reused`
        : '';
    const names = files.map((file) => `  ${oneLine(nameOfPart(file))}`);
    return [`Shard ${index + 1}: ${formatTokens(tokens)} tokens${reused}`, ...names].join('\n');
  });
  const files = new Set(shards.flatMap((shard) => shard.files.map(({ path }) => path))).size;
  const amount = ({ tokens, costUsd }: Amount): string =>
    `${costUsd === null || simulated ? '' : `${formatCost(costUsd)} for `}${formatTokens(tokens)} tokens`;
  const notes = [
    ...estimate.unreadable.map(({ path, reason }) => `Cannot be reviewed: ${path}. ${reason}`),
    ...omissions(estimate.leftOut),
    ...estimate.warnings,
  ];
  const closing = [
    `${plural(files, 'file')}${base ? ` changed since ${base.name}` : ''}, in ${plural(shards.length, 'shard')}, for ${reviewers.join(', ')}.`,
    `Estimate: about ${amount(likely)}, if each agent looks things up twice and each shard has a finding.`,
    `At the least: ${amount(least)}. A model that reasons at length can cost several times the estimate.`,
    priceNote(estimate),
    maxCost !== null &&
      (likely.costUsd ?? 0) > maxCost &&
      `The cap of ${formatCost(maxCost)} will probably stop the review before its end.`,
    `Dry run${model && !simulated ? ` for ${model}` : ''}: nothing was sent.`,
  ].filter((line) => typeof line === 'string');
  return paragraphs([listed.join('\n'), notes.map(oneLine).join('\n'), closing.map(oneLine).join('\n')]);
}

function priceNote({ model, simulated, likely, pricesOf }: ReviewEstimate): string {
  if (simulated) return 'Simulated: sim costs nothing. Name a real model to see a price.';
  if (model === null) return 'Name a model with --model to see a price.';
  if (likely.costUsd === null) return `The price of ${model} is unknown. Give it in the "models" setting.`;
  return pricesOf ? `Prices are those of ${pricesOf}.` : 'Prices are those of your settings.';
}

/** All but its first line is indented, so that no model can write a line that looks like the report's own. */
function findingText(finding: Finding, simulated: boolean): string {
  const { severity, title, quote, reason, fix, startLine, endLine } = finding;
  const code = quote
    .split('\n')
    .map((line, index) => `${String(startLine + index).padStart(String(endLine).length)} | ${line}`);
  const prose = [reason, fix && `Fix: ${fix}`, standingOf(finding)]
    .filter(Boolean)
    .map((text) => text.replace(WRAP, '$1\n'));
  const body = harmless([...code, ...prose].join('\n')).replace(/^/gm, '    ');
  return `${oneLine(`${placeOf(finding)}: ${severity}: ${simulated ? '[simulated] ' : ''}${title}`)}\n${body}`;
}

function paragraphs(texts: string[]): string {
  return texts.filter(Boolean).join('\n\n').replace(RUNNER_COMMAND, '\\');
}
