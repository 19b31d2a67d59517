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

/** For text that no server has counted. Code runs to fewer characters a token than prose does. */
export function estimateTokens(characters: number): number {
  return Math.ceil(characters / 3.5);
}
