import type { Input } from '../../machines/supervisor/signals.ts';
import type { Gateway } from '../gateway/gateway.ts';
import type { Sandbox } from '../services/sandbox.ts';
import type { Sweeper } from '../services/sweeper.ts';
import type { Worktrees } from '../services/worktrees.ts';
import type { CastingSources } from './casting.ts';
import type { Assignment } from './delegation.ts';
import type { Threads } from './threads.ts';

/** What all agents of an engine share. */
export interface Stage extends CastingSources {
  maxConcurrent: number;
  gateway: Gateway;
  threads: Threads;
  sandbox: Sandbox;
  sweeper: Sweeper;
  worktrees: Worktrees;
  tell(input: Input<Assignment>): void;
}
