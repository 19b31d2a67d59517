/** Something that a model picks by name. */
export interface Choice {
  name: string;
  description: string;
}

const LONGEST_DESCRIPTION = 300;
/** Less of a description than this tells a model nothing. */
const SHORTEST_DESCRIPTION = 40;
const MAX_MATCHES = 12;

/** Lists choices in about `room` characters: descriptions get shorter as the list gets longer, and then go. */
export function listChoices(choices: Choice[], room: number): { text: string; isComplete: boolean } {
  const forNames = choices.reduce((sum, { name }) => sum + name.length + 5, 0);
  const each = Math.min(LONGEST_DESCRIPTION, Math.floor((room - forNames) / choices.length));
  if (each >= SHORTEST_DESCRIPTION)
    return { text: choices.map((choice) => lineFor(choice, each)).join('\n'), isComplete: true };
  let left = room;
  const names = choices
    .map(({ name }) => name)
    .filter((name) => {
      left -= name.length + 2;
      return left >= 0;
    });
  const rest = choices.length - names.length;
  return { text: `${names.join(', ')}${rest > 0 ? `, and ${rest} more` : ''}`, isComplete: false };
}

/** The choices that share most words with the query, with their descriptions. */
export function searchChoices(choices: Choice[], query: string): string {
  const words = query.toLowerCase().match(/[\p{L}\p{N}]{2,}/gu) ?? [];
  const scoreOf = ({ name, description }: Choice): number =>
    words.reduce(
      (sum, word) =>
        sum + 2 * Number(name.toLowerCase().includes(word)) + Number(description.toLowerCase().includes(word)),
      0,
    );
  const ranked = choices.map((choice) => ({ choice, score: scoreOf(choice) })).sort((a, b) => b.score - a.score);
  return ranked
    .slice(0, MAX_MATCHES)
    .map(({ choice }) => lineFor(choice, LONGEST_DESCRIPTION))
    .join('\n');
}

function lineFor({ name, description }: Choice, most: number): string {
  const text = description
    .replace(/(?:Examples?:\s*)?<example>[\s\S]*/i, '')
    .replace(/\s+/g, ' ')
    .trim();
  const shown = text.length > most ? `${text.slice(0, most - 1).toWellFormed()}…` : text;
  return shown ? `- ${name}: ${shown}` : `- ${name}`;
}
