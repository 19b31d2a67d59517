import { hash } from 'node:crypto';
import * as z from 'zod/mini';
import { refuterAnswer, reviewAnswer } from './answers.ts';
import type { Entry } from './cache.ts';
import type { Member } from './cast.ts';
import type { ReviewPlan } from './plan.ts';

export interface Question<Answer = unknown> {
  /** Unique in its review. */
  label: string;
  agent: Member;
  task: string;
  schema: z.ZodMiniType<Answer>;
  jsonSchema: Record<string, unknown>;
  /** Of everything that the agent is given. What it had at its turn limit holds only under that limit. */
  keys: { whole: string; atTurnLimit: string };
  /** Where each run of lines in a reviewer's task begins. Its keys leave the numbers out. */
  starts: number[];
  answer?: Answer;
  isReused: boolean;
  /** Set when its agent did not complete, so that any answer is a partial one. It completes "The agent …". */
  ending?: string;
}

export const REVIEW = formOf(reviewAnswer);
export const REFUTE = formOf(refuterAnswer);

/** With its earlier answer, if there is one, and the entry that held it. That serves while `grounds` stay the same. */
export function ask<Answer>(
  asked: Omit<Question<Answer>, 'keys' | 'isReused'>,
  grounds: string,
  plan: ReviewPlan,
): [Question<Answer>, Entry<Answer> | undefined] {
  const { agent, schema, jsonSchema } = asked;
  const whole = hash('sha256', `${agent.identity}${JSON.stringify(jsonSchema)}${grounds}`);
  const keys = { whole, atTurnLimit: hash('sha256', `${whole}${agent.turnLimit}`) };
  const cache = plan.fresh ? undefined : plan.cache;
  const kept = cache?.get(keys.whole, schema) ?? cache?.get(keys.atTurnLimit, schema);
  return [{ ...asked, keys, answer: kept?.answer, ending: kept?.ending, isReused: kept !== undefined }, kept];
}

type Form<Answer> = Pick<Question<Answer>, 'schema' | 'jsonSchema'>;

function formOf<Answer>(schema: z.ZodMiniType<Answer>): Form<Answer> {
  const { $schema: _, ...jsonSchema } = z.toJSONSchema(schema, { io: 'input' });
  return { schema, jsonSchema };
}

export function isOpen({ answer, ending }: Question): boolean {
  return answer === undefined && ending === undefined;
}
