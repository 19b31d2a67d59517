// The two questions of a first start, which /model and /trust ask again.
import { hash } from 'node:crypto';
import { createEngine, messageOf, openAgents, PROVIDERS, type Provider, type WorkspaceOptions } from '../index.ts';
import { ask, type Choice, choose } from './dialogs.ts';
import type { Display } from './display.ts';
import { Memory } from './memory.ts';

/** Resolves to the model, or to nothing if the user leaves. */
export async function setUp(display: Display, options: WorkspaceOptions): Promise<string | undefined> {
  const { project } = openAgents(options);
  const isSettled = project.isTrusted || new Memory('untrusted').entries.includes(digestOf(project));
  // Trust comes first, since a trusted project may name the model.
  if (!isSettled && (await askForTrust(display, options, 'leave')) === undefined) return undefined;
  return settleModel(display, options, 'leave');
}

/** The model in the settings, or else the one that the user picks. */
export async function settleModel(
  display: Display,
  options: WorkspaceOptions,
  back?: string,
): Promise<string | undefined> {
  const store = openAgents(options);
  const known = store.settings.model;
  const fault = known && (await checkModel(known, options).catch(messageOf));
  if (known && !fault) return known;
  const model = await askForModel(display, options, { fault: fault || undefined, escape: back });
  // A model that only lacks its key in this shell stays the remembered one.
  if (model && !known) await display.attempt(() => store.setModel(model));
  return model;
}

/** Rejects with the fix if the model is unknown or lacks its key. It makes no call. */
export async function checkModel(model: string, options: WorkspaceOptions): Promise<undefined> {
  const { providers, models } = openAgents(options).settings;
  await (await createEngine({ model, providers, models })).close();
}

export async function askForModel(
  display: Display,
  options: WorkspaceOptions,
  { current, fault, escape: back }: { current?: string; fault?: string; escape?: string },
): Promise<string | undefined> {
  const choices = modelChoices(options, current);
  let [text, selected] = [fault, 0];
  while (true) {
    const chosen = await choose(display, { title: 'Which model?', text, choices, selected, escape: back });
    if (chosen === undefined) return undefined;
    selected = choices.findIndex(({ value }) => value === chosen);
    const model = chosen.endsWith('/')
      ? await ask(display, { title: 'Which model?', text: 'Give it as PROVIDER/ID.', initial: chosen })
      : chosen;
    text = model && (await checkModel(model, options).catch(messageOf));
    if (model && !text) return model;
  }
}

/** Those whose keys are set come first. */
function modelChoices(options: WorkspaceOptions, current: string | undefined): Choice<string>[] {
  const providers = Object.entries({ ...PROVIDERS, ...openAgents(options).settings.providers });
  const [ready, local, keyless]: [Choice<string>[], Choice<string>[], Choice<string>[]] = [[], [], []];
  for (const [name, provider] of providers) {
    const { keyVariable = '', keyIsOptional, tiers = {} } = provider as Provider;
    const any = { label: `${name}/…`, value: `${name}/` };
    const known = [...new Set([tiers.balanced, tiers.strong, tiers.fast])].flatMap((id) => (id ? `${name}/${id}` : []));
    const note = `${keyVariable} is set`;
    if (keyIsOptional || !keyVariable) local.push({ ...any, note: 'a server of your own' });
    else if (!process.env[keyVariable]) keyless.push({ ...any, note: `needs ${keyVariable}` });
    else ready.push(...known.map((value) => ({ label: value, value, note })), { ...any, note });
  }
  const others = [...ready, { label: 'sim', value: 'sim', note: 'offline: simulated answers' }, ...local, ...keyless];
  return [
    ...(current ? [{ label: current, value: current, note: 'in use' }] : []),
    ...others.filter(({ value }) => value !== current),
  ];
}

/** Resolves to the answer, if the user gives one. */
export async function askForTrust(
  display: Display,
  options: WorkspaceOptions,
  back?: string,
): Promise<boolean | undefined> {
  const store = openAgents({ ...options, trust: false });
  const { root, grants } = store.project;
  const text = [
    root,
    '',
    "A trusted project's agents and settings may run hooks, start MCP servers and loosen permissions. In any other, they can only prompt and restrict.",
    '',
    grants.length > 0 ? 'This one asks for:' : 'This one asks for none of that. If that changes, you are asked again.',
    ...grants.map((grant) => `- ${grant}`),
  ].join('\n');
  const choices = [
    { label: 'Trust it as it now is', value: true },
    { label: 'Go on without trusting it', value: false },
  ];
  const selected = grants.length > 0 ? 1 : 0;
  const isTrusted = await choose(display, {
    title: 'Do you trust this project?',
    text,
    choices,
    selected,
    escape: back,
  });
  if (isTrusted === undefined) return undefined;
  await display.attempt(() => {
    store.setTrusted(isTrusted);
    if (!isTrusted) new Memory('untrusted').add(digestOf(store.project));
    display.say(`This project is ${isTrusted ? 'trusted' : 'not trusted'}. /trust changes that.`, 'gray');
  });
  return isTrusted;
}

function digestOf({ root, grants }: { root: string; grants: string[] }): string {
  return hash('sha256', JSON.stringify([root, grants]));
}
