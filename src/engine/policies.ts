import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { DEFAULT_POLICY, freshPolicy, POLICIES } from '../../machines/policies/index.ts';
import type { Policy, PolicySource } from '../../machines/policies/policy.ts';
import { didYouMean, messageOf } from '../../machines/text.ts';
import { TroupeError } from '../errors.ts';
import { isPolicyFile } from '../parse-options.ts';

const METHODS = ['rankRun', 'rankAgent', 'onPicked', 'onEnded'] as const;

/** From a built-in's name, a module's path, or the thing itself. Resolves to what makes a fresh one. */
export async function loadPolicy(given: string | PolicySource, cwd: string): Promise<() => Policy> {
  const label = typeof given === 'string' ? basename(given) : 'unnamed';
  const source = typeof given !== 'string' ? given : isPolicyFile(given) ? await imported(given, cwd) : builtIn(given);
  return () => {
    try {
      return named(freshPolicy(source), label);
    } catch (error) {
      throw misuse(`"${label}" cannot be used: ${messageOf(error)}`);
    }
  };
}

function builtIn(name: string): PolicySource {
  const source = POLICIES.get(name === 'default' ? DEFAULT_POLICY : name);
  if (source) return source;
  if (name === 'clairvoyant') throw misuse('"clairvoyant" knows the future, so it runs only in troupe simulate.');
  const names = [...POLICIES.keys()];
  throw misuse(`"${name}" is unknown.${didYouMean(name, names) || ` Use ${names.join(', ')}, or a module's path.`}`);
}

async function imported(given: string, cwd: string): Promise<PolicySource> {
  const path = resolve(cwd, given);
  if (!existsSync(path)) throw misuse(`"${given}" is no file: there is nothing at ${path}.`);
  const module = await import(pathToFileURL(path).href).catch((error) => {
    throw misuse(`"${given}" cannot be loaded: ${messageOf(error)}`);
  });
  return module.default;
}

function named(policy: Policy | undefined, label: string): Policy {
  if (!policy?.rankRun && !policy?.rankAgent)
    throw new Error('a policy has rankRun(run), rankAgent(agent) or both, and a module has it as its default export.');
  // Bound, so that the instance of a class keeps its private fields.
  const methods = METHODS.flatMap((method) => (policy[method] ? [[method, policy[method].bind(policy)]] : []));
  return { name: String(policy.name ?? label), ...Object.fromEntries(methods) };
}

function misuse(message: string): TroupeError {
  return new TroupeError('INVALID_OPTION', `policy ${message}`, 'policy');
}
