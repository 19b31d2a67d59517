import * as z from 'zod/mini';
import { didYouMean } from '../../machines/text.ts';
import { misuse } from '../errors.ts';
import type { Limits, ProviderModel } from './scenario.ts';
import { LIMITS, PROVIDER, SHAPE } from './spec.ts';
import type { Shape, Workload } from './workload.ts';

const { price: _, ...PROVIDER_KNOBS } = PROVIDER;
const KNOBS = { ...LIMITS, ...PROVIDER_KNOBS, ...SHAPE };
const SHORT_NAMES: Record<string, Knob> = { concurrency: 'maxConcurrent', depth: 'maxDepth' };

export type Knob = keyof typeof KNOBS;
/** One value for each knob that is set. */
export type Point = Partial<Record<Knob, number>>;
/** By a knob's name, in camel case or with dashes. */
export type Sweep = Record<string, number[]>;

/** Checks the names and the values. */
export function axesOf(sweep: Sweep, workload: Workload): [Knob, number[]][] {
  const axes = Object.entries(sweep).map(([given, values]): [Knob, number[]] => {
    const knob = knobOf(given);
    if (knob in SHAPE && !workload.takes.includes(knob as keyof Shape))
      throw misuse(`The ${given} of ${workload.name} cannot be changed.`);
    if (!Array.isArray(values) || values.length === 0) throw misuse(`${given} needs a list of values.`);
    for (const value of values) {
      const [issue] = z.safeParse(KNOBS[knob], value).error?.issues ?? [];
      if (issue) throw misuse(`${given} ${issue.message}.`);
    }
    return [knob, values];
  });
  const valuesOf = (wanted: Knob): number[] => axes.flatMap(([knob, values]) => (knob === wanted ? values : []));
  return [...new Set(axes.map(([knob]) => knob))].map((knob) => [knob, [...new Set(valuesOf(knob))]]);
}

/** Every combination. The last axis changes fastest. */
export function pointsOf(axes: [Knob, number[]][]): Point[] {
  let points: Point[] = [{}];
  for (const [knob, values] of axes)
    points = points.flatMap((point) => values.map((value) => ({ ...point, [knob]: value })));
  return points;
}

export function settingAt(point: Point, workload: Workload): { limits: Limits; provider: ProviderModel; shape: Shape } {
  const among = (knobs: object): Point => Object.fromEntries(Object.entries(point).filter(([knob]) => knob in knobs));
  return {
    limits: { ...workload.limits, ...among(LIMITS) },
    provider: { ...workload.provider, ...among(PROVIDER) },
    shape: among(SHAPE),
  };
}

export function dashed(knob: string): string {
  return knob.replace(/[A-Z]/g, '-$&').toLowerCase();
}

function knobOf(given: string): Knob {
  const name = given.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
  if (Object.hasOwn(SHORT_NAMES, name)) return SHORT_NAMES[name] as Knob;
  if (Object.hasOwn(KNOBS, name)) return name as Knob;
  const names = [...Object.keys(SHORT_NAMES), ...Object.keys(KNOBS)].map(dashed);
  throw misuse(`"${given}" cannot be swept.${didYouMean(given, names) || ` Use ${names.join(', ')}.`}`);
}
