// Readers of single values. Each is lenient, and says when it had to guess.
import { isJsonObject, type JsonObject } from '../../machines/conversation.ts';
import { PERMISSION_MODES, type PermissionMode } from '../../machines/permissions.ts';
import { didYouMean } from '../../machines/text.ts';
import { UNIT_MS } from '../display.ts';
import { EFFORTS, type Effort } from '../gateway/model.ts';
import { fold, type Traits } from './definition.ts';

type Warn = (message: string) => void;

const MODE_SPELLINGS: Record<PermissionMode | 'inherit', string[]> = {
  plan: ['readonly'],
  dontAsk: [],
  default: ['manual', 'ask'],
  auto: [],
  acceptEdits: ['autoedit', 'autoaccept', 'workspacewrite'],
  bypassPermissions: ['yolo', 'bypass', 'dangerfullaccess'],
  inherit: ['ignore', 'bubble'],
};

export const COLORS = ['red', 'blue', 'green', 'yellow', 'purple', 'orange', 'pink', 'cyan'];
const OTHER_COLORS: Record<string, string> = {
  magenta: 'pink',
  teal: 'cyan',
  indigo: 'blue',
  brown: 'orange',
  gold: 'yellow',
  violet: 'purple',
};

export function readProse(value: unknown): string {
  if (Array.isArray(value)) return value.map(readProse).join('\n');
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

export function readSwitch(value: unknown, whenUnclear: boolean, warn: Warn): boolean {
  if (/^(?:true|yes|on|1)$/i.test(String(value))) return true;
  if (/^(?:false|no|off|0)$/i.test(String(value))) return false;
  warn(`This must be true or false, and is taken as ${whenUnclear}.`);
  return whenUnclear;
}

/** A positive number, also as "10", "10,000" or "300k". A limit that is unclear becomes `strictest`. */
export function readLimit(value: unknown, strictest: number, warn: Warn): number {
  const [, digits, suffix] =
    /^(\d*\.?\d+)(k)?$/i.exec(
      String(value)
        .trim()
        .replace(/[,_](?=\d{3})/g, ''),
    ) ?? [];
  const limit = Number(digits) * (suffix ? 1000 : 1);
  if (limit > 0) return limit;
  const taken = Number.parseFloat(String(value)) > 0 ? Number.parseFloat(String(value)) : strictest;
  warn(`This must be a number above 0, and is taken as ${taken}.`);
  return taken;
}

export function readMode(value: unknown, warn: Warn): PermissionMode | undefined {
  const word = fold(String(value));
  const mode = Object.entries(MODE_SPELLINGS).find(
    ([name, others]) => fold(name) === word || others.includes(word),
  )?.[0];
  if (mode) return mode === 'inherit' ? undefined : (mode as PermissionMode);
  warn(`Unknown mode "${value}", so this agent is read-only.${didYouMean(String(value), PERMISSION_MODES)}`);
  return 'plan';
}

/** A number is a budget of thinking tokens, and becomes the nearest level. */
export function readEffort(value: unknown, warn: Warn): Effort | undefined {
  const tokens = Number(value);
  if (tokens > 0) return tokens <= 2048 ? 'low' : tokens <= 8192 ? 'medium' : tokens <= 32_768 ? 'high' : 'max';
  const effort = EFFORTS.find((level) => level === fold(String(value)));
  if (!effort) warn(`Unknown effort "${value}", so the model's default applies.${didYouMean(String(value), EFFORTS)}`);
  return effort;
}

export function readTemperature(value: unknown, warn: Warn): number | undefined {
  const temperature = Number.parseFloat(String(value));
  if (temperature >= 0 && temperature <= 2) return temperature;
  warn("This must be a number from 0 to 2, so the model's default applies.");
  return undefined;
}

/** Undefined for any word that is not a colour, such as Qwen Code's "Automatic Color". */
export function readColor(value: unknown): string | undefined {
  const word = String(value).trim().toLowerCase();
  if (COLORS.includes(word) || /^#[\da-f]{6}$/.test(word)) return String(value).trim().replace(/^\w+$/, word);
  return Object.hasOwn(OTHER_COLORS, word) ? OTHER_COLORS[word] : undefined;
}

/** One model or several, with Cursor's `id[effort=high,context=300k]` and Qoder's `[label](custom:id)`. */
export function readModel(value: unknown, warn: Warn): Traits {
  const traits: Traits = {};
  const model = [value]
    .flat()
    .flatMap((item) => readProse(item).split('|'))
    .map((written) => {
      const linked = /\]\((?:custom:)?([^)]+)\)/.exec(written)?.[1];
      const [, id = written, parameters = ''] = /^([^[]+)\[([^\]]*)\]\s*$/.exec(written) ?? [];
      for (const [, name, given] of parameters.matchAll(/(\w+)\s*=\s*([^,\s]+)/g)) {
        if (name === 'effort') traits.effort = readEffort(given, warn);
        if (name === 'context') traits.contextWindow = readLimit(given?.replace(/m$/i, '000k'), 200_000, warn);
      }
      return (linked ?? id).trim().replace(/^["']|["']$/g, '');
    });
  return { ...traits, ...(model.some(Boolean) && { model: model.filter(Boolean) }) };
}

/** Names, a map of inline servers, or a list of both. */
export function readServers(value: unknown, warn: Warn): Traits['mcpServers'] {
  const servers = [value].flat().flatMap((item): [string, JsonObject | null][] => {
    if (typeof item === 'string') return item.split(',').map((name) => [name.trim(), null]);
    if (isJsonObject(item) && typeof item.name === 'string') return [[item.name, item]];
    if (isJsonObject(item))
      return Object.entries(item).map(([name, server]) => [name, isJsonObject(server) ? server : null]);
    warn('This must hold names of servers, or servers by name.');
    return [];
  });
  return servers.length > 0 ? Object.fromEntries(servers) : undefined;
}

export function readChoice<Choice extends string>(value: unknown, choices: Choice[], warn: Warn): Choice | undefined {
  const choice = choices.find((word) => word === String(value).toLowerCase());
  if (!choice && !/^(?:none|false|default)$/i.test(String(value)))
    warn(`This must be ${choices.join(' or ')}, and has no effect.`);
  return choice;
}

/** Milliseconds, unless a unit follows the number. */
export function readDuration(value: unknown, warn: Warn): number {
  const [, amount, unit = ''] = /^([\d.]+) ?(ms|s|m|h)[a-z]*$/.exec(String(value)) ?? [];
  if (Number(value) > 0 && Number(value) < 1000) {
    warn(`This is in milliseconds, where ${value} is too short to be meant, so it is taken as seconds.`);
    return Number(value) * 1000;
  }
  return Number(amount) * (UNIT_MS[unit] ?? 0) || readLimit(value, 60_000, warn);
}
