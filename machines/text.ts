import leven from 'leven';

/** Keeps the start and the end of a long text, and says how much was left out. */
export function clip(text: string, maxCharacters: number): string {
  if (text.length <= maxCharacters) return text;
  const half = Math.floor(maxCharacters / 2);
  const gap = `\n[… ${text.length - 2 * half} characters left out …]\n`;
  // A cut can split a surrogate pair, and providers reject half of one.
  return (text.slice(0, half) + gap + text.slice(-half)).toWellFormed();
}

/** A sentence that offers the nearest known name, with a space before it; or nothing, when none is near. */
export function didYouMean(name: string, known: Iterable<string>): string {
  const guess = nearest(name, known);
  return guess ? ` Did you mean "${guess}"?` : '';
}

export function nearest(name: string, known: Iterable<string>, maxEdits = name.length < 3 ? 1 : 2): string | undefined {
  let best: { name?: string; edits: number } = { edits: maxEdits + 1 };
  for (const candidate of known) {
    const edits = leven(name.toLowerCase(), candidate.toLowerCase(), { maxDistance: best.edits });
    if (edits < best.edits) best = { name: candidate, edits };
  }
  return best.name;
}

export function messageOf(error: unknown): string {
  if (error instanceof Error) return error.message;
  if (typeof error !== 'object' || error === null) return String(error);
  return Object.entries(error)
    .map(([key, value]) => `${key}: ${String(value)}`)
    .join(', ');
}
