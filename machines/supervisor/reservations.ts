import { dearestPerToken, FREE } from '../prices.ts';
import type { AgentRecord, RunRecord } from './records.ts';
import type { Call, Cap, Spending } from './signals.ts';

/** A call is not worth its input unless the reply can be this long. */
const LEAST_REPLY_TOKENS = 256;

export type Reservation =
  /** `loweredBy` is the cap that keeps the reply shorter than it could be. */
  | { outcome: 'granted'; outputTokens: number | undefined; loweredBy?: Cap }
  | { outcome: 'run-exhausted'; cap: Cap }
  | { outcome: 'wait' | 'agent-exhausted' };

/**
 * Sets aside a call's input and its output limit before it is sent. Beside other calls it must fit at its densest, so
 * only a call that is granted alone can pass a cap.
 */
export function reserve(agent: AgentRecord, { inputTokens, mostTokens = 0, price = FREE }: Call): Reservation {
  const { run, budget } = agent;
  const agentRoom = budget.maxTokens - agent.spentTokens - inputTokens;
  if (agentRoom === Infinity && !run.isCapped) return { outcome: 'granted', outputTokens: undefined };
  if (agentRoom < LEAST_REPLY_TOKENS) return { outcome: 'agent-exhausted' };

  const mostInput = Math.max(inputTokens, mostTokens);
  const rates = dearestPerToken(price, mostInput);
  const isAlone = run.callsInFlight === 0;
  const input = isAlone ? inputTokens : mostInput;
  const [tokenRoom, moneyLeft] = [roomIn(run, 'tokens') - input, roomIn(run, 'cost') - input * rates.input];
  const costRoom = rates.output > 0 ? Math.floor(moneyLeft / rates.output) : moneyLeft < 0 ? 0 : Infinity;
  const [cap, runRoom]: [Cap, number] = costRoom < tokenRoom ? ['cost', costRoom] : ['tokens', tokenRoom];
  const wanted = Math.min(budget.replyTokens, agentRoom);
  // Calls in flight hand back what they do not use, so no reply is cut short for their sake.
  if (!isAlone && runRoom < wanted) return { outcome: 'wait' };
  if (runRoom < Math.min(wanted, LEAST_REPLY_TOKENS)) return { outcome: 'run-exhausted', cap };

  const outputTokens = Math.min(wanted, runRoom);
  agent.reserved = { tokens: mostInput + outputTokens, cost: mostInput * rates.input + outputTokens * rates.output };
  add(run.reserved, agent.reserved, 1);
  run.callsInFlight++;
  return { outcome: 'granted', outputTokens, ...(runRoom < wanted && { loweredBy: cap }) };
}

/** Swaps the agent's reservation for what its call really used. */
export function spend(agent: AgentRecord, used: Spending): void {
  const { run, reserved } = agent;
  if (reserved) add(run.reserved, reserved, -1);
  if (reserved) run.callsInFlight--;
  agent.reserved = undefined;
  add(run.spent, used, 1);
  agent.spentTokens += used.tokens;
}

function roomIn({ caps, spent, reserved }: RunRecord, cap: Cap): number {
  return caps[cap] - spent[cap] - reserved[cap];
}

function add(sum: Spending, { tokens, cost }: Spending, sign: 1 | -1): void {
  sum.tokens += sign * tokens;
  sum.cost += sign * cost;
}
