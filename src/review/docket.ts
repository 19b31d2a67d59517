// The questions of one review, and the answers that it has so far. It does not care who answers them.
import { hash } from 'node:crypto';
import { relative, resolve } from 'node:path';
import { type RefuterAnswer, type ReviewAnswer, rankOf } from './answers.ts';
import type { Entry } from './cache.ts';
import type { Member } from './cast.ts';
import { type Candidate, type Discarded, type Group, groupsOf, place } from './findings.ts';
import { type Part, unnumbered } from './listing.ts';
import type { ReviewPlan } from './plan.ts';
import { ask, isOpen, type Question, REFUTE, REVIEW } from './question.ts';
import type { Shard } from './shards.ts';
import type { SourceFile } from './source-file.ts';
import { refuterTask, reviewTask } from './tasks.ts';

export interface Reading extends Question<ReviewAnswer> {
  /** Those that it answers for: all of the shard, unless an earlier answer left some of it unexamined. */
  parts: Part[];
}

/** What all reviewers of some parts are given. They share one copy. */
interface Brief extends Pick<Reading, 'parts' | 'task' | 'starts'> {
  /** A digest of the task without its line numbers. */
  grounds: string;
}

/** Reports of one fault, of which the first is checked. */
interface Charge {
  reports: Group;
  check: Question<RefuterAnswer> | undefined;
}

/** One shard's way through the review. */
export interface Case {
  shard: Shard;
  readings: Reading[];
  /** Set once every reviewer of the shard has ended, so that one refuter serves all who report one fault. */
  charges?: Charge[];
  discarded: Discarded[];
}

export class Docket {
  readonly cases: Case[];
  readonly files: Map<string, SourceFile>;
  readonly #plan: ReviewPlan;
  readonly #byLabel = new Map<string, { question: Question; owner: Case }>();
  #testsDigest: string | undefined;

