// The tools' arguments. They are strict, so a caller that asks for another mode or model hears that it cannot have one.
import * as z from 'zod/mini';
import { BUILT_IN_REVIEWERS } from '../../review/index.ts';

function optional<Schema extends z.ZodMiniType>(schema: Schema, about: string): z.ZodMiniOptional<Schema> {
  return z.optional(schema).check(z.describe(about));
}

const texts = z.array(z.string());
const count = z.int().check(z.positive());

const limits = {
  maxCost: optional(
    z.number().check(z.positive()),
    "The most to spend, in US dollars. It can only lower the server's cap.",
  ),
  maxTokens: optional(count, "The most tokens for all agents together. It can only lower the server's cap."),
  timeoutMs: optional(count, "The longest that it may take. It can only lower the server's limit."),
};

const work = {
  agent: optional(z.string(), 'Who does the work: a name from the tool "agents".'),
  jsonSchema: optional(
    z.record(z.string(), z.unknown()),
    'A JSON Schema. The answer then fits it, and comes as "output".',
  ),
};

export const runInput = z.strictObject({
  prompt: z.string().check(z.describe('The whole task. The agent sees nothing else of your conversation.')),
  ...work,
  ...limits,
});

export const mapInput = z.strictObject({
  prompt: z.string().check(z.describe('The task for one item, with {item} where the item goes.')),
  items: optional(texts, 'The items. Give either these or a glob.'),
  glob: optional(z.string(), 'The files of the project that are the items, such as src/**/*.ts.'),
  ...work,
  ...limits,
});

export const reviewInput = z.strictObject({
  paths: optional(texts, 'Files, folders or globs in the project. With a base, only their changes are reviewed.'),
  base: optional(z.string(), 'A branch, tag or commit to compare with. Without paths, it is the default branch.'),
  exclude: optional(texts, 'Globs of files to leave out.'),
  reviewers: optional(
    texts,
    `Names from the tool "agents", or some of the usual ones: ${BUILT_IN_REVIEWERS.join(', ')}.`,
  ),
  refute: optional(z.boolean(), 'Whether a second agent tries to refute each finding. The default is true.'),
  ...limits,
});

export const moreInput = z.strictObject({ cursor: z.string().check(z.describe('From a result that was cut short.')) });

export type RunInput = z.infer<typeof runInput>;
export type MapInput = z.infer<typeof mapInput>;
export type ReviewInput = z.infer<typeof reviewInput>;
