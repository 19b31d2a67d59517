import { ascending } from 'd3-array';
import { describeEnding, type RunResult, totalUsage, type Usage } from '../index.ts';
import { rankOf, type Severity } from './answers.ts';
import type { Base } from './base.ts';
import type { Case, Docket } from './docket.ts';
import { type Discarded, type Finding, fingerprinted, groupsOf, type Judged, joined, tidy } from './findings.ts';
import type { Part } from './listing.ts';
import type { ReviewPlan } from './plan.ts';
import type { Scope } from './scope.ts';

/** Code that some reviewers did not get through. */
export interface Gap extends Pick<Part, 'path' | 'lines'> {
  reviewers: string[];
  reason: string;
}

export interface ReviewReport {
  /** `completed` only if every reviewer finished every file, and every check that was asked for was made. */
  status: 'completed' | 'incomplete';
  /** True when the findings come from `sim`, and not from a model. */
  simulated: boolean;
  model: string | null;
  /** Paths start here. */
  root: string;
  /** Null when whole files were reviewed. */
  base: Base | null;
  reviewers: string[];
  /** Gravest first. */
  findings: Finding[];
  refuted: Finding[];
  discarded: Discarded[];
  coverage: {
    /** The files that every reviewer finished. */
    reviewed: string[];
    notReviewed: Gap[];
    leftOut: Scope['leftOut'];
    /** Findings whose refuter did not finish. They are among `findings`. */
    uncheckedFindings: number;
  };
  shards: number;
  /** `reused` answers came from earlier reviews, and cost nothing. */
  answers: { new: number; reused: number };
  /** Null when nothing had to be asked. */
  runId: string | null;
  /** How the run ended, if not by completing. It completes "The run …". */
  runEnding: string | null;
  usage: Usage;
  durationMs: number;
  warnings: string[];
}

export function reportOf(
  plan: ReviewPlan,
  docket: Docket,
  result: RunResult | undefined,
  warnings: string[],
): ReviewReport {
  const { root, base, files, leftOut, unreadable } = plan.scope;
  const reviewers = plan.reviewers.map(({ name }) => name);
  const judged = docket.cases.flatMap(judgedIn);
  const [standing = [], refuted = []] = [false, true].map((isRefuted) =>
    fingerprinted(
      groupsOf(judged.filter(({ verdict }) => (verdict === 'refuted') === isRefuted)).map(joined),
      docket.files,
    ),
  );
  const notReviewed = [
    ...unreadable.map((file) => ({ ...file, reviewers })),
    ...docket.cases.flatMap((each) => gapsIn(each, docket)),
  ].sort((a, b) => ascending(a.path, b.path));
  const unfinished = new Set(notReviewed.map(({ path }) => path));
  const reviewed = files.map(({ path }) => path).filter((path) => !unfinished.has(path));
  const uncheckedFindings = plan.refuter ? standing.filter(({ verdict }) => verdict === 'unchecked').length : 0;
  const answered = docket.questions.filter(({ ending }) => ending === undefined);
  const reused = answered.filter(({ isReused }) => isReused).length;
  return {
    status: notReviewed.length + uncheckedFindings === 0 ? 'completed' : 'incomplete',
    simulated: plan.settings.model === 'sim',
    model: plan.settings.model ?? null,
    root,
    base,
    reviewers,
    findings: standing,
    refuted,
    discarded: docket.cases.flatMap(({ discarded }) => discarded),
    coverage: { reviewed, notReviewed, leftOut, uncheckedFindings },
    shards: plan.shards.length,
    answers: { new: answered.length - reused, reused },
    runId: result?.runId ?? null,
    runEnding: result && result.status !== 'completed' ? describeEnding(result) : null,
    usage: result?.usage ?? { ...totalUsage([]), costUsd: 0 },
    durationMs: result?.durationMs ?? 0,
    warnings,
  };
}

export function findingsFrom(severity: Severity, { findings }: ReviewReport): Finding[] {
  return findings.filter((finding) => rankOf(finding.severity) >= rankOf(severity));
}

function judgedIn({ charges = [] }: Case): Judged[] {
  return charges.map(({ reports, check }) => ({
    ...joined(reports),
    severity: check?.answer?.severity ?? reports[0].severity,
    verdict: check?.answer?.verdict ?? 'unchecked',
    verdictReason: tidy(check?.answer?.reason ?? (check ? `The refuter ${check.ending}` : '')),
  }));
}

function gapsIn({ shard, readings }: Case, docket: Docket): Gap[] {
  return shard.flatMap((part) => {
    const { path, lines } = part;
    const byReason = new Map<string, string[]>();
    for (const reading of readings.filter(({ parts }) => parts.includes(part))) {
      const { agent, ending } = reading;
      const admitted = docket.admissionOf(reading, part);
      const why = ending ?? (admitted && `says that it could not examine ${admitted.path}: ${admitted.reason}`);
      const reason = why && tidy(`The reviewer ${why.replace(/\.$/, '')}.`);
      if (reason) byReason.set(reason, [...(byReason.get(reason) ?? []), agent.name]);
    }
    return [...byReason].map(([reason, reviewers]) => ({ path, ...(lines && { lines }), reviewers, reason }));
  });
}
