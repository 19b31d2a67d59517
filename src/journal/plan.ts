// One template over many items: what `troupe map` and AgentSwarm both carry out.
import type { JsonObject } from '../../machines/conversation.ts';

/** An object's own `prompt` is its whole task, and `item` is then only its label. */
export type Item = string | OwnItem;

export interface OwnItem {
  item: string;
  prompt?: string;
  agent?: string;
  jsonSchema?: JsonObject;
}

/** It is journalled once, and its items' agents point to it. */
export interface Plan {
  prompt: string;
  agent: string;
  items: Item[];
  /** The host program adds items as others end, so only that program can go on with it. */
  hasFollowUps?: boolean;
}

export const PLACEHOLDER = '{item}';
/** Stands for the call, in a map, whose root makes none. */
export const MAP_CALL = 'map';

export function itemAt({ items }: Plan, index: number): OwnItem {
  const item = items[index] ?? '';
  return typeof item === 'string' ? { item } : item;
}

/** Not by replace(), which would read a `$` in the item as a pattern. */
export function taskOf({ prompt }: Plan, { item, prompt: own }: OwnItem): string {
  return own ?? prompt.split(PLACEHOLDER).join(item);
}

/** The `call` in the errand of an item's agent. */
export function callOfItem(call: string, index: number): string {
  return `${call}#${index}`;
}
