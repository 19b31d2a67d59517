const MAX_CHARACTERS = 2000;
/** Each group inside another takes room on the stack. */
const MAX_GROUPS = 100;
/** Pieces of a regular expression that picomatch lets through, and that cannot be matched in one pass. */
const LOOKS_BACK = /\(\?<[=!]|(?<!\\)\\(?:[1-9]|k<)/;

/** Why a glob is refused. */
export function faultInGlob(glob: string): string | undefined {
  if (glob.length > MAX_CHARACTERS) return `The glob is over the limit of ${MAX_CHARACTERS} characters.`;
  if (glob.split(/[({]/).length - 1 > MAX_GROUPS) return `The glob has over ${MAX_GROUPS} groups. Use a simpler one.`;
  const piece = LOOKS_BACK.exec(glob)?.[0];
  return piece && `The glob holds "${piece}", which belongs in a regular expression. Folders are separated by "/".`;
}
