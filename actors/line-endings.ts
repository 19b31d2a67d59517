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

export function countMatches(file: string, text: string): number {
  return toLineFeeds(file).split(toLineFeeds(text)).length - 1;
}

/** Replaces each occurrence, whatever its line endings, and leaves every other byte as it is. */
export function replaceText(file: string, oldText: string, newText: string): string {
  const wanted = toLineFeeds(oldText);
  const between = toLineFeeds(file).split(wanted);
  let [replacement, lineEnd] = [newText, -1];
  let content = '';
  let position = 0;
  for (const kept of between.slice(0, -1)) {
    const start = advance(file, position, kept.length);
    // Once for each line, since one line may hold a million matches.
    if (start > lineEnd && newText.includes('\n')) {
      replacement = withEndingsOf(file, start, newText);
      const next = file.indexOf('\n', start);
      lineEnd = next === -1 ? file.length : next;
    }
    content += file.slice(position, start) + replacement;
    position = advance(file, start, wanted.length);
  }
  return content + file.slice(position);
}

/** Moves on by `characters`, counting "\r\n" as one. */
function advance(file: string, from: number, characters: number): number {
  let position = from;
  for (let left = characters; left > 0; left--) position += file.startsWith('\r\n', position) ? 2 : 1;
  return position;
}
