import { rmSync, writeFileSync } from 'node:fs';
import { type AgentStore, didYouMean, draftAgent, openAgents, type Scope, type Written } from '../index.ts';
import { reasonOf } from '../presentation/phrases.ts';
import { describeAgent, describeDiagnostic, describeList } from './agent-text.ts';
import type { CommandLine } from './flags.ts';
import { misuse } from './misuse.ts';
import { harmless, oneLine, plural } from './terminal-text.ts';

/** Where the words go: the process's streams, or the terminal's screen. */
export interface Voice {
  print(text: string): void;
  warn(line: string): void;
}

type Call = Pick<CommandLine, 'options' | 'extras'> & Voice;

interface Subcommand {
  /** Those in brackets are optional. */
  words: string;
  help: string;
  /** Resolves to the exit code, when that is not 0. */
  run(store: AgentStore, words: string[], line: Call): unknown;
}

const SUBCOMMANDS: Record<string, Subcommand> = {
  list: {
    words: '',
    help: 'every agent, by source',
    run(store, _, { extras, print, warn }): void {
      const { diagnostics } = store;
      if (extras.json) print(JSON.stringify({ agents: store.list(), diagnostics }));
      else print(describeList(store.list()));
      if (extras.json) return;
      const problems = diagnostics.filter(({ severity, line }) => severity !== 'info' && line > 0).length;
      for (const note of diagnostics.filter(({ line }) => line === 0)) warn(describeDiagnostic(note));
      if (problems > 0) warn(`${plural(problems, 'problem')} in agent files. See: troupe agents check`);
    },
  },
  show: {
    words: 'NAME',
    help: 'the effective definition, and where each value came from',
    run: (store, [name = ''], { extras, print }) =>
      print(extras.json ? JSON.stringify(store.show(name)) : describeAgent(store.show(name))),
  },
  check: { words: '', help: 'every problem, with file and line; exits with 1 if there is one', run: check },
  create: {
    words: '[NAME]',
    help: 'from --description, --prompt, --tools and --model; or --from WISH, by a model',
    run: create,
  },
  enable: {
    words: 'NAME',
    help: 'switch an agent back on',
    run: (store, [name = ''], line) => setEnabled(store, name, true, line),
  },
  disable: {
    words: 'NAME',
    help: 'switch an agent off, in settings',
    run: (store, [name = ''], line) => setEnabled(store, name, false, line),
  },
  copy: {
    words: 'NAME NEW_NAME',
    help: "copy it to Troupe's own folder",
    run: (store, [name = '', newName = ''], line) =>
      announce(store.copy(name, newName, scopeOf(line) ?? 'project'), line),
  },
  remove: {
    words: 'NAME',
    help: 'delete its file',
    run: (store, [name = ''], { print }) => print(`Removed ${store.remove(name)}`),
  },
  export: { words: 'NAME [FILE]', help: "write it as Markdown in Troupe's own dialect", run: exportAgent },
  import: {
    words: 'FILE [NAME]',
    help: "convert a file of any dialect into Troupe's own folder",
    run: (store, [file = '', name], line) => announce(store.import(file, scopeOf(line) ?? 'project', name), line),
  },
};

export const AGENTS_HELP = Object.entries(SUBCOMMANDS).map(([name, { words, help }]) => [
  `agents ${name} ${words}`,
  help,
]);

/** `troupe agents`. Resolves to the exit code. */
export async function agentsCommand(
  [name = 'list', ...words]: string[],
  given: Pick<CommandLine, 'options' | 'extras'>,
  voice: Voice = { print, warn },
): Promise<number> {
  const line = { ...given, ...voice };
  const subcommand = Object.hasOwn(SUBCOMMANDS, name) ? SUBCOMMANDS[name] : undefined;
  const names = Object.keys(SUBCOMMANDS);
  if (!subcommand)
    throw misuse(`Unknown command "agents ${name}".${didYouMean(name, names) || ` Use one of: ${names.join(', ')}.`}`);
  const expected = subcommand.words.match(/\S+/g) ?? [];
  if (words.length > expected.length || words.length < expected.filter((word) => !word.startsWith('[')).length) {
    throw misuse(`Usage: troupe agents ${name} ${subcommand.words}`);
  }
  // Checking runs nothing, so it looks at all that the files say.
  const code = await subcommand.run(
    openAgents({ ...line.options, ...(name === 'check' && { trust: true }) }),
    words,
    line,
  );
  return typeof code === 'number' ? code : 0;
}

