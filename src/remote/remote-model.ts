import { messageOf } from '../../machines/text.ts';
import { estimateTokens, NO_TOKENS } from '../../machines/usage.ts';
import type { Gateway } from '../gateway/gateway.ts';
import type { CallObserver, CallOutcome, Model, ModelCall } from '../gateway/model.ts';
import { bounded } from '../services/bounded-fetch.ts';
import type { Remote } from './a2a.ts';

/** Without a token limit, about as much as a model's reply may hold. */
const MAX_ANSWER_TOKENS = 1_000_000;

/**
 * A remote agent is an ordinary actor with no tools, whose "model" is the whole exchange with the A2A server. So it
 * streams, ends and obeys budgets as any other does. The protocol reports no usage, so its text is what is counted.
 */
export function remoteModel(name: string, remote: Remote, gateway: Gateway): Model {
  return {
    name: `a2a/${name}`,
    simulated: false,
    replyTokens: 32_000,
    open: () => ({ call: (call, observer) => exchange(remote, gateway, call, observer) }),
  };
}

async function exchange(
  remote: Remote,
  gateway: Gateway,
  call: ModelCall,
  observer: CallObserver,
): Promise<CallOutcome> {
  const { messages, outputTokens = MAX_ANSWER_TOKENS } = call;
  const task = messages.map((message) => (message.role === 'user' ? message.text : '')).join('\n');
  const cutOff = new AbortController();
  const idle = setTimeout(() => cutOff.abort('stalled'), gateway.idleTimeoutMs);
  let streamed = '';
  const onText = (text: string): void => {
    idle.refresh();
    streamed += text;
    observer.onText(text);
    if (estimateTokens(streamed.length) > outputTokens) cutOff.abort('too long');
  };
  const tokensFor = (text: string): typeof NO_TOKENS => ({
    ...NO_TOKENS,
    inputTokens: estimateTokens(task.length),
    outputTokens: estimateTokens(text.length),
  });
  const replied = (text: string, stop: 'finished' | 'output-limit'): CallOutcome => {
    const tokens = tokensFor(text);
    return { type: 'replied', tokens, reply: { parts: [{ type: 'text', text: text.toWellFormed() }], stop, tokens } };
  };
  try {
    const { askRemote } = await import('./a2a.ts');
    const signal = AbortSignal.any([call.signal, cutOff.signal]);
    const answer = await askRemote(remote, task, {
      env: gateway.keylessEnv,
      fetch: bounded(gateway.connections.fetch),
      signal,
      onSending: () => observer.onSideEffect?.(),
      onText,
    });
    if (cutOff.signal.reason === 'too long') return replied(answer, 'output-limit');
    return replied(answer.trim() ? answer : '(It completed, and sent no text.)', 'finished');
  } catch (error) {
    const tokens = tokensFor(streamed);
    if (call.signal.aborted) return { type: 'aborted', tokens };
    if (cutOff.signal.reason === 'too long') return replied(streamed, 'output-limit');
    const cause = cutOff.signal.aborted ? 'it went silent' : messageOf(error).replace(/\s+/g, ' ').slice(0, 500);
    return {
      type: 'failed',
      tokens,
      failure: { reason: cutOff.signal.aborted ? 'stalled' : 'remote', error: `The remote agent failed: ${cause}` },
    };
  } finally {
    clearTimeout(idle);
  }
}
