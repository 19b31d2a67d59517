import { mean } from 'd3-array';
import { randomExponential, randomLogNormal, randomUniform } from 'd3-random';
import * as z from 'zod/mini';

/** In [0, 1). */
export type Random = () => number;

const FORMS =
  'a number from 0 up, {uniform: [least, most]}, {exponential: mean}, {lognormal: [median, sigma]} or {oneOf: [numbers]}';
const amount = z.number().check(z.minimum(0), z.maximum(1e12));

export const distribution = z.union(
  [
    amount,
    z.strictObject({
      uniform: z
        .tuple([amount, amount])
        .check(z.refine(([least, most]) => least <= most, { error: 'must give its least first' })),
    }),
    z.strictObject({ exponential: amount }),
    z.strictObject({ lognormal: z.tuple([amount, amount.check(z.maximum(5))]) }),
    z.strictObject({ oneOf: z.array(amount).check(z.minLength(1)) }),
  ],
  { error: `must be ${FORMS}` },
);

type Distribution = z.output<typeof distribution>;

export function samplerOf(given: Distribution, random: Random): () => number {
  if (typeof given === 'number') return () => given;
  if ('uniform' in given) return randomUniform.source(random)(...given.uniform);
  if ('exponential' in given) return randomExponential.source(random)(1 / given.exponential);
  if ('lognormal' in given) return randomLogNormal.source(random)(Math.log(given.lognormal[0]), given.lognormal[1]);
  return () => given.oneOf[Math.floor(random() * given.oneOf.length)] ?? 0;
}

export function meanOf(given: Distribution): number {
  if (typeof given === 'number') return given;
  if ('exponential' in given) return given.exponential;
  if ('lognormal' in given) return given.lognormal[0] * Math.exp(given.lognormal[1] ** 2 / 2);
  return mean('uniform' in given ? given.uniform : given.oneOf) ?? 0;
}
