// What goes into a swarm, and what comes out.
import { isJsonObject } from '../../machines/conversation.ts';
import { describeEnding, type Ending } from '../../machines/ending.ts';
import { TroupeError } from '../errors.ts';
import type { Dossier } from '../journal/dossier.ts';
import { type Item, itemAt, PLACEHOLDER, type Plan } from '../journal/plan.ts';
import type { Casting } from './casting.ts';
import { checkTaskSize } from './opening.ts';
import { workOf } from './reports.ts';
import { schemaCheck } from './result-schema.ts';
import { type ItemResult, totalUsage } from './results.ts';

const MAX_ITEMS = 100_000;
/** They may be journalled as one string, which can hold about twice this. */
const MAX_CHARACTERS_IN_ALL = 256_000_000;

export function checkItems(prompt: string, items: Item[]): void {
  const refuse = (fault: string): never => {
    throw new TroupeError('INVALID_TASK', fault);
  };
  if (!Array.isArray(items) || items.length === 0) refuse('There are no items.');
  if (items.length > MAX_ITEMS) refuse(`There are ${items.length} items, and the most is ${MAX_ITEMS}. Split them.`);
  if (typeof prompt !== 'string' || !prompt.trim())
    refuse(`The prompt is empty. Say what to do with each ${PLACEHOLDER}.`);
  checkTaskSize(prompt.length, 'The prompt');
  const places = prompt.split(PLACEHOLDER).length - 1;
  let characters = 0;
  for (const [index, given] of items.entries()) {
    const { item, prompt: own } = isJsonObject(given) ? given : { item: given, prompt: undefined };
    if (![item, own ?? item].every((text) => typeof text === 'string' && text.trim()))
      refuse(`Item ${index + 1} is empty, or is not text.`);
    if (own === undefined && places === 0)
      refuse(`The prompt has no ${PLACEHOLDER}, so every agent would get the same task.`);
    const [itemSize, ownSize] = [String(item).length, (own as string | undefined)?.length];
    checkTaskSize(ownSize ?? prompt.length + places * (itemSize - PLACEHOLDER.length), `The task of item ${index + 1}`);
    characters += itemSize + (ownSize ?? 0);
    if (characters > MAX_CHARACTERS_IN_ALL)
      refuse(`The items have over ${MAX_CHARACTERS_IN_ALL} characters in all. Split them.`);
  }
}

/** Throws a `TroupeError` unless every item's agent and schema can be had. */
export function checkPlan(plan: Plan, casting: Casting): void {
  for (const index of plan.items.keys()) {
    const { agent = plan.agent, jsonSchema } = itemAt(plan, index);
    casting.item(agent);
    if (jsonSchema) schemaCheck(jsonSchema, 'jsonSchema');
  }
}

/** An item that never started has the ending of what kept it from starting. */
export function itemResultOf(item: string, child: Dossier | undefined, unstarted: Ending): ItemResult {
  if (!child) return { item, ...unstarted, text: '', agentId: null, usage: { ...totalUsage([]), costUsd: 0 } };
  const [agent, below] = [child.outcome, child.resultsBelow()];
  return {
    item,
    ...endingOf(agent),
    text: workOf(agent, below),
    ...('output' in agent && { output: agent.output }),
    agentId: agent.id,
    usage: totalUsage([agent, ...below]),
  };
}

/** The ending's own fields, out of anything that has them. */
export function endingOf(ended: Ending): Ending {
  const { status, reason, error } = ended as Ending & { reason?: string; error?: string };
  return { status, ...(reason && { reason }), ...(error && { error }) } as Ending;
}

export function tally(items: Pick<ItemResult, 'status'>[]): string {
  const completed = items.filter(({ status }) => status === 'completed').length;
  return `${completed} of ${items.length} ${items.length === 1 ? 'item' : 'items'} completed.`;
}

export function itemsText(items: ItemResult[]): string {
  return [...itemSections(items)].join('\n\n');
}

/** Each item that has something to show, under its name; and then the names of all that did not complete. */
export function* itemSections(items: ItemResult[]): Generator<string> {
  const label = (item: string): string => item.replace(/\s*\n\s*/g, ' ');
  for (const { item, status, text, output } of items) {
    const body = output === undefined ? text : JSON.stringify(output);
    if (body) yield `## ${label(item)}${status === 'completed' ? '' : ' (partial)'}\n\n${body}`;
  }
  const rest = items.flatMap((each) =>
    each.status === 'completed'
      ? []
      : `- ${label(each.item)}: ${each.agentId ? describeEnding(each) : 'was not started'}`,
  );
  if (rest.length > 0) yield `## Not completed\n\n${rest.join('\n')}`;
}
