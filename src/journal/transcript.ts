import { callsOf, type JsonObject, type ToolCall, textOf } from '../../machines/conversation.ts';
import type { Dossier } from './dossier.ts';
import type { Entry } from './entries.ts';

/**
 * One piece of an agent's history. A `note` is a message, a background report or advice from the engine.
 * One that opens a later turn of a conversation `isFromUser`.
 */
export type Passage =
  | { type: 'task' | 'reasoning' | 'text' | 'note' | 'summary'; text: string; isFromUser?: true }
  | { type: 'call'; callId: string; tool: string; input: JsonObject }
  | { type: 'result'; callId: string; tool: string; text: string; isError: boolean };

/** From an agent's own entries: all that it saw and said, whatever has since been compacted away. */
export function transcriptOf({ brief, facts }: Dossier, entries: Entry[]): Passage[] {
  let calls: ToolCall[] = [];
  const turns = new Set(
    entries.flatMap((entry, index) =>
      entry.type === 'message' && !facts.parentId && entries[index + 1]?.type === 'continued' ? entry.text : [],
    ),
  );
  const passages = entries.flatMap((entry): Passage[] => {
    if (entry.type === 'exchange')
      return entry.notes.map((text) => ({ type: 'note', text, ...(turns.has(text) && { isFromUser: true }) }));
    if (entry.type === 'compacted') return [{ type: 'summary', text: entry.summary }];
    if (entry.type === 'spent') return [{ type: 'text', text: entry.text ?? '' }];
    if (entry.type === 'result') {
      const { call, tool, text, isError } = entry;
      return [{ type: 'result', callId: calls[call]?.id ?? '', tool, text, isError }];
    }
    if (entry.type !== 'reply') return [];
    const { parts } = entry.reply;
    calls = callsOf(parts);
    return [
      { type: 'reasoning', text: textOf(parts, 'reasoning') },
      { type: 'text', text: textOf(parts) },
      ...calls.map(({ id, name, input }): Passage => ({ type: 'call', callId: id, tool: name, input })),
    ];
  });
  return [{ type: 'task', text: brief }, ...passages.filter((passage) => passage.type === 'call' || passage.text)];
}

export function describePassage(passage: Passage): { heading: string; text: string } {
  if (passage.type === 'call') return { heading: `call ${passage.tool}`, text: JSON.stringify(passage.input) };
  const heading =
    passage.type === 'result' ? `${passage.isError ? 'error' : 'result'} of ${passage.tool}` : passage.type;
  return { heading, text: passage.text.trimEnd() };
}
