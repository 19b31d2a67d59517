import { wrap } from '../cli/cells.ts';
import { type ApprovalAnswer, type ApprovalRequest, oneLine } from '../index.ts';
import { detailsOf } from './call-details.ts';
import { moreBelow } from './dialogs.ts';
import type { Display } from './display.ts';
import type { Key } from './keyboard.ts';
import { Scroll, Selection } from './lists.ts';
import { nameOfAsker, type Question } from './questions.ts';
import type { Close, Frame, Size } from './screen.ts';
import { bold, tint } from './style.ts';

const ANSWERS = ['once', 'run', false] as const;

/** Whether a call may be made. */
export class ApprovalQuestion implements Question {
  readonly #selection = new Selection();
  readonly #scroll = new Scroll();
  #drawn: { columns: number; rows: string[] } | undefined;

  constructor(
    readonly display: Display,
    readonly request: ApprovalRequest,
    readonly close: Close<ApprovalAnswer>,
  ) {}

  draw({ columns, rows }: Size): Frame {
    const { tool, reason, rule } = this.request;
    const who = bold(oneLine(`${nameOfAsker(this.request)} wants to use ${tool}`));
    const head = wrap(`${who}, and ${oneLine(reason)}`, columns);
    const labels = ['Yes', `Yes, for this whole conversation: ${oneLine(this.display.redact(rule))}`, 'No'];
    const details = this.#scroll.draw(this.#detailRows(columns), rows - head.length - labels.length - 2);
    const choices = this.#selection.draw(labels, labels.length, (label) => label);
    return {
      panel: [...head, '', ...details, moreBelow(this.#scroll), ...choices],
      hints: '↑↓ move · Enter choose · Esc no · Ctrl-C interrupt',
    };
  }

  press(key: Key): boolean {
    const [selection, scroll] = [this.#selection, this.#scroll];
    if (key.name.startsWith('page')) return scroll.press(key);
    if (key.name !== 'enter' && key.name !== 'escape') return selection.press(key, ANSWERS.length);
    const given = key.name === 'enter' && (ANSWERS[selection.index] ?? false);
    // The end of a command can undo what its start seems to say.
    if (given && this.request.tool === 'Bash' && scroll.rowsBelow > 0) return scroll.press({ name: 'pagedown' });
    this.close(given);
    return true;
  }

  #detailRows(columns: number): string[] {
    if (this.#drawn?.columns === columns) return this.#drawn.rows;
    const rows = detailsOf(this.request).flatMap(({ lead, text, colour }) =>
      wrap(this.display.safe(text), columns, lead, '  ').map((row) => (colour ? tint(colour, row) : row)),
    );
    this.#drawn = { columns, rows };
    return rows;
  }
}
