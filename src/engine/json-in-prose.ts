import { parseJson } from '../json.ts';

/** A bracket at the start of a line, or after a colon or a sentence. The group holds those marks. */
const OPENING = /[[{](?<=(?:^|([:.!]))[ \t*]*(?:`+(?:json)? ?)?.)/gm;
const TOKEN = /"(?:[^"\\\n]|\\.)*"?|[[\]{}]/g;
const FENCE = /^[ \t]*```\w*[ \t]*\r?$/m;

/**
 * The distinct JSON texts that stand apart from the prose: in a code block, on lines of their own, or as its last
 * words. Never a piece of broken JSON; and prose has brackets too, so last words such as "see: [1]" must hold a key.
 */
export function jsonIn(answer: string): string[] {
  const sources = answer.split(FENCE).flatMap((block, index) => (index % 2 === 1 ? block.trim() : []));
  let end = 0;
  for (const { index: start, 1: followsProse } of answer.matchAll(OPENING)) {
    if (start < end) continue;
    end = endOfBrackets(answer, start);
    const [source, rest] = [answer.slice(start, end), answer.slice(end)];
    const standsApart = followsProse
      ? /^`*\.?$/.test(rest) && /"\s*:/.test(source)
      : /^`*\.?[ \t]*(?:$|\r?\n(?!\s*[,\]}]))/.test(rest);
    if (standsApart) sources.push(source);
  }
  return [...new Set(sources)].filter((source) => parseJson(source) !== undefined);
}

function endOfBrackets(text: string, start: number): number {
  let depth = 0;
  for (const { 0: token, index } of text.slice(start).matchAll(TOKEN)) {
    depth += Number('[{'.includes(token)) - Number(']}'.includes(token));
    if (depth === 0) return start + index + 1;
  }
  return text.length;
}
