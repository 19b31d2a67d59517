export interface Tokens {
  /** Excludes cached tokens. */
  inputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  /** Includes reasoning. */
  outputTokens: number;
}

export const NO_TOKENS: Readonly<Tokens> = { inputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, outputTokens: 0 };

export function addTokens(a: Tokens, b: Tokens): Tokens {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    cacheReadTokens: a.cacheReadTokens + b.cacheReadTokens,
    cacheWriteTokens: a.cacheWriteTokens + b.cacheWriteTokens,
    outputTokens: a.outputTokens + b.outputTokens,
  };
}

export function promptTokens(tokens: Tokens): number {
  return tokens.inputTokens + tokens.cacheReadTokens + tokens.cacheWriteTokens;
}

export function totalTokens(tokens: Tokens): number {
  return promptTokens(tokens) + tokens.outputTokens;
}

/** Tokens to a character. Code runs to more of them than prose does. */
export const USUAL_DENSITY = 1 / 3.5;

/** For text that no server has counted. */
export function estimateTokens(characters: number): number {
  return Math.ceil(characters * USUAL_DENSITY);
}
