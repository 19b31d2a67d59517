import { describeStats } from '../cli/runs-command.ts';
import { didYouMean, openRuns } from '../index.ts';
import { manageAgents } from './agents-screen.ts';
import type { Suggestion } from './composer.ts';
import { resume } from './resume.ts';
import type { Session } from './session.ts';
import { askForModel, askForTrust, checkModel, settleModel } from './setup.ts';
import { TreeScreen } from './tree-screen.ts';

/** What a command can do in the user's place. */
export interface Chat {
  leave(): void;
  send(message: string): void;
}

interface Command {
  words?: string;
  help: string;
  run(session: Session, rest: string, chat: Chat): unknown;
}

const COMMANDS: Record<string, Command> = {
  help: { help: 'commands and keys', run: ({ display }) => display.say(help()) },
  agents: {
    words: '[…]',
    help: 'view, run, create and change agents',
    run: (session, rest, { send }) => manageAgents(session, rest, send),
  },
  tree: {
    help: 'open, message or stop an agent of this conversation',
    run: (session) => session.display.show((close) => new TreeScreen(session, close)),
  },
  model: { words: '[ID]', help: 'change the model, and remember it', run: changeModel },
  resume: { words: '[ID]', help: 'go on with a recorded conversation', run: resume },
  new: { help: 'start a new conversation', run: startAfresh },
  stats: { words: '[all]', help: 'calls, success, time and tokens, by agent and tool', run: showStats },
  swarm: { words: '[TASK]', help: 'fan a task out; alone, switch swarm mode on or off', run: swarm },
  trust: { help: 'trust this project, or stop trusting it', run: changeTrust },
  exit: { help: 'leave', run: (_session, _rest, { leave }) => leave() },
};
const SYNONYMS = new Map([
  ['quit', 'exit'],
  ['clear', 'new'],
]);

const KEYS = [
  ['@NAME TASK', 'have the main agent brief that subagent'],
  ['/NAME TASK', 'call that agent directly, with just this task'],
  ['Ctrl-J', 'a new line; so is Alt-Enter, or \\ and Enter'],
  ['↑ ↓', 'earlier messages'],
  ['Esc', 'interrupt the turn'],
  ['Ctrl-T', 'the same as /tree'],
  ['Shift-Tab', 'the next permission mode'],
  ['Ctrl-C', 'clear the message, or interrupt; twice to leave'],
  ['Ctrl-D', 'leave'],
];

/** Does what a message from the user says. */
export function obey(message: string, session: Session, chat: Chat): unknown {
  // A message that starts with a path, such as /etc/hosts, is no command.
  const [, mark, word = '', rest = ''] = /^([/@])([^\s/]+)(?:\s+(.*))?$/s.exec(message) ?? [];
  const name = SYNONYMS.get(word.toLowerCase()) ?? word.toLowerCase();
  const command = mark === '/' && Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  // "/new feature: …" must not end the conversation and drop the words.
  if (command && rest && !command.words) throw new Error(`/${name} takes no words. ↑ brings the message back.`);
  if (command) return command.run(session, rest, chat);
  if (mark) session.reload();
  const agent = session.agents.list().find((each) => each.name.toLowerCase() === word.toLowerCase());
  if (mark !== '/') return session.say(agent ? `@${agent.name} ${rest}` : message);
  if (agent) return session.call(agent.name, rest);
  const known = vocabularyOf(session).map((suggestion) => suggestion.word);
  throw new Error(`There is no command or agent /${word}.${didYouMean(`/${word}`, known) || ' See /help.'}`);
}

export function vocabularyOf({ callable }: Session): Suggestion[] {
  return [
    ...Object.entries(COMMANDS).map(([name, { help }]) => ({ word: `/${name}`, help, isWhole: true })),
    ...callable.flatMap(({ name, description }) =>
      [...(Object.hasOwn(COMMANDS, name) ? '@' : '@/')].map((mark) => ({ word: mark + name, help: description })),
    ),
  ];
}

function help(): string {
  const commands = Object.entries(COMMANDS).map(([name, { words = '', help }]) => [`/${name} ${words}`, help]);
  return [commands, KEYS]
    .map((rows) => rows.map(([usage = '', meaning]) => usage.padEnd(16) + meaning).join('\n'))
    .join('\n\n');
}

async function changeModel(session: Session, given: string): Promise<void> {
  const { display, options, agents } = session;
  if (given) await checkModel(given, options);
  const model = given || (await askForModel(display, options, { current: session.model }));
  if (!model) return;
  useModel(session, model);
  agents.setModel(model);
}

function useModel(session: Session, model: string): void {
  // A recorded run is simulated or real as a whole.
  if (session.conversationId && (model === 'sim') !== (session.model === 'sim')) startAfresh(session);
  session.model = model;
  session.display.say(`The model is ${model}${session.turn ? ', from the next turn' : ''}.`);
}

async function changeTrust(session: Session): Promise<void> {
  const { display } = session;
  const modelBefore = session.agents.settings.model;
  const isTrusted = await askForTrust(display, session.options);
  if (isTrusted === undefined) return;
  // The answer replaces --trust.
  session.options = { ...session.options, trust: false };
  // Agents that are at work hold what the project gave them.
  if (!isTrusted) await session.stop();
  session.reload();
  if (session.model === modelBefore && session.agents.settings.model !== modelBefore) {
    const model = await settleModel(display, session.options);
    if (model) useModel(session, model);
  }
  if (session.turn) display.say("The project's settings count from the next turn.", 'gray');
  else await session.followSettings();
}

function startAfresh(session: Session): void {
  session.restart();
  session.display.say('This is a new conversation.');
}

function showStats({ display, runs, conversationId }: Session, rest: string): void {
  if (rest && rest !== 'all') throw new Error('Use /stats, or /stats all.');
  const ids = [...new Set([...runs.keys(), ...(conversationId ? [conversationId] : [])])];
  const stats = rest === 'all' || ids.length > 0 ? openRuns().stats(rest === 'all' ? [] : ids) : undefined;
  display.say(stats?.runs ? describeStats(stats) : 'Nothing has run yet. /stats all covers every recorded run.');
}

async function swarm(session: Session, task: string): Promise<void> {
  if (task) return session.say(task, true);
  session.isSwarm = !session.isSwarm;
  session.display.say(
    session.isSwarm ? 'Swarm mode is on: the agent is asked to fan each task out.' : 'Swarm mode is off.',
  );
}