/** `troupe trust`. */
export function trustCommand({ extras }: CommandLine): number {
  const { root, grants } = openAgents().setTrusted(!extras.revoke);
  if (extras.revoke) print(`${root} is no longer trusted.`);
  else
    print(
      [
        `Trusted ${root}${grants.length > 0 ? ', with these as they now are:' : '.'}`,
        ...grants.map((grant) => `  ${oneLine(grant)}`),
      ].join('\n'),
    );
  return 0;
}

function check(store: AgentStore, _: string[], { extras, print }: Call): number {
  const { diagnostics } = store;
  const count = (wanted: string): number => diagnostics.filter(({ severity }) => severity === wanted).length;
  const totals = [
    plural(store.list().length, 'agent'),
    plural(count('error'), 'error'),
    plural(count('warning'), 'warning'),
  ];
  print(
    extras.json
      ? JSON.stringify({ diagnostics })
      : [...diagnostics.map(describeDiagnostic), `${totals.join(', ')}.`].join('\n'),
  );
  return count('error') + count('warning') > 0 ? 1 : 0;
}

async function create(store: AgentStore, [name]: string[], line: Call): Promise<void> {
  const { description, prompt, tools, from } = line.extras;
  const scope = scopeOf(line) ?? 'project';
  const { model, permissionMode, maxTurns, disallowedTools } = line.options;
  const given = Object.entries({ description, prompt, tools, permissionMode, maxTurns, disallowedTools });
  const fields = Object.fromEntries(given.filter(([, value]) => value !== undefined));
  if (from) {
    const draft = await draftAgent(from, { ...line.options, discover: true });
    announce(store.create(name ?? draft.name, { ...draft.fields, ...fields }, scope), line);
  } else if (name && description) {
    announce(store.create(name, { ...fields, description, model }, scope), line);
  } else {
    throw misuse('Give a NAME and --description, or --from "what the agent should do".');
  }
}

export function announce({ path, notes }: Written, { options, print, warn }: Omit<Call, 'extras'>): void {
  const created = openAgents(options)
    .list()
    .find((agent) => agent.path === path);
  for (const note of notes) warn(`warning: ${note}`);
  if (created?.shadowed) warn('warning: Another agent of this name wins. See: troupe agents list');
  if (created?.heldBack.length) warn(`warning: Its ${created.heldBack.join(', ')} will count after: troupe trust`);
  print(`Created ${path}`);
}

function setEnabled(store: AgentStore, name: string, enabled: boolean, line: Call): number {
  const { print, warn } = line;
  store.setEnabled(name, enabled, scopeOf(line));
  const after = openAgents(line.options).show(name);
  if (after.enabled === enabled) {
    print(`${after.name} is ${enabled ? 'enabled' : 'disabled'}.`);
    return 0;
  }
  warn(
    `${after.name} is still ${enabled ? 'disabled' : 'enabled'}: other settings decide, or the project needs "troupe trust".`,
  );
  return 1;
}

function exportAgent(store: AgentStore, [name = '', file]: string[], { print, warn }: Call): void {
  const markdown = store.export(name);
  const { heldBack } = store.show(name);
  if (heldBack.length > 0) warn(`Left out, since the project is not trusted: ${heldBack.join(', ')}.`);
  if (!file) {
    print(markdown.trimEnd());
    return;
  }
  try {
    writeFileSync(file, markdown, { flag: 'wx' });
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    // Half a file could pass for the agent.
    if (syscall === 'write') rmSync(file);
    throw misuse(
      `${file} ${code === 'EEXIST' ? 'exists' : `cannot be written: ${reasonOf(error)}`}. Pick another path.`,
    );
  }
  print(`Created ${file}`);
}

function scopeOf({ extras: { scope } }: Call): Scope | undefined {
  if (scope === undefined || scope === 'project' || scope === 'user') return scope;
  throw misuse('--scope must be project or user.');
}

function print(text: string): void {
  process.stdout.write(`${harmless(text)}\n`);
}

function warn(line: string): void {
  process.stderr.write(`${oneLine(line)}\n`);
}
