import type { AgentRecord } from './records.ts';

/** A call is not worth its input unless the reply can be this long. */
const LEAST_REPLY_TOKENS = 256;
/** Below this, it is better to wait for calls in flight to hand back what they did not use. */
const AMPLE_REPLY_TOKENS = 4096;

export type Reservation =
  { outcome: 'granted'; outputTokens: number | undefined } | { outcome: 'wait' | 'agent-exhausted' | 'run-exhausted' };

/** Sets aside a call's input and its output limit before it is sent, so that parallel calls cannot overspend. */
export function reserveTokens(agent: AgentRecord, inputTokens: number): Reservation {
  const { run, budget } = agent;
  const agentRoom = budget.maxTokens - agent.spentTokens - inputTokens;
  const runRoom = run.budget.maxTokens - run.spentTokens - run.reservedTokens - inputTokens;
  if (agentRoom === Infinity && runRoom === Infinity) return { outcome: 'granted', outputTokens: undefined };
  if (agentRoom < LEAST_REPLY_TOKENS) return { outcome: 'agent-exhausted' };
  if (runRoom < AMPLE_REPLY_TOKENS && run.reservedTokens > 0) return { outcome: 'wait' };
  if (runRoom < LEAST_REPLY_TOKENS) return { outcome: 'run-exhausted' };

  const outputTokens = Math.min(budget.replyTokens, agentRoom, runRoom);
  agent.reservedTokens = inputTokens + outputTokens;
  run.reservedTokens += agent.reservedTokens;
  return { outcome: 'granted', outputTokens };
}

/** Swaps the agent's reservation for what its call really used. */
export function spendTokens(agent: AgentRecord, tokens: number): void {
  agent.run.reservedTokens -= agent.reservedTokens;
  agent.reservedTokens = 0;
  agent.run.spentTokens += tokens;
  agent.spentTokens += tokens;
}
