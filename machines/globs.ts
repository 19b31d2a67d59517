const MAX_CHARACTERS = 2000;
/** Pieces of a regular expression that picomatch lets through, and that cannot be matched in one pass. */
const LOOKS_BACK = /\(\?<[=!]|(?<!\\)\\(?:[1-9]|k<)/;

/** Why a glob is refused. */
export function faultInGlob(glob: string): string | undefined {
  if (glob.length > MAX_CHARACTERS) return `The glob is over the limit of ${MAX_CHARACTERS} characters.`;
  const piece = LOOKS_BACK.exec(glob)?.[0];
  return piece && `The glob holds "${piece}", which belongs in a regular expression. Folders are separated by "/".`;
}
