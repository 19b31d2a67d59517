// From what reviewers claim to what a report holds: placed in the code, merged and fingerprinted.
import { hash } from 'node:crypto';
import { clip } from '../index.ts';
import { type Category, type Claim, type RefuterAnswer, rankOf, type Severity } from './answers.ts';
import { compact, findQuote } from './quotes.ts';
import { compare } from './shards.ts';
import type { SourceFile } from './source-file.ts';

export interface Candidate {
  path: string;
  startLine: number;
  endLine: number;
  severity: Severity;
  category: Category;
  title: string;
  reason: string;
  fix: string;
  /** Those lines, from the file itself. */
  quote: string;
  /** All who reported it. */
  reviewers: string[];
}

export interface Judged extends Candidate {
  /** `unchecked` when no refuter was asked, or none finished. */
  verdict: RefuterAnswer['verdict'] | 'unchecked';
  verdictReason: string;
}

export interface Finding extends Judged {
  /** It stays the same when lines move, or when a model words the finding in another way. */
  fingerprint: string;
}

/** A claim that could not be placed in the code under review. */
export interface Discarded extends Claim {
  reviewer: string;
  why: string;
}

const MAX_TITLE_CHARACTERS = 200;
const MAX_TEXT_CHARACTERS = 4000;
/** The share of their words that two findings on the same lines must have in common, to be one. */
const ALIKE = { inOneCategory: 0.25, otherwise: 0.6 };
const FILLER = new Set(
  'the and that this with for from not are was but its can has have which when then into any all will'.split(' '),
);

export function place(claim: Claim, reviewer: string, file: SourceFile | undefined): Candidate | Discarded {
  if (!file) return { ...claim, reviewer, why: 'Its file is not under review.' };
  const range = findQuote(file, claim.quote, claim.line);
  if (!range) return { ...claim, reviewer, why: 'Its quote is not in the file.' };
  const [startLine, endLine] = range;
  return {
    path: file.path,
    startLine,
    endLine,
    severity: claim.severity,
    category: claim.category,
    title: clip(claim.title.trim(), MAX_TITLE_CHARACTERS).replace(/\s+/g, ' ').toWellFormed(),
    reason: tidy(claim.reason),
    fix: tidy(claim.fix),
    quote: clip(file.lines.slice(startLine - 1, endLine).join('\n'), MAX_TEXT_CHARACTERS),
    reviewers: [reviewer],
  };
}

export function tidy(text: string): string {
  return clip(text.trim(), MAX_TEXT_CHARACTERS).toWellFormed();
}

/** Of several reports of one fault, the gravest speaks for all. The result is gravest first, whatever order they came in. */
export function merge<T extends Candidate>(candidates: T[]): T[] {
  const byPath = new Map<string, T[]>();
  for (const candidate of candidates.toSorted(inReportOrder)) {
    const kept = byPath.get(candidate.path) ?? [];
    const same = kept.find((other) => isSameFault(candidate, other));
    if (same) same.reviewers = [...new Set([...same.reviewers, ...candidate.reviewers])].sort();
    else kept.push({ ...candidate });
    byPath.set(candidate.path, kept);
  }
  return [...byPath.values()].flat().sort(inReportOrder);
}

/** By the file, the category, and the text of the first line; and, where that repeats, by which of them it is. */
export function fingerprinted(findings: Judged[], files: Map<string, SourceFile>): Finding[] {
  const seen = new Map<string, number>();
  return findings.map((finding) => {
    const lines = (files.get(finding.path)?.lines ?? []).slice(0, finding.startLine).map(compact);
    const code = lines.at(-1);
    const key = JSON.stringify([finding.path, finding.category, code, lines.filter((line) => line === code).length]);
    seen.set(key, (seen.get(key) ?? 0) + 1);
    return { ...finding, fingerprint: hash('sha256', `${key}${seen.get(key)}`).slice(0, 32) };
  });
}

function inReportOrder(a: Candidate, b: Candidate): number {
  const byPlace = rankOf(b.severity) - rankOf(a.severity) || compare(a.path, b.path) || a.startLine - b.startLine;
  return byPlace || compare(JSON.stringify(a), JSON.stringify(b));
}

/** One line can hold two faults, so the place alone does not decide. */
function isSameFault(a: Candidate, b: Candidate): boolean {
  if (a.startLine > b.endLine || b.startLine > a.endLine) return false;
  if (a.title.toLowerCase() === b.title.toLowerCase()) return true;
  const [ours, theirs] = [wordsOf(a), wordsOf(b)];
  const shared = [...ours].filter((word) => theirs.has(word)).length / Math.min(ours.size, theirs.size);
  // A reviewer that reports two things means two things.
  const isLikely = a.category === b.category && !a.reviewers.some((name) => b.reviewers.includes(name));
  return shared >= (isLikely ? ALIKE.inOneCategory : ALIKE.otherwise);
}

/** Only their first letters, so that "injects" and "injection" agree. */
function wordsOf({ title, reason }: Candidate): Set<string> {
  const words = `${title} ${reason}`.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu) ?? [];
  return new Set(words.filter((word) => !FILLER.has(word)).map((word) => word.slice(0, 5)));
}
