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

/** Models write fields in this order, so the reasoning comes before the judgement. */
const claim = z.object({
  path: words,
  line: z.number(),
  quote: words,
  reason: words,
  title: words,
  category: z.enum(Object.keys(CATEGORIES) as Category[]),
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

/** A reviewer that a limit stops gets a last turn, in which it often hands in what it has. */
export function findingsSoFar(text: string): ReviewAnswer | undefined {
  const start = [...text.matchAll(/\{\s*"findings"/g)].at(-1)?.index;
  try {
    return reviewAnswer.parse(JSON.parse(text.slice(start, text.lastIndexOf('}') + 1)));
  } catch {
    return undefined;
  }
}

export function rankOf(severity: Severity): number {
  return SEVERITIES.indexOf(severity);
}
