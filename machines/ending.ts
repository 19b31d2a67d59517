/** How an agent ended. `error` is one sentence for a person or a parent agent. */
export type Ending =
  | { status: 'completed' }
  | { status: 'exhausted'; reason: Limit }
  | { status: 'cancelled'; reason: keyof typeof CANCELLED }
  | ({ status: 'failed' } & Failure);

export type Limit = 'turns' | 'time' | 'tokens' | 'cost';

export interface Failure {
  reason: FailureReason;
  error: string;
}

export type FailureReason =
  | 'auth'
  | 'unknown-model'
  | 'quota'
  | 'rate-limit'
  | 'context'
  | 'provider'
  | 'network'
  | 'stalled'
  | 'oversized'
  | 'refusal'
  | 'unusable-reply'
  | 'invalid-result'
  | 'loop'
  | 'journal'
  | 'items'
  | 'setup'
  | 'remote'
  | 'memory'
  | 'unresponsive'
  | 'crash';

const CANCELLED = {
  requested: 'was cancelled',
  parent: 'was cancelled with its parent',
  /** Its journal stops short of an ending. */
  interrupted: 'was interrupted',
};

const LIMITS: Record<Limit, string> = { turns: 'turn', time: 'time', tokens: 'token', cost: 'cost' };

/** Completes the sentence "The agent …". */
export function describeEnding(ending: Ending): string {
  switch (ending.status) {
    case 'completed':
      return 'completed';
    case 'exhausted':
      return `was exhausted: it reached a ${LIMITS[ending.reason]} limit`;
    case 'cancelled':
      return CANCELLED[ending.reason];
    case 'failed':
      return `failed (${ending.reason}): ${ending.error}`;
  }
}
