import type { Policy, RunView } from './policy.ts';

const OUTPUT_WEIGHT = 2;

/** The run that has had the fewest weighted tokens goes first: the virtual token counter (arXiv 2401.00588). */
export function fairShare(): Policy {
  const lifts = new WeakMap<RunView, number>();
  let level = 0;

  /** A run that is new, or has been idle, is lifted to the level of the others, so it cannot save up a share. */
  function counterOf(run: RunView): number {
    const tokens = run.inputTokens + OUTPUT_WEIGHT * run.outputTokens;
    const lift = Math.max(lifts.get(run) ?? 0, level - tokens);
    lifts.set(run, lift);
    return lift + tokens;
  }

  return {
    name: 'fair-share',
    rankRun: counterOf,
    onPicked({ run }): void {
      level = counterOf(run);
    },
  };
}
