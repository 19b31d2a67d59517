import { wrap } from '../cli/cells.ts';
import { bold, dim, plain, tint } from './style.ts';

/** Of a line that has not ended, no more than this is drawn. */
const LONGEST_TAIL = 2000;

/** Styles Markdown a line at a time, so that each line of a streamed answer can go to the feed as soon as it ends. */
export class MarkdownStream {
  #open = '';
  #fence = '';

  /** Returns the rows of the lines that this text ends. */
  add(text: string, columns: number): string[] {
    const end = text.lastIndexOf('\n') + 1;
    const ended = end > 0 ? this.#open + text.slice(0, end) : '';
    this.#open = (end > 0 ? '' : this.#open) + text.slice(end);
    return plain(ended)
      .split('\n')
      .slice(0, -1)
      .flatMap((line) => this.#take(line, columns));
  }

  /** The line that is being written. */
  tail(columns: number): string[] {
    return this.#open ? this.#draw(plain(this.#open.slice(-LONGEST_TAIL).toWellFormed()), columns) : [];
  }

  end(columns: number): string[] {
    const rows = this.#open ? this.add('\n', columns) : [];
    this.#fence = '';
    return rows;
  }

  #take(line: string, columns: number): string[] {
    const [, fence] = /^\s*(`{3,}|~{3,}(?!~))[^`]*$/.exec(line) ?? [];
    if (!fence?.startsWith(this.#fence)) return this.#draw(line, columns);
    this.#fence = this.#fence ? '' : fence;
    return wrap(line, columns, '  ').map(dim);
  }

  #draw(line: string, columns: number): string[] {
    if (!line.trim()) return [''];
    if (this.#fence) return wrap(line, columns, '  ').map((row) => tint('cyan', row));
    if (/^#{1,6} /.test(line)) return wrap(line.replace(/^#+ /, ''), columns, '  ').map(bold);
    const [marker = ''] = /^ {0,12}(?:[-*+>]|\d{1,3}[.)]) /.exec(line) ?? [];
    const styled = line
      .slice(marker.length)
      .replace(/`([^`]+)`|(?<![\w/*])\*\*([^\s*/][^*]*)\*\*/g, (_, code?: string, strong = '') =>
        code ? tint('cyan', `\`${code}\``) : bold(strong),
      );
    return wrap(styled, columns, `  ${marker.replace(/[-*+]/, '•')}`, ' '.repeat(marker.length + 2));
  }
}

export function markdownRows(text: string, columns: number): string[] {
  return new MarkdownStream().add(`${text.trimEnd()}\n`, columns);
}
