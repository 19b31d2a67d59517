/** Context windows in tokens, by model id. The first match counts. */
const WINDOWS: [RegExp, number][] = [
  [/claude-(?:3|haiku-4|(?:opus|sonnet)-4(?![-.][6-9](?!\d)))/, 200_000],
  [/claude-/, 1_000_000],
  [/(?:^|\/)gpt-(?:5\.[6-9]|6)/, 272_000],
  [/gemini-(?:3\.8|4)/, 1_048_576],
];

/** For a model that nobody has said anything about. Its server corrects this at the first overflow. */
export const ASSUMED_WINDOW = 1_000_000;

export function knownWindow(model: string): number | undefined {
  return WINDOWS.find(([id]) => id.test(model))?.[1];
}
