// The sentences that the formats share. All are plain text, which each format then makes safe in its own way.
import { groups } from 'd3-array';
import { formatCost, formatDuration, formatTokens, plural, totalTokens } from '../index.ts';
import { SEVERITIES } from './answers.ts';
import { type Finding, shortened } from './findings.ts';
import type { Gap, ReviewReport } from './report.ts';
import { OMISSIONS } from './source-file.ts';

export const SIMULATED = 'Simulated: these results come from a few pattern rules, and no model was called.';

const NAMED_OMISSIONS = 5;

/** It never says that there are no findings without saying how much was read. */
export function headline(report: ReviewReport): string {
  const { findings, coverage, base, status } = report;
  const total = coverage.reviewed.length + filesIn(coverage.notReviewed);
  if (total === 0)
    return `Nothing to review: no ${coverage.leftOut.some(({ reason }) => reason !== 'ignored') ? 'reviewable ' : ''}file has changed since ${base?.name}.`;
  const counts = SEVERITIES.toReversed().flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? `${count} ${severity}` : [];
  });
  const found = findings.length > 0 ? `${plural(findings.length, 'finding')} (${counts.join(', ')})` : 'No findings';
  const files = `${coverage.reviewed.length} of ${plural(total, 'file')}${base ? ` changed since ${base.name}` : ''}`;
  return status === 'completed' ? `Reviewed ${files}. ${found}.` : `INCOMPLETE: reviewed ${files}. ${found} so far.`;
}

/** Whatever a reader needs in order to know how far to trust the findings. */
export function remarks(report: ReviewReport): string[] {
  const { refuted, discarded, coverage, warnings } = report;
  return [
    coverage.uncheckedFindings > 0 &&
      `No refuter finished with ${plural(coverage.uncheckedFindings, 'finding')}, shown as unchecked.`,
    refuted.length > 0 && `Set aside: ${plural(refuted.length, 'finding')} that a second agent refuted.`,
    ...discarded.map(
      ({ severity, title, path, line, why }) =>
        `Set aside unchecked: ${shortened(title)} (${severity}, ${shortened(path)}:${line}). ${why}`,
    ),
    ...omissions(coverage.leftOut),
    ...warnings,
  ].filter((line) => typeof line === 'string');
}

export function omissions(leftOut: ReviewReport['coverage']['leftOut']): string[] {
  return Object.entries(OMISSIONS).flatMap(([omission, words]) => {
    const paths = leftOut.filter(({ reason }) => reason === omission).map(({ path }) => path);
    const rest = paths.length > NAMED_OMISSIONS ? ` and ${paths.length - NAMED_OMISSIONS} more` : '';
    return paths.length > 0 ? `Left out, ${words}: ${paths.slice(0, NAMED_OMISSIONS).join(', ')}${rest}` : [];
  });
}

export function figures({ model, shards, answers, usage, durationMs, simulated }: ReviewReport): string {
  return [
    model,
    plural(shards, 'shard'),
    `${plural(answers.new, 'new answer')}${answers.reused > 0 ? ` and ${answers.reused} reused` : ''}`,
    `${formatTokens(totalTokens(usage))} tokens`,
    !simulated && (usage.costUsd === null ? 'cost unknown' : formatCost(usage.costUsd)),
    durationMs > 0 && formatDuration(durationMs),
  ]
    .filter(Boolean)
    .join(' · ');
}

/** Gaps with one cause, under a sentence that gives it. */
export function gapGroups({ coverage, reviewers }: ReviewReport): { cause: string; gaps: Gap[] }[] {
  const causeOf = (gap: Gap): string =>
    `Not reviewed${gap.reviewers.length < reviewers.length ? ` by ${gap.reviewers.join(', ')}` : ''}. ${gap.reason}`;
  return groups(coverage.notReviewed, causeOf).map(([cause, gaps]) => ({ cause, gaps }));
}

export function nameOfPart({ path, lines }: Pick<Gap, 'path' | 'lines'>): string {
  return lines ? `${path}:${lines[0]}-${lines[1]}` : path;
}

export function placeOf({ path, startLine, endLine }: Finding): string {
  return `${path}:${startLine}${endLine > startLine ? `-${endLine}` : ''}`;
}

export function standingOf({ reviewers, otherTitles, verdict, verdictReason }: Finding): string {
  const check = { confirmed: 'Confirmed', uncertain: 'Uncertain', refuted: 'Refuted', unchecked: 'Unchecked' }[verdict];
  const also = otherTitles.map((title) => `, also as "${title}"`).join('');
  return `Found by ${reviewers.join(', ')}${also}. ${check}${verdictReason ? `: ${verdictReason}` : '.'}`;
}

function filesIn(gaps: Gap[]): number {
  return new Set(gaps.map(({ path }) => path)).size;
}
