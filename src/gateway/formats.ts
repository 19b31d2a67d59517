import { ANTHROPIC_REPLY_TOKENS, anthropicWire } from './anthropic.ts';
import { CHAT_REPLY_TOKENS, createChatWire } from './chat.ts';
import { createGeminiWire } from './gemini.ts';
import type { Provider } from './providers.ts';
import { createResponsesWire } from './responses.ts';
import type { Wire } from './wire.ts';

/** The output limit under a token budget. Reasoning counts toward it, and every current model allows this much. */
const REASONED_REPLY_TOKENS = 32_000;

/** How to speak to one of a provider's models. */
export function formatOf(provider: Provider, id: string): { wire: Wire; replyTokens: number } {
  switch (provider.wire) {
    case 'anthropic':
      return { wire: anthropicWire, replyTokens: ANTHROPIC_REPLY_TOKENS };
    case 'chat':
      return { wire: createChatWire(provider.blankReasoning), replyTokens: CHAT_REPLY_TOKENS };
    case 'responses':
      return { wire: createResponsesWire(id), replyTokens: REASONED_REPLY_TOKENS };
    case 'gemini':
      return { wire: createGeminiWire(id), replyTokens: REASONED_REPLY_TOKENS };
  }
}