  constructor(plan: ReviewPlan) {
    this.#plan = plan;
    this.files = new Map(plan.scope.files.map((file) => [file.path, file]));
    this.cases = plan.shards.map((shard, index) => {
      const owner: Case = { shard, readings: [], discarded: [] };
      const brief = this.#briefOf(shard);
      owner.readings = plan.reviewers.flatMap((agent) => this.#read(owner, index + 1, brief, agent));
      this.#advance(owner);
      return owner;
    });
  }

  get questions(): Question[] {
    return [...this.#byLabel.values()].map(({ question }) => question);
  }

  /** Checks come first: they finish work that has been paid for. */
  get open(): Question[] {
    const open = this.questions.filter(isOpen);
    return [REFUTE, REVIEW].flatMap((form) => open.filter(({ schema }) => schema === form.schema));
  }

  questionOf(label: string): Question {
    return (this.#byLabel.get(label) as { question: Question }).question;
  }

  /** Notes how a question ended, and returns the questions that this opens. */
  settle(label: string, outcome: Pick<Question, 'answer' | 'ending'>): Question[] {
    const { question, owner } = this.#byLabel.get(label) as { question: Question; owner: Case };
    Object.assign(question, outcome);
    return this.#advance(owner);
  }

  /** The reviewer's word that it could not examine a part. One that names no file of its task could mean any. */
  admissionOf({ answer, parts }: Reading, { path }: Part): { path: string; reason: string } | undefined {
    return answer?.unexamined?.find((entry) => {
      const named = this.#filesAt(entry.path, parts).filter((file) => parts.some((part) => part.path === file.path));
      return named.length === 0 || named.some((file) => file.path === path);
    });
  }

  /** The files under review that a model can mean by a path: that one, and those of its task that end alike. */
  #filesAt(given: string, parts: Part[]): SourceFile[] {
    const { root } = this.#plan.scope;
    const bare = given.replace(/^[`"']|[`"']$|:\d+(?:-\d+)?$/g, '').replaceAll('\\', '/');
    const exact = relative(root, resolve(root, this.files.has(given) ? given : bare));
    const own = parts.map(({ path }) => path);
    const alike = own.filter((path) => path.endsWith(`/${exact}`) || exact.endsWith(`/${path}`));
    const paths = own.includes(exact) ? [exact, ...alike] : [...alike, exact];
    return [...new Set(paths)].flatMap((path) => this.files.get(path) ?? []);
  }

  #briefOf(parts: Part[]): Brief {
    const task = reviewTask(parts, this.#plan.scope.base !== null);
    return { parts, task, starts: parts.flatMap((part) => part.starts), grounds: hash('sha256', unnumbered(task)) };
  }

  /** An earlier answer serves for the parts that it examined, and only the others are asked about again. */
  #read(owner: Case, number: number, { parts, task, starts, grounds }: Brief, agent: Member): Reading[] {
    const label = `shard ${number}: ${parts[0]?.path}${parts.length > 1 ? ` and ${parts.length - 1} more` : ''}, ${agent.name}`;
    const [question, kept] = ask({ label, agent, task, starts, ...REVIEW }, grounds, this.#plan);
    const reading = { ...question, parts, answer: kept && this.#moved(kept, parts) };
    this.#byLabel.set(label, { question: reading, owner });
    const left = reading.ending ? [] : parts.filter((part) => this.admissionOf(reading, part));
    if (left.length === 0) return [reading];
    if (left.length === parts.length) return [Object.assign(reading, { answer: undefined, isReused: false })];
    reading.parts = parts.filter((part) => !left.includes(part));
    reading.answer = { findings: reading.answer?.findings ?? [] };
    return [reading, ...this.#read(owner, number, this.#briefOf(left), agent)];
  }

  /** An earlier answer, with its findings at the numbers that their lines have now. */
  #moved({ answer, starts }: Entry<ReviewAnswer>, parts: Part[]): ReviewAnswer | undefined {
    const runs = parts
      .flatMap((part) => part.starts.map((now) => ({ path: part.path, now })))
      .map((run, index) => ({ ...run, before: starts[index] ?? run.now }));
    const findings = answer?.findings.map((claim) => {
      const path = this.#filesAt(claim.path, parts)[0]?.path;
      const own = runs.filter((run) => run.path === path);
      const run = own.findLast((each) => each.before <= claim.line) ?? own[0];
      return { ...claim, line: claim.line + (run ? run.now - run.before : 0) };
    });
    return findings && { ...answer, findings };
  }

  #advance(owner: Case): Question[] {
    if (owner.readings.some(isOpen)) return [];
    const known = owner.charges?.length ?? 0;
    owner.charges ??= this.#charge(owner, this.#placed(owner));
    for (const charge of owner.charges) {
      // Merging is a guess, so a ruling on the first report may neither dismiss nor lessen the others.
      const [first, ...others] = charge.reports;
      const { verdict, severity } = charge.check?.answer ?? {};
      const covered = verdict === 'refuted' ? -1 : rankOf(severity ?? first.severity);
      charge.reports = [first, ...others.filter((other) => rankOf(other.severity) <= covered)];
      const uncovered = others.filter((other) => rankOf(other.severity) > covered);
      owner.charges.push(...this.#charge(owner, uncovered));
    }
    return owner.charges.slice(known).flatMap(({ check }) => (check && isOpen(check) ? check : []));
  }

  #placed(owner: Case): Candidate[] {
    const placed = owner.readings.flatMap(({ answer, agent }) =>
      (answer?.findings ?? []).map((claim) => place(claim, agent.name, this.#filesAt(claim.path, owner.shard))),
    );
    owner.discarded = placed.filter((each) => 'why' in each);
    return placed.filter((each) => 'startLine' in each);
  }

  #charge(owner: Case, candidates: Candidate[]): Charge[] {
    return groupsOf(candidates).map((reports) => ({ reports, check: this.#check(owner, reports[0]) }));
  }

  #check(owner: Case, candidate: Candidate): Question<RefuterAnswer> | undefined {
    const { refuter } = this.#plan;
    if (!refuter) return undefined;
    const label = `check ${this.#byLabel.size + 1}: ${candidate.path}:${candidate.startLine}`;
    const task = refuterTask(candidate, this.files.get(candidate.path) as SourceFile);
    // That a test is missing rests on files that nobody read, so any change to the tests opens the question again.
    const grounds = candidate.category === 'tests' ? this.#digestOfTests() : '';
    const [question] = ask({ label, agent: refuter, task, starts: [], ...REFUTE }, `${grounds}${task}`, this.#plan);
    this.#byLabel.set(label, { question, owner });
    return question;
  }

  #digestOfTests(): string {
    this.#testsDigest ??= hash(
      'sha256',
      this.#plan.scope.files
        .flatMap((file) => (/test|spec/i.test(file.path) ? hash('sha256', JSON.stringify(file)) : []))
        .join(),
    );
    return this.#testsDigest;
  }
}
