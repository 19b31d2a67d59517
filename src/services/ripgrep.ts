import { availableParallelism } from 'node:os';
import { rgPath } from '@vscode/ripgrep';
import pLimit from 'p-limit';
import type { ProcessResult } from '../../machines/protocol.ts';
import type { ProcessOptions } from './child-processes.ts';
import { runProcess } from './processes.ts';

const TIMEOUT_MS = 60_000;
/** One search uses every core. Hundreds at once would starve the host, hold all their output, and time out together. */
const inTurn = pLimit(Math.max(8, availableParallelism()));

export function runRipgrep(args: string[], place: Omit<ProcessOptions, 'timeoutMs'>): Promise<ProcessResult> {
  return inTurn(() => runProcess([rgPath, '--no-config', ...args], { ...place, timeoutMs: TIMEOUT_MS }));
}
