/** How an agent ended. `error` is one sentence for a person or a parent agent. */
export type Ending =
  | { status: 'completed' }
  | { status: 'exhausted'; reason: Limit }
  | { status: 'cancelled'; reason: 'requested' | 'parent' }
  | ({ status: 'failed' } & Failure);

export type Limit = 'turns' | 'time' | 'tokens';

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
  | 'setup'
  | 'remote'
  | 'memory'
  | 'unresponsive'
  | 'crash';

const LIMITS: Record<Limit, string> = { turns: 'turn', time: 'time', tokens: 'token' };

/** Completes the sentence "The agent …". */
export function describeEnding(ending: Ending): string {
  switch (ending.status) {
    case 'completed':
      return 'completed';
    case 'exhausted':
      return `was exhausted: it reached a ${LIMITS[ending.reason]} limit`;
    case 'cancelled':
      return ending.reason === 'parent' ? 'was cancelled with its parent' : 'was cancelled';
    case 'failed':
      return `failed (${ending.reason}): ${ending.error}`;
  }
}
