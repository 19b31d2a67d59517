import type { Clock } from '../calls/clock.ts';
import type { Effect, Input, Job } from './signals.ts';
import type { Supervisor } from './supervisor.ts';

/** Returns the way to tell the supervisor something. An input that an effect causes waits for the effects before it. */
export function drive<J extends Job>(
  supervisor: Supervisor<J>,
  clock: Clock,
  perform: (effect: Effect<J>) => void,
): (input: Input<J>) => void {
  let inputs: Input<J>[] | undefined;
  return (input) => {
    if (inputs?.push(input)) return;
    inputs = [input];
    try {
      for (const next of inputs) for (const effect of supervisor.step(next, clock.now())) perform(effect);
    } finally {
      inputs = undefined;
    }
  };
}
