// Node's own parser, since Ink's knows no pastes and takes Backspace for Delete.
import { emitKeypressEvents, type Interface, type Key as Keypress } from 'node:readline';

export interface Key {
  /** Such as `enter`, `ctrl-c` or `alt-b`; `text` for a character; `paste`, and `long-paste` for one past the limit. */
  name: string;
  /** Empty unless it was typed or pasted. It holds no control character but line feed and tab. */
  text: string;
}

export const MAX_PASTED_CHARACTERS = 1_000_000;
/** How long an Esc waits to see whether it starts a sequence. */
const ESCAPE_MS = 40;
const RENAMED: Record<string, string> = { return: 'enter', enter: 'ctrl-j' };

export function readKeys(input: NodeJS.ReadableStream, onKey: (key: Key) => void): void {
  let pasted: string[] | undefined;
  emitKeypressEvents(input, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
  input.on('keypress', (character: string | undefined, press: Keypress) => {
    if (press.name === 'paste-start') pasted = [];
    else if (press.name === 'paste-end') {
      const characters = pasted ?? [];
      pasted = undefined;
      if (characters.length <= MAX_PASTED_CHARACTERS) onKey({ name: 'paste', text: typeable(characters.join('')) });
    } else if (!pasted) onKey(keyOf(character, press));
    else if (pasted.length <= MAX_PASTED_CHARACTERS && pasted.push(character ?? '') > MAX_PASTED_CHARACTERS)
      onKey({ name: 'long-paste', text: '' });
  });
}

function keyOf(character: string | undefined, { name = '', ctrl, meta, shift }: Keypress): Key {
  if (name === 'escape') return { name, text: '' };
  if (character && !/\p{Cc}/u.test(character)) return { name: 'text', text: typeable(character) };
  const modifier = ctrl ? 'ctrl-' : meta ? 'alt-' : shift ? 'shift-' : '';
  return { name: modifier + (RENAMED[name] ?? name), text: '' };
}

function typeable(text: string): string {
  return text.replace(/\r\n?/g, '\n').replace(/[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu, '');
}
