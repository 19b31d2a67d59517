/** The most characters of one result that go into a context, however large its window. */
export const MAX_RESULT_CHARACTERS = 150_000;

/** A text that was saved to a file. `start` and `end` may overlap, or be the whole of it. */
export interface Saved {
  path: string;
  start: string;
  end: string;
  characters: number;
  /** Set when the file holds only this many of them. */
  keptCharacters?: number;
}

/** Mostly the beginning; and the end too, where errors and statuses are. */
export function excerpt({ path, start, end, characters, keptCharacters }: Saved, room: number): string {
  const extent = keptCharacters ? `Its first ${keptCharacters} are` : 'It is';
  const pointer = `\n[… cut, from ${characters} characters. ${extent} saved: Read ${path} …]\n`;
  const quarter = Math.max(1, Math.floor((room - pointer.length) / 4));
  // A cut can split a surrogate pair, and providers reject half of one.
  return (start.slice(0, 3 * quarter) + pointer + end.slice(-quarter)).toWellFormed();
}

/** `save` keeps a text, and returns the path by which it can be read. */
export function shortened(text: string, room: number, save: (text: string) => string): string {
  if (text.length <= room) return text;
  return excerpt({ path: save(text), start: text, end: text, characters: text.length }, room);
}
