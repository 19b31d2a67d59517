const MAX_CHARACTERS = 2000;
const MAX_STARS = 5;

/** Why a glob is refused. It becomes a regular expression, whose time multiplies with each star in one name. */
export function faultInGlob(glob: string): string | undefined {
  if (glob.length > MAX_CHARACTERS) return `The glob is over the limit of ${MAX_CHARACTERS} characters.`;
  const hasTooMany = glob.split(/[/,\s]/).some((name) => (name.match(/\*+/g)?.length ?? 0) > MAX_STARS);
  return hasTooMany ? `The glob has over ${MAX_STARS} stars in one name. Use a simpler one.` : undefined;
}
