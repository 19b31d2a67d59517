// AgentOutput and SendMessage, and the host program's own messages.
import type { Handover, Services } from '../../machines/protocol.ts';
import { totalTokens } from '../../machines/usage.ts';
import type { Dossier } from '../journal/dossier.ts';
import { handoverOf } from './family.ts';
import { MAX_MESSAGE_CHARACTERS, MAX_UNREAD_MESSAGES } from './mailbox.ts';
import { labelOf } from './reports.ts';
import type { RunLog } from './run.ts';
import type { Seat } from './seat.ts';

/** `ended` means that the agent has, and that its parent is not there to hear from it again. */
export type Delivery = 'sent' | 'ended' | 'full';

interface Letter {
  /** The same when a restarted sender sends it again. */
  id: string;
  text: string;
}

const MAX_LISTED = 20;

export function manageChild(seat: Seat, { id, action }: Services['manage']['input']): Handover {
  const child = findAgent(id, childrenOf(seat.log.dossier));
  const { facts, result } = child;
  if (action === 'kill') seat.stage.tell({ type: 'cancel', agent: `${seat.run.id}/${facts.id}` });
  if (action !== 'status') return { awaits: facts.id };
  const state = result ? `has ended (${result.status})` : `is running (${seat.run.snapshotOf(child).state})`;
  return { text: `Subagent ${labelOf(facts)} ${state}. Turns: ${facts.turns}. Tokens: ${totalTokens(facts.usage)}.` };
}

export async function messageAgent(
  seat: Seat,
  { to, text }: Services['message']['input'],
  call: string,
): Promise<Handover> {
  const { dossier: sender } = seat.log;
  const fault = faultOfMessage(text);
  if (fault) throw new Error(fault);
  const siblings = seat.role.messagesSiblings && sender.parent ? childrenOf(sender.parent) : [];
  const target = findAgent(to, [...childrenOf(sender), ...siblings.filter((each) => each !== sender)]);
  const { id, model } = target.facts;
  if (model.startsWith('a2a/')) throw new Error(`${id} is a remote agent, which takes no messages. Start a new one.`);
  const isParent = target.parent === sender;
  const from = isParent ? 'the agent who sent you' : `your sibling ${seat.id} (${sender.facts.type})`;
  const letter = { id: `${seat.id}/${call}`, text: `Message from ${from}:\n${text}` };
  const delivery = await deliver(seat.run, target, letter, isParent ? { seat, call } : undefined);
  if (delivery === 'full') throw new Error(`Not sent: ${id} has ${MAX_UNREAD_MESSAGES} unread messages. Wait for it.`);
  if (delivery === 'ended') throw new Error(`Not sent: ${id} has ended. Put it in your own report.`);
  return sender.byCall.has(call) ? handoverOf(target) : { text: `Sent. ${id} reads it before its next turn.` };
}

export function messageFromHost(run: RunLog, target: Dossier, id: string, text: string): Promise<Delivery> {
  const seat = target.errand && run.seats.get(target.facts.parentId ?? '');
  return deliver(run, target, { id, text: `Message from the user:\n${text}` }, seat && { seat });
}

export function faultOfMessage(text: unknown): string | undefined {
  if (typeof text !== 'string' || !text.trim()) return 'The message is empty.';
  return text.length > MAX_MESSAGE_CHARACTERS ? `The message is over ${MAX_MESSAGE_CHARACTERS} characters.` : undefined;
}

/** An agent that has ended is continued through its `parent`, who gets its next report. */
async function deliver(
  run: RunLog,
  target: Dossier,
  letter: Letter,
  parent: { seat: Seat; call?: string } | undefined,
): Promise<Delivery> {
  const { id } = target.facts;
  const running = parent?.seat.family.running;
  // One that is about to end will read nothing more.
  while (running?.has(id) && !run.seats.get(id)?.mailbox.isOpen) await running.get(id);
  const mailbox = run.seats.get(id)?.mailbox;
  const isNew = !target.messageIds.has(letter.id);
  if (isNew && !mailbox?.isOpen && !parent?.seat.mailbox.isOpen) return 'ended';
  if (isNew && target.unreadMessages.size >= MAX_UNREAD_MESSAGES && mailbox?.isOpen) return 'full';
  if (isNew) run.post(target, letter);
  if (mailbox?.isOpen) mailbox.ring();
  else if (parent && target.unreadMessages.has(letter.id) && !parent.seat.log.dossier.byCall.has(parent.call ?? '')) {
    parent.seat.family.continueChild(target, target.inBackground || !parent.call, parent.call);
  }
  return 'sent';
}

function childrenOf({ children }: Dossier): Dossier[] {
  return children.filter(({ errand }) => errand);
}

/** By id; or by description or type, when only one has it. */
function findAgent(name: string, among: Dossier[]): Dossier {
  const wanted = name.trim();
  const named = among.filter(({ facts }) => wanted && (facts.description === wanted || facts.type === wanted));
  const found = among.find(({ facts }) => facts.id === wanted) ?? (named.length === 1 ? named[0] : undefined);
  if (found) return found;
  const listed = among
    .slice(-MAX_LISTED)
    .map(({ facts, result }) => `- ${labelOf(facts)} (${result?.status ?? 'running'})`);
  const choices =
    among.length > 0 ? `Use the id of one of these:\n${listed.join('\n')}` : 'Start one with Agent first.';
  throw new Error(`There is no agent "${name.slice(0, 100)}" that you can reach. ${choices}`);
}
