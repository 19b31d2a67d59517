import type { StopReason } from '@agentclientprotocol/sdk';
import type { Ending, Limit } from '../../index.ts';

const AT_LIMIT: Record<Limit, StopReason | undefined> = {
  turns: 'max_turn_requests',
  tokens: 'max_tokens',
  cost: 'max_tokens',
  time: undefined,
};

/** Undefined when the protocol has no word for it. It is then reported as an error, and never as the end of a turn. */
export function stopReasonOf(ending: Ending): StopReason | undefined {
  switch (ending.status) {
    case 'completed':
      return 'end_turn';
    case 'cancelled':
      return 'cancelled';
    case 'exhausted':
      return AT_LIMIT[ending.reason];
    case 'failed':
      return ending.reason === 'refusal' ? 'refusal' : undefined;
  }
}

export const INTERNAL_ERROR = -32603;
