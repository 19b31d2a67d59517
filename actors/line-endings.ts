// Models see and write only "\n". These carry their changes over to a file's own line endings.

export function toLineFeeds(text: string): string {
  return text.replaceAll('\r\n', '\n');
}

/** Gives `text` the ending of the line of `file` at `position`, or of the line before when that has none. */
export function withEndingsOf(file: string, position: number, text: string): string {
  const next = file.indexOf('\n', position);
  const lineEnd = next === -1 ? file.lastIndexOf('\n') : next;
  return file[lineEnd - 1] === '\r' ? toLineFeeds(text).replaceAll('\n', '\r\n') : toLineFeeds(text);
}

/** Replaces each occurrence, whatever its line endings, and leaves every other byte as it is. */
export function replaceText(file: string, oldText: string, newText: string): { content: string; count: number } {
  const wanted = toLineFeeds(oldText);
  const between = toLineFeeds(file).split(wanted);
  let content = '';
  let position = 0;
  for (const kept of between.slice(0, -1)) {
    const start = advance(file, position, kept.length);
    content += file.slice(position, start) + (newText.includes('\n') ? withEndingsOf(file, start, newText) : newText);
    position = advance(file, start, wanted.length);
  }
  return { content: content + file.slice(position), count: between.length - 1 };
}

/** Moves on by `characters`, counting "\r\n" as one. */
function advance(file: string, from: number, characters: number): number {
  let position = from;
  for (let left = characters; left > 0; left--) position += file.startsWith('\r\n', position) ? 2 : 1;
  return position;
}
