import type { Ending } from '../ending.ts';
import { startedFirst } from '../policies/depth-first.ts';
import type { AgentView, Policy, RunView } from '../policies/policy.ts';
import { messageOf } from '../text.ts';

type Shown<View> = { show(): View };

/** Asks a policy. A throw in the middle of a step would strand every run, so at its first fault `depth-first` takes over. */
export class Ranker {
  #policy: Policy;
  readonly #onFault: (message: string) => void;

  constructor(policy: Policy, onFault: (message: string) => void) {
    this.#policy = policy;
    this.#onFault = onFault;
  }

  rankRun(run: Shown<RunView>): number[] {
    const policy = this.#policy;
    return (policy.rankRun && this.#ask('rankRun', () => checked(policy.rankRun?.(run.show())))) ?? [];
  }

  rankAgent(agent: Shown<AgentView> & { figures: Omit<AgentView, 'run'> }): number[] {
    const policy = this.#policy;
    const rank = policy.rankAgent && this.#ask('rankAgent', () => checked(policy.rankAgent?.(agent.show())));
    return rank ?? checked(startedFirst(agent.figures));
  }

  onPicked(agent: Shown<AgentView>): void {
    const policy = this.#policy;
    if (policy.onPicked) this.#ask('onPicked', () => atOnce(policy.onPicked?.(agent.show())));
  }

  onEnded(agent: Shown<AgentView>, { status }: Ending): void {
    const policy = this.#policy;
    if (policy.onEnded) this.#ask('onEnded', () => atOnce(policy.onEnded?.(agent.show(), status)));
  }

  #ask<Answer>(method: keyof Policy, question: () => Answer): Answer | undefined {
    try {
      return question();
    } catch (error) {
      const { name } = this.#policy;
      this.#policy = { name };
      this.#onFault(`The policy "${name}" failed in ${method}: ${messageOf(error).replace(/\.$/, '')}.`);
      return undefined;
    }
  }
}

/** A copy, since the policy could change its list later. */
function checked(rank: unknown): number[] {
  const numbers = Array.isArray(rank) ? [...rank] : [atOnce(rank)];
  const culprit = numbers.findIndex((each) => typeof each !== 'number' || Number.isNaN(each));
  if (culprit < 0) return numbers;
  const value = numbers[culprit];
  const given = value === undefined || Number.isNaN(value) ? String(value) : `a value of type ${typeof value}`;
  throw new Error(`it gave ${given}, where a rank is a number or a list of numbers`);
}

function atOnce(answer: unknown): unknown {
  if (!(answer instanceof Promise)) return answer;
  // A rejection that nobody handles would end the process.
  answer.catch(() => undefined);
  throw new Error('it is async, and a policy must answer at once');
}
