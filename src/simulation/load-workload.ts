import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { didYouMean, messageOf } from '../../machines/text.ts';
import { readText } from '../definitions/formats.ts';
import { overflowIn } from '../definitions/yaml-depth.ts';
import { TroupeError } from '../errors.ts';
import { openRuns } from '../journal/run-store.ts';
import { TOO_DEEP } from '../json.ts';
import { specFrom, specFromText } from './parse-spec.ts';
import { recordedWorkload } from './recorded.ts';
import { SHAPES } from './shapes.ts';
import type { WorkloadFields } from './spec.ts';
import { syntheticWorkload } from './synthetic.ts';
import { traceWorkload } from './traces.ts';
import type { Workload } from './workload.ts';

/** The time to parse YAML grows with the square of a map's keys. */
const MAX_SPEC_BYTES = 100_000;
const RUN_ID = /^(?:last|[\da-f][\da-f-]{3,})$/i;

export interface WorkloadChoice {
  /** A built-in shape's name, the path of a YAML file or a trace, a recorded run's id, or what such a YAML file holds. */
  workload: string | WorkloadFields;
  /** @default process.cwd() */
  cwd?: string;
  /** Where recorded runs are. By default, where the command keeps them. */
  journalDir?: string;
}

export function loadWorkload({ workload: given, cwd = process.cwd(), journalDir }: WorkloadChoice): Workload {
  const [name, fields] = typeof given === 'string' ? [given, SHAPES.get(given)] : ['custom', given];
  if (typeof given !== 'string' || fields) return syntheticWorkload(name, specFrom(fields));
  const path = resolve(cwd, given);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats && RUN_ID.test(given)) return recordedWorkload(openRuns({ cwd, journalDir }).get(given));
  if (!stats) {
    const names = [...SHAPES.keys()];
    const hint = didYouMean(given, names) || ` Use ${names.join(', ')}, a YAML file, a .jsonl trace, or a run's id.`;
    throw new TroupeError('INVALID_WORKLOAD', `There is no workload or file "${given}".${hint}`);
  }
  try {
    if (/\.jsonl(?:\.gz)?$/i.test(path)) return traceWorkload(given, path);
    if (stats.size > MAX_SPEC_BYTES) throw new Error('A workload file may hold 100 kB at most.');
    const text = readText(path);
    const overflow = overflowIn(text);
    if (overflow) throw new TroupeError('INVALID_WORKLOAD', `${given}:${overflow.line}: It ${TOO_DEEP}.`);
    return syntheticWorkload(given, specFromText(text, given));
  } catch (error) {
    throw error instanceof TroupeError ? error : new TroupeError('INVALID_WORKLOAD', `${given}: ${messageOf(error)}`);
  }
}
