import { promptTokens, type Tokens } from './usage.ts';

/** In US dollars for a million tokens. */
export interface Rates {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export interface Price extends Rates {
  /** The rates for a whole call whose input is over so many tokens. The last that applies counts. */
  tiers?: (Rates & { aboveTokens: number })[];
}

export const FREE: Price = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/** Of one call. */
export function costOf(tokens: Tokens, price: Price): number {
  const { input, output, cacheRead, cacheWrite } = ratesAt(price, promptTokens(tokens));
  const cached = tokens.cacheReadTokens * cacheRead + tokens.cacheWriteTokens * cacheWrite;
  return (tokens.inputTokens * input + cached + tokens.outputTokens * output) / 1e6;
}

/** What one token of a call can cost, since nobody knows beforehand how much of its input the cache will take or hold. */
export function dearestPerToken(price: Price, inputTokens: number): Pick<Rates, 'input' | 'output'> {
  const { input, output, cacheWrite } = ratesAt(price, inputTokens);
  return { input: Math.max(input, cacheWrite) / 1e6, output: output / 1e6 };
}

function ratesAt(price: Price, inputTokens: number): Rates {
  return price.tiers?.findLast(({ aboveTokens }) => inputTokens > aboveTokens) ?? price;
}
