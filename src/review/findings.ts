// From what reviewers claim to what a report holds: placed in the code, merged and fingerprinted.
import { hash } from 'node:crypto';
import { ascending, maxIndex } from 'd3-array';
import { clip } from '../index.ts';
import { type Category, type Claim, type RefuterAnswer, rankOf, type Severity } from './answers.ts';
import { isShown } from './listing.ts';
import { around, compactLines, findQuote, type Range } from './quotes.ts';
import { isBlankOrComment, type SourceFile } from './source-file.ts';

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
  /** Those of the reports that were merged into it, in case one meant something else. */
  otherTitles: string[];
}

export type Group<T = Candidate> = [T, ...T[]];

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
const ALIKE = { ofTwoReviewers: 0.3, ofOne: 0.6 };
const LEAST_SHARED_WORDS = 2;
const MAX_DECLARATION_CHARACTERS = 1000;
const DECLARATION = /^\s*(?:\w+ )*(?:function|def|class|fn|func)\b.*[{:]\s*$/;
const FILLER = new Set(
  'the and that this with for from not are was but its can has have which when then into any all will line'.split(' '),
);

/** `files` are those that its path can mean, the likeliest first. */
export function place(claim: Claim, reviewer: string, files: SourceFile[]): Candidate | Discarded {
  const { quote, line } = claim;
  for (const file of files) {
    const range = findQuote(file, quote, line, (each) => isShown(file, each));
    if (range) return candidateOf(claim, reviewer, file, range);
  }
  if (files.length === 0) return { ...claim, reviewer, why: 'Its file is not under review.' };
  const isThere = files.some((file) => findQuote(file, quote, line));
  return { ...claim, reviewer, why: isThere ? 'Its lines are far from any change.' : 'Its quote is not in the file.' };
}

function candidateOf(claim: Claim, reviewer: string, file: SourceFile, [startLine, endLine]: Range): Candidate {
  return {
    path: file.path,
    startLine,
    endLine,
    severity: claim.severity,
    category: claim.category,
    title: shortened(claim.title),
    reason: tidy(claim.reason),
    fix: tidy(claim.fix),
    quote: around(claim.quote, file.lines.slice(startLine - 1, endLine).join('\n'), MAX_TEXT_CHARACTERS),
    reviewers: [reviewer],
    otherTitles: [],
  };
}

export function shortened(text: string): string {
  return clip(text.trim(), MAX_TITLE_CHARACTERS).replace(/\s+/g, ' ').toWellFormed();
}

export function tidy(text: string): string {
  return clip(text.trim(), MAX_TEXT_CHARACTERS).toWellFormed();
}

/** The reports that seem to be of one fault, each group with its gravest first, whatever order they came in. */
export function groupsOf<T extends Candidate>(candidates: T[]): Group<T>[] {
  const byPath = new Map<string, Group<T>[]>();
  for (const candidate of candidates.toSorted(inReportOrder)) {
    const groups = byPath.get(candidate.path) ?? [];
    const same = groups.find(([first]) => isSameFault(candidate, first));
    if (same) same.push(candidate);
    else groups.push([candidate]);
    byPath.set(candidate.path, groups);
  }
  return [...byPath.values()].flat().sort(([a], [b]) => inReportOrder(a, b));
}

/** The first speaks for all. */
export function joined<T extends Candidate>(group: Group<T>): T {
  const [first] = group;
  const titles = new Set(group.flatMap(({ title, otherTitles }) => [title, ...otherTitles]));
  const reviewers = [...new Set(group.flatMap((each) => each.reviewers))].sort();
  return { ...first, reviewers, otherTitles: [...titles].slice(1) };
}

/** By the file and the text of one line; where that repeats, by which of them it is; and last by the finding's kind. */
export function fingerprinted(findings: Judged[], files: Map<string, SourceFile>): Finding[] {
  const seen = new Map<string, number>();
  const byKind = findings.toSorted((a, b) => ascending(a.category, b.category) || ascending(a.title, b.title));
  const fingerprints = new Map(
    byKind.map((finding) => {
      const key = JSON.stringify([finding.path, ...anchorOf(finding, files.get(finding.path)?.lines ?? [])]);
      seen.set(key, (seen.get(key) ?? 0) + 1);
      return [finding, hash('sha256', `${key}${seen.get(key)}`).slice(0, 32)];
    }),
  );
  return findings.map((finding) => ({ ...finding, fingerprint: fingerprints.get(finding) as string }));
}

/** The longest statement in a quote. A model quotes more or less around a fault, and that is the likeliest to stay. */
function anchorOf({ startLine, endLine }: Candidate, lines: string[]): [code: string, occurrence: number] {
  const { pieces } = compactLines(lines);
  const weights = lines
    .slice(startLine - 1, endLine)
    .map((line, index) => (isStatement(line) ? pieces[startLine - 1 + index]?.length : 0));
  const upToIt = pieces.slice(0, startLine + maxIndex(weights));
  const code = upToIt.at(-1) ?? '';
  return [code, upToIt.filter((line) => line === code).length];
}

function isStatement(line: string): boolean {
  return !isBlankOrComment(line) && (line.length > MAX_DECLARATION_CHARACTERS || !DECLARATION.test(line));
}

function inReportOrder(a: Candidate, b: Candidate): number {
  const byPlace = rankOf(b.severity) - rankOf(a.severity) || ascending(a.path, b.path) || a.startLine - b.startLine;
  return byPlace || ascending(JSON.stringify(a), JSON.stringify(b));
}

/** One line can hold two faults, so the place alone does not decide. */
function isSameFault(a: Candidate, b: Candidate): boolean {
  if (a.startLine > b.endLine || b.startLine > a.endLine) return false;
  if (a.title.toLowerCase() === b.title.toLowerCase()) return true;
  // Any two findings about a line name what stands on it.
  const code = new Set(stemsOf(`${a.quote} ${b.quote}`));
  const [ours, theirs] = [wordsOf(a, code), wordsOf(b, code)];
  const shared = [...ours].filter((word) => theirs.has(word)).length;
  // A reviewer that reports two things means two things.
  const share = a.reviewers.some((name) => b.reviewers.includes(name)) ? ALIKE.ofOne : ALIKE.ofTwoReviewers;
  return shared >= Math.max(share * Math.min(ours.size, theirs.size), LEAST_SHARED_WORDS);
}

function wordsOf({ title, reason }: Candidate, code: Set<string>): Set<string> {
  return new Set(stemsOf(`${title} ${reason}`).filter((stem) => !code.has(stem)));
}

/** Only their first letters, so that "injects" and "injection" agree. A name in camel case is several words. */
function stemsOf(text: string): string[] {
  const words =
    text
      .replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ')
      .toLowerCase()
      .match(/[\p{L}\p{N}]{3,}/gu) ?? [];
  return words.filter((word) => !FILLER.has(word)).map((word) => word.replace(/s$/, '').slice(0, 5));
}
