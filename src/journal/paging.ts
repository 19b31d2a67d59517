const LINE_FEED = 10;
/** A longer line is read as several, or no page could reach its middle. */
const MAX_LINE_BYTES = 400;
const NOTE_CHARACTERS = 80;

/** Numbered lines, as `Read` gives them, in at most `room` characters. It decodes only the page. */
export function pageOf(output: Buffer, offset: number, limit: number, room: number): string {
  const first = Math.max(1, Math.floor(offset));
  let [text, next, lines] = ['', first, 0];
  for (let start = 0, lineEnd = -1; start < output.length; ) {
    if (lineEnd < start) lineEnd = output.indexOf(LINE_FEED, start);
    if (lineEnd === -1) lineEnd = output.length;
    const end = lineEnd - start > MAX_LINE_BYTES ? characterStart(output, start + MAX_LINE_BYTES) : lineEnd;
    const fits = !text || text.length + end - start + NOTE_CHARACTERS <= room;
    if (++lines === next && next < first + limit && fits) text += `${next++}\t${output.toString('utf8', start, end)}\n`;
    start = end === lineEnd ? end + 1 : end;
  }
  if (!text) throw new Error(`The file has only ${lines} lines. Use a lower offset.`);
  return next > lines ? text : `${text}[Lines ${first}-${next - 1} of ${lines}. Read on with offset ${next}.]`;
}

function characterStart(bytes: Buffer, position: number): number {
  return ((bytes[position] ?? 0) & 0xc0) === 0x80 ? characterStart(bytes, position - 1) : position;
}
