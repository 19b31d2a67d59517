// What /agents can do to one agent. All but running and editing is done by the code of `troupe agents`.
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { execa } from 'execa';
import { describeAgent, describeDiagnostic } from '../cli/agent-text.ts';
import { agentsCommand, type Voice } from '../cli/agents-command.ts';
import { type AgentSummary, harmless, type Scope, writeWhole } from '../index.ts';
import { ask, type Choice, choose, read } from './dialogs.ts';
import type { Session } from './session.ts';

export interface Desk extends Voice {
  session: Session;
}

export const SCOPES: Choice<Scope>[] = [
  { label: 'This project', note: '.troupe/agents, to commit and share', value: 'project' },
  { label: 'All my projects', note: '~/.troupe/agents', value: 'user' },
];

export async function actOn(agent: AgentSummary, desk: Desk, send: (message: string) => void): Promise<void> {
  const { display, agents } = desk.session;
  const { name, path, source, enabled, shadowed, description } = agent;
  const isOwnFile = path !== null && (source === 'project' || source === 'user');
  // The commands go by name, and a shadowed agent's name means another one.
  const actions: Record<string, false | (() => Promise<unknown>)> = {
    View: () =>
      read(
        display,
        name,
        shadowed ? (path ? readFileSync(path, 'utf8') : description) : describeAgent(agents.show(name)),
      ),
    Run: enabled && !shadowed && (() => run(name, desk, send)),
    Edit: isOwnFile && (() => edit(path, desk)),
    [enabled ? 'Disable' : 'Enable']: !shadowed && (() => command(desk, [enabled ? 'disable' : 'enable', name])),
    Duplicate: !shadowed && (() => duplicate(name, desk)),
    Export: !shadowed && (() => exportAgent(name, desk)),
    Delete: isOwnFile && !shadowed && (() => remove(name, path, desk)),
  };
  const choices = Object.entries(actions).flatMap(([label, value]) => (value ? { label, value } : []));
  const text = [description, path, shadowed && 'Another agent of this name wins.'].filter(Boolean).join('\n');
  await (await choose(display, { title: name, text, choices }))?.();
}

export async function importAgent(desk: Desk, scope: Scope): Promise<void> {
  const text = "The path of an agent file, in any product's dialect.";
  const file = await ask(desk.session.display, { title: 'Import an agent', text });
  if (file) await command(desk, ['import', pathOf(file)], scope);
}

async function run(name: string, desk: Desk, send: (message: string) => void): Promise<void> {
  const task = await ask(desk.session.display, { title: `Run ${name}`, text: 'Its task.' });
  if (task) send(`@${name} ${task}`);
}

async function duplicate(name: string, desk: Desk): Promise<void> {
  const { display } = desk.session;
  const title = `Duplicate ${name}`;
  const newName = await ask(display, { title, text: 'The name of the copy.', initial: `${name}-copy` });
  const scope = newName && (await choose(display, { title, choices: SCOPES }));
  if (newName && scope) await command(desk, ['copy', name, newName], scope);
}

async function exportAgent(name: string, desk: Desk): Promise<void> {
  const prompt = { title: `Export ${name}`, text: 'The file to write.', initial: `${name}.md` };
  const file = await ask(desk.session.display, prompt);
  if (file) await command(desk, ['export', name, pathOf(file)]);
}

async function remove(name: string, path: string, desk: Desk): Promise<void> {
  const choices = [
    { label: 'Keep it', value: false },
    { label: 'Delete the file', value: true },
  ];
  if (await choose(desk.session.display, { title: `Delete ${name}?`, text: path, choices }))
    await command(desk, ['remove', name]);
}

async function edit(path: string, { session, print, warn }: Desk): Promise<void> {
  const { display } = session;
  const program = process.env.VISUAL || process.env.EDITOR;
  const before = readFileSync(path, 'utf8');
  if (program) {
    // The variable may hold flags, so a shell reads it. The path is an argument, which no shell reads.
    await display.lend(async () => {
      const { failed } = await execa('sh', ['-c', `${program} "$1"`, 'sh', path], { stdio: 'inherit', reject: false });
      if (failed) warn(`The editor "${program}" ended with an error. $VISUAL or $EDITOR names it.`);
    });
  } else {
    const initial = harmless(before.replace(/^\uFEFF/, ''));
    let known = before;
    // It is saved from within the editor, so that a failure loses none of what was typed.
    const save = (text: string): void => {
      if (text === initial) return;
      const expected = known;
      known = readFileSync(path, 'utf8');
      if (known !== expected) throw new Error('The file has changed on disk meanwhile. Ctrl-S again overwrites it.');
      writeWhole(path, before.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text);
    };
    await ask(display, { title: `Edit ${path}`, initial, isDocument: true, check: save });
  }
  session.reload();
  print(readFileSync(path, 'utf8') === before ? 'Nothing was changed.' : `Saved ${path}`);
  for (const problem of session.agents.diagnostics) if (problem.path === path) warn(describeDiagnostic(problem));
}

function command({ session: { options }, print, warn }: Desk, words: string[], scope?: Scope): Promise<number> {
  return agentsCommand(words, { options, extras: { scope } }, { print, warn });
}

/** A file that is dragged into a terminal arrives quoted or escaped, as for a shell. */
export function pathOf(typed: string): string {
  const path = /^(["'])(.*)\1$/s.exec(typed)?.[2] ?? typed.replace(/\\(.)/g, '$1');
  return path.replace(/^~(?=\/)/, () => homedir());
}
