import { POLICIES } from '../../machines/policies/index.ts';
import type { Policy, PolicySource } from '../../machines/policies/policy.ts';
import { loadPolicy } from '../engine/policies.ts';
import { misuse } from '../errors.ts';
import { CLAIRVOYANT } from './clairvoyant.ts';

export interface Contender {
  /** Unique in its simulation. */
  name: string;
  /** Absent for the one that cannot run live. */
  createPolicy: (() => Policy) | undefined;
}

export const ALL_POLICIES = [...POLICIES.keys(), CLAIRVOYANT];

export async function contendersOf(asked: (string | PolicySource)[], cwd = process.cwd()): Promise<Contender[]> {
  if (!Array.isArray(asked) || asked.length === 0) throw misuse('Name at least one policy.');
  const contenders: Contender[] = [];
  for (const given of asked) {
    const createPolicy = given === CLAIRVOYANT ? undefined : await loadPolicy(given, cwd);
    const name = given === 'default' ? given : (createPolicy?.().name ?? CLAIRVOYANT);
    const namesakes = contenders.filter((other) => other.name.replace(/ \(\d+\)$/, '') === name).length;
    contenders.push({ name: namesakes > 0 ? `${name} (${namesakes + 1})` : name, createPolicy });
  }
  return contenders;
}
