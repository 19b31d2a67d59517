import { isMap, isNode, LineCounter, parseDocument } from 'yaml';
import * as z from 'zod/mini';
import { IN_ENGLISH } from '../../actors/tool.ts';
import { didYouMean } from '../../machines/text.ts';
import { TroupeError } from '../errors.ts';
import { meanOf } from './distributions.ts';
import { type WorkloadSpec, workloadSpec } from './spec.ts';

type Path = PropertyKey[];
type Problem = { path: Path; message: string };

const NAME = /^[a-z][\w-]{0,63}$/i;

/** From YAML or JSON. An error names the file's line and field. */
export function specFromText(text: string, file: string): WorkloadSpec {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, logLevel: 'silent' });
  const placeOf = (offset = 0): string => `${file}:${lineCounter.linePos(offset).line}`;
  const [error] = document.errors;
  if (error)
    throw new TroupeError('INVALID_WORKLOAD', `${placeOf(error.pos[0])}: It is not valid YAML: ${error.message}.`);

  function offsetOf(path: Path): number | undefined {
    if (path.length === 0) return undefined;
    const holder = document.getIn(path.slice(0, -1), true);
    const key = isMap(holder) && holder.items.find((pair) => String(pair.key) === String(path.at(-1)))?.key;
    return isNode(key) ? key.range?.[0] : offsetOf(path.slice(0, -1));
  }

  return specFrom(document.toJS(), (path) => placeOf(offsetOf(path)));
}

export function specFrom(given: unknown, placeOf = (_: Path): string => 'workload'): WorkloadSpec {
  const { data, error } = z.safeParse(workloadSpec, given, IN_ENGLISH);
  const issue = error?.issues.find(({ code }) => code === 'unrecognized_keys') ?? error?.issues[0];
  const problem = issue ? problemOf(issue) : problemIn(data as WorkloadSpec);
  if (!problem) return data as WorkloadSpec;
  const { path, message } = problem;
  throw new TroupeError('INVALID_WORKLOAD', `${placeOf(path)}: ${path.join('.') || 'The workload'} ${message}`);
}

function problemOf(issue: z.core.$ZodIssue): Problem {
  const { path, message } = issue;
  if (issue.code !== 'unrecognized_keys')
    return { path, message: `${message.startsWith('must') ? '' : 'is wrong: '}${message}.` };
  const [key = ''] = issue.keys;
  const known = fieldsAt(workloadSpec, path);
  const hint = didYouMean(key, known) || (known.length > 0 ? ` The fields here are ${known.join(', ')}.` : '');
  return { path: [...path, key], message: `is no field.${hint}` };
}

function fieldsAt(schema: z.ZodMiniType | undefined, path: Path): string[] {
  const { innerType, valueType, shape } = (schema?.def ?? {}) as Partial<
    Record<'innerType' | 'valueType', z.ZodMiniType>
  > & {
    shape?: Record<PropertyKey, z.ZodMiniType>;
  };
  const [step, ...rest] = path;
  if (innerType) return fieldsAt(innerType, path);
  return step === undefined ? Object.keys(shape ?? {}) : fieldsAt(valueType ?? shape?.[step], rest);
}

/** What no single field shows. */
function problemIn({ agents, roots, load, arrivalGapMs }: WorkloadSpec): Problem | undefined {
  const names = Object.keys(agents);
  const unknownIn = (weights: Record<string, number> | undefined, path: Path): Problem[] => {
    if (weights && Object.keys(weights).length === 0) return [{ path, message: 'names no agent.' }];
    const unknown = Object.keys(weights ?? {}).filter((name) => !Object.hasOwn(agents, name));
    return unknown.map((name) => ({
      path,
      message: `names "${name}", which is not in agents.${didYouMean(name, names)}`,
    }));
  };
  const problems = [
    names.length === 0 && { path: ['agents'], message: 'is empty.' },
    load &&
      arrivalGapMs !== undefined && { path: ['load'], message: 'and arrivalGapMs both set the arrivals. Give one.' },
    ...unknownIn(roots, ['roots']),
    ...Object.entries(agents).flatMap(([name, { children, fanOut }]) => [
      !NAME.test(name) && {
        path: ['agents', name],
        message: 'must be a name that starts with a letter, and holds only letters, digits, - and _.',
      },
      ...unknownIn(children, ['agents', name, 'children']),
      !children &&
        meanOf(fanOut) > 0 && { path: ['agents', name, 'fanOut'], message: 'needs children, which names their type.' },
      children &&
        meanOf(fanOut) === 0 && { path: ['agents', name, 'children'], message: 'needs fanOut, which says how many.' },
    ]),
  ];
  return problems.find(Boolean) || undefined;
}
