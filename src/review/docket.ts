// The questions of one review, and the answers that it has so far. It does not care who answers them.
import { hash } from 'node:crypto';
import { relative, resolve } from 'node:path';
import * as z from 'zod/mini';
import { type RefuterAnswer, type ReviewAnswer, refuterAnswer, reviewAnswer } from './answers.ts';
import type { Member } from './cast.ts';
import { type Candidate, type Discarded, merge, place } from './findings.ts';
import type { ReviewPlan } from './plan.ts';
import type { Shard } from './shards.ts';
import type { SourceFile } from './source-file.ts';
import { refuterTask, reviewTask } from './tasks.ts';

export interface Question<Answer = unknown> {
  /** Unique in its review. */
  label: string;
  agent: Member;
  task: string;
  schema: z.ZodMiniType<Answer>;
  jsonSchema: Record<string, unknown>;
  /** Of everything that the agent is given. */
  key: string;
  answer?: Answer;
  isReused: boolean;
  /** Set when its agent did not complete, so that any answer is a partial one. It completes "The agent …". */
  ending?: string;
}

/** One shard's way through the review. */
export interface Case {
  shard: Shard;
  readings: Question<ReviewAnswer>[];
  /** Set once every reviewer of the shard has ended, so that one refuter serves all who report one fault. */
  claims?: { candidate: Candidate; check: Question<RefuterAnswer> | undefined }[];
  discarded: Discarded[];
}

const REVIEW = formOf(reviewAnswer);
const REFUTE = formOf(refuterAnswer);

export class Docket {
  readonly cases: Case[];
  readonly files: Map<string, SourceFile>;
  readonly #plan: ReviewPlan;
  readonly #testsDigest: string;
  readonly #byLabel = new Map<string, { question: Question; owner: Case }>();

  constructor(plan: ReviewPlan) {
    this.#plan = plan;
    this.#testsDigest = hash('sha256', JSON.stringify(plan.scope.files.filter(({ path }) => /test|spec/i.test(path))));
    this.files = new Map(plan.scope.files.map((file) => [file.path, file]));
    this.cases = plan.shards.map((shard, index) => {
      const owner: Case = { shard, readings: [], discarded: [] };
      const task = reviewTask(shard, plan.scope.base !== null);
      const label = `shard ${index + 1}: ${shard[0]?.path}${shard.length > 1 ? ` and ${shard.length - 1} more` : ''}`;
      owner.readings = plan.reviewers.map((agent) => this.#ask(owner, `${label}, ${agent.name}`, agent, task, REVIEW));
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

  /** A file under review, however a model has written its path. */
  fileAt(path: string): SourceFile | undefined {
    const { root } = this.#plan.scope;
    return this.files.get(path) ?? this.files.get(relative(root, resolve(root, path)));
  }

  #advance(owner: Case): Question[] {
    if (owner.claims || owner.readings.some(isOpen)) return [];
    const placed = owner.readings.flatMap(({ answer, agent }) =>
      (answer?.findings ?? []).map((claim) => place(claim, agent.name, this.fileAt(claim.path))),
    );
    owner.discarded = placed.filter((each) => 'why' in each);
    const candidates = merge(placed.filter((each) => 'startLine' in each));
    owner.claims = candidates.map((candidate) => ({ candidate, check: this.#check(owner, candidate) }));
    return owner.claims.flatMap(({ check }) => (check && isOpen(check) ? check : []));
  }

  #check(owner: Case, candidate: Candidate): Question<RefuterAnswer> | undefined {
    const { refuter } = this.#plan;
    const label = `check ${this.#byLabel.size + 1}: ${candidate.path}:${candidate.startLine}`;
    const file = this.files.get(candidate.path) as SourceFile;
    // That a test is missing rests on files that nobody read, so any change to the tests opens the question again.
    const grounds = candidate.category === 'tests' ? this.#testsDigest : '';
    return refuter && this.#ask(owner, label, refuter, refuterTask(candidate, file), REFUTE, grounds);
  }

  #ask<Answer>(
    owner: Case,
    label: string,
    agent: Member,
    task: string,
    form: Form<Answer>,
    grounds = '',
  ): Question<Answer> {
    const key = hash('sha256', `${agent.identity}${grounds}${JSON.stringify(form.jsonSchema)}${task}`);
    const answer = this.#plan.fresh ? undefined : this.#plan.cache?.get(key, form.schema);
    const question = { label, agent, task, ...form, key, answer, isReused: answer !== undefined };
    this.#byLabel.set(label, { question, owner });
    return question;
  }
}

type Form<Answer> = Pick<Question<Answer>, 'schema' | 'jsonSchema'>;

function formOf<Answer>(schema: z.ZodMiniType<Answer>): Form<Answer> {
  const { $schema: _, ...jsonSchema } = z.toJSONSchema(schema, { io: 'input' });
  return { schema, jsonSchema };
}

export function isOpen({ answer, ending }: Question): boolean {
  return answer === undefined && ending === undefined;
}
