import { type Message, type Part, textOf } from '../../machines/conversation.ts';
import { FREE } from '../../machines/prices.ts';
import { estimateTokens, NO_TOKENS } from '../../machines/usage.ts';
import type { CallOutcome, Conversation, Model } from './model.ts';
import { nextMove } from './sim-rules.ts';

/** An offline stand-in for a model. It drives the real tools by the rules in `sim-rules.ts`. */
export const simModel: Model = {
  name: 'sim',
  simulated: true,
  replyTokens: 4096,
  price: FREE,
  open(preamble): Conversation {
    const history: Message[] = [];
    let characters = JSON.stringify(preamble).length;
    return {
      async call({ messages, toolsOff }, { onText }): Promise<CallOutcome> {
        history.push(...messages);
        characters += JSON.stringify(messages).length;
        const move = nextMove(history, toolsOff ? [] : preamble.tools, preamble.system);
        const parts: Part[] =
          typeof move === 'string'
            ? [{ type: 'text', text: `[simulated] ${move}` }]
            : move.map((call, position) => ({ type: 'call', id: `sim_${history.length}_${position}`, ...call }));
        const tokens = {
          ...NO_TOKENS,
          inputTokens: estimateTokens(characters),
          outputTokens: estimateTokens(JSON.stringify(parts).length),
        };
        onText(textOf(parts));
        return { type: 'replied', reply: { parts, stop: 'finished', tokens }, tokens };
      },
    };
  },
};
