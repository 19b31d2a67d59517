// What reviewers and refuters hand in.
import * as z from 'zod/mini';

/** Mildest first. */
export const SEVERITIES = ['low', 'medium', 'high', 'critical'] as const;

export type Severity = (typeof SEVERITIES)[number];

/** A model words one fault differently each time, but keeps to its kind. These are the rules of a SARIF report. */
export const CATEGORIES = {
  logic: 'Wrong logic',
  'error-handling': 'Mishandled failure',
  concurrency: 'Race or deadlock',
  resources: 'Leaked or misused resource',
  injection: 'Input that becomes code or structure',
  access: 'Missing or wrong access control',
  secrets: 'Exposed secret or private data',
  cryptography: 'Weak cryptography or randomness',
  performance: 'Time or memory that grows too fast',
  tests: 'Weak or missing test',
  other: 'Other fault',
} as const;

export type Category = keyof typeof CATEGORIES;

const words = z.string().check(z.minLength(1));

/** A wrong one is not worth asking again for. */
const category = z.pipe(
  z.optional(z.unknown()).register(z.globalRegistry, { description: `One of ${Object.keys(CATEGORIES).join(', ')}` }),
  z.transform((given): Category => {
    const name = typeof given === 'string' ? given.toLowerCase() : '';
    return Object.hasOwn(CATEGORIES, name) ? (name as Category) : 'other';
  }),
);

/** Models write fields in this order, so the reasoning comes before the judgement. */
const claim = z.object({
  path: words,
  line: z.number(),
  quote: words,
  reason: words,
  title: words,
  category,
  severity: z.enum(SEVERITIES),
  fix: z.string(),
});

export const reviewAnswer = z.object({
  findings: z.array(claim),
  unexamined: z.nullish(z.array(z.object({ path: words, reason: words }))),
});

export const refuterAnswer = z.object({
  reason: words,
  verdict: z.enum(['confirmed', 'uncertain', 'refuted']),
  severity: z.nullish(z.enum(SEVERITIES)),
});

export type Claim = z.infer<typeof claim>;
export type ReviewAnswer = z.infer<typeof reviewAnswer>;
export type RefuterAnswer = z.infer<typeof refuterAnswer>;

/** Each whole finding in an answer that was stopped, is cut short, or has faults elsewhere. */
export function findingsSoFar(text: string): ReviewAnswer {
  // The bound on an object's strings and marks keeps the time linear.
  const objects = text.match(/\{\s*(?="\w+"\s*:)(?:[^{}"]|"(?:[^"\\]|\\.)*"){1,500}\}/g) ?? [];
  return { findings: objects.flatMap(claimIn) };
}

function claimIn(json: string): Claim[] {
  try {
    return [claim.parse(JSON.parse(json))];
  } catch {
    return [];
  }
}

export function rankOf(severity: Severity): number {
  return SEVERITIES.indexOf(severity);
}
