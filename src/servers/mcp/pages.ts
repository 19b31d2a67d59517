import { randomUUID } from 'node:crypto';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { clip, TroupeError } from '../../index.ts';
import type { Answer } from './answers.ts';

const PAGE_CHARACTERS = 30_000;
const NOTE_CHARACTERS = 500;
const MAX_KEPT_TEXTS = 20;

/** Makes results that fit a caller's context, and keeps the rest of long texts for it to ask for. */
export class Pages {
  readonly #redact: (text: string) => string;
  /** By id, oldest first. */
  readonly #texts = new Map<string, string>();

  constructor(redact: (text: string) => string) {
    this.#redact = redact;
  }

  first({ text, isError, notes, facts, details }: Answer): CallToolResult {
    const id = randomUUID().slice(0, 8);
    // A key that is cut in two can no longer be recognised.
    const whole = this.#redact(text);
    if (whole.length > PAGE_CHARACTERS) this.#keep(id, whole);
    const short = notes.map((note) => clip(this.#redact(note), NOTE_CHARACTERS));
    const page = resultOf(id, whole, 0, short);
    return { ...page, isError, structuredContent: { ...facts, ...fitting(details), ...page.structuredContent } };
  }

  next(cursor: string): CallToolResult {
    const [, id = '', offset] = /^(\w+):(\d+)$/.exec(cursor) ?? [];
    const text = this.#texts.get(id);
    if (text !== undefined && Number(offset) < text.length) return resultOf(id, text, Number(offset), []);
    const fix = `The last ${MAX_KEPT_TEXTS} long results are kept, and "troupe show" prints any run's.`;
    throw new TroupeError('INVALID_TASK', `That cursor is unknown. ${fix}`);
  }

  #keep(id: string, text: string): void {
    this.#texts.set(id, text);
    for (const old of [...this.#texts.keys()].slice(0, -MAX_KEPT_TEXTS)) this.#texts.delete(old);
  }
}

function resultOf(id: string, whole: string, offset: number, given: string[]): CallToolResult {
  const limit = offset + PAGE_CHARACTERS;
  const end = (whole.codePointAt(limit - 1) ?? 0) > 0xffff ? limit - 1 : limit;
  const text = whole.slice(offset, end);
  const cursor = end < whole.length ? `${id}:${end}` : undefined;
  const rest = `${whole.length - end} more characters follow. For them, call "more" with the cursor "${cursor}".`;
  const notes = cursor ? [...given, rest] : given;
  return {
    content: [text, notes.join('\n')].filter(Boolean).map((each) => ({ type: 'text', text: each })),
    // Some clients show a model only this, and others only the content.
    structuredContent: { text, notes, cursor },
  };
}

/** Each field whole or not at all, in their order. `omitted` names those that were too large. */
function fitting(details: Answer['details']): Answer['details'] {
  const [kept, omitted]: [Answer['details'], string[]] = [{}, []];
  let room = PAGE_CHARACTERS;
  for (const [field, value] of Object.entries(details)) {
    const size = JSON.stringify(value)?.length ?? 0;
    if (size > room) omitted.push(field);
    else [kept[field], room] = [value, room - size];
  }
  return omitted.length > 0 ? { ...kept, omitted } : kept;
}
