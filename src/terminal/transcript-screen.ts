import { wrap } from '../cli/cells.ts';
import { describePassage, type Passage, plural, type Run } from '../index.ts';
import { dotted } from '../presentation/phrases.ts';
import { describeCall } from './activity.ts';
import { ask } from './dialogs.ts';
import type { Display } from './display.ts';
import type { Key } from './keyboard.ts';
import { Scroll } from './lists.ts';
import { markdownRows } from './markdown.ts';
import type { Close, Frame, Screen, Size } from './screen.ts';
import type { Session } from './session.ts';
import { bold, dim, tint } from './style.ts';
import { drawAgent } from './tree-rows.ts';

const BRIEF_LINES = 4;
const BRIEF_CHARACTERS = 400;
const DELIVERIES = {
  sent: 'Sent.',
  full: 'Not sent: it has too many unread messages.',
  ended: 'Not sent: its work is over. To go on with it, write to the main agent.',
};

export interface Member {
  run: Run;
  id: string;
}

/** One agent's history, which grows as it works. */
export class TranscriptScreen implements Screen {
  readonly #scroll = new Scroll(true);
  #isFull = false;
  #note = '';
  #drawn = { form: '', revision: -1, passages: [] as string[][] };

  constructor(
    readonly session: Session,
    readonly member: Member,
    readonly close: Close<void>,
  ) {}

  draw({ columns, rows }: Size): Frame {
    const { run, id } = this.member;
    const activity = this.session.activityOf(run, id);
    const agent = run.snapshot().agents[id];
    const reply = activity.reply
      ? ['', ...markdownRows(activity.reply.slice(-columns * rows).toWellFormed(), columns)]
      : [];
    const above = [...this.session.questions.reminder, ...(this.#note ? [this.#note] : [])];
    const body = this.#scroll.draw([...this.#history(activity.revision, columns), ...reply], rows - above.length - 1);
    const { rowsBelow } = this.#scroll;
    return {
      above,
      panel: [agent ? bold(drawAgent(agent, activity, columns)) : '', ...body],
      hints: dotted([
        `↑↓ scroll · m message · x stop · f ${this.#isFull ? 'brief' : 'full'} · Esc back`,
        rowsBelow > 0 && `${rowsBelow} below`,
      ]),
    };
  }

  press(key: Key): void {
    this.#note = '';
    if (key.name === 'escape') this.close();
    else if (key.text === 'f') this.#isFull = !this.#isFull;
    else if (!this.#scroll.press(key)) steer(this.session, this.member, key, (note) => (this.#note = note));
  }

  /** A transcript only grows, so each passage is wrapped once. */
  #history(revision: number, columns: number): string[] {
    const form = `${columns} ${this.#isFull}`;
    if (this.#drawn.form !== form) this.#drawn = { form, revision: -1, passages: [] };
    const { passages } = this.#drawn;
    if (this.#drawn.revision !== revision) {
      for (const passage of this.member.run.transcript(this.member.id).slice(passages.length))
        passages.push(drawPassage(passage, this.session.display, this.#isFull));
    }
    this.#drawn.revision = revision;
    return passages.flat();
  }
}

/** The keys that act on one agent. */
export function steer({ display }: Session, { run, id }: Member, { text }: Key, onNote: (note: string) => void): void {
  if (text === 'x') {
    const isLive = run.snapshot().agents[id]?.endedAt === null;
    if (isLive) run.cancel(id);
    onNote(isLive ? `Told ${id} to stop.` : `${id} has already ended.`);
  }
  if (text !== 'm') return;
  void display.attempt(async () => {
    const message = await ask(display, { title: `Message to ${id}` });
    if (message) onNote(DELIVERIES[await run.send(message, id)]);
    display.refresh(true);
  });
}

export function drawPassage(passage: Passage, display: Display, isFull: boolean): string[] {
  const { columns } = display.size;
  const text = display.safe(describePassage(passage).text);
  const shown = isFull ? text : briefly(text);
  switch (passage.type) {
    case 'text':
      return ['', ...markdownRows(text, columns), ''];
    case 'task':
    case 'note':
      return ['', ...wrap(passage.type === 'task' ? text : shown, columns, tint('cyan', '> '), '  ')];
    case 'call': {
      const call = wrap(describeCall(passage.tool, passage.input, display.redact), columns, '● ', '  ');
      return isFull ? [...call, ...wrap(text, columns, '  ').map(dim)] : call;
    }
    case 'result':
      return wrap(shown, columns, '  └ ', '    ').map((row) => (passage.isError ? tint('red', row) : dim(row)));
    case 'reasoning':
    case 'summary':
      return wrap(`(${passage.type}) ${shown}`, columns, '  ').map(dim);
  }
}

function briefly(text: string): string {
  const start = text.slice(0, BRIEF_CHARACTERS).toWellFormed().split('\n').slice(0, BRIEF_LINES).join('\n');
  return start.length < text.length ? `${start}\n… ${plural(text.length - start.length, 'more character')}` : text;
}
