import type { Ending } from '../ending.ts';
import { depthFirst } from '../policies/depth-first.ts';
import type { AgentView, Policy, RunView } from '../policies/policy.ts';
import { messageOf } from '../text.ts';

/** Asks a policy. A throw in the middle of a step would strand every run, so at its first fault `depth-first` takes over. */
export class Ranker {
  #policy: Policy;
  readonly #onFault: (message: string) => void;

  constructor(policy: Policy, onFault: (message: string) => void) {
    this.#policy = policy;
    this.#onFault = onFault;
  }

  rankRun(run: RunView): number[] {
    return this.#ask('rankRun', (policy) => checked(policy.rankRun ? policy.rankRun(run) : 0));
  }

  rankAgent(agent: AgentView): number[] {
    return this.#ask('rankAgent', (policy) =>
      checked(policy.rankAgent ? policy.rankAgent(agent) : depthFirst.rankAgent(agent)),
    );
  }

  onPicked(agent: AgentView): void {
    this.#ask('onPicked', (policy) => atOnce(policy.onPicked?.(agent)));
  }

  onEnded(agent: AgentView, { status }: Ending): void {
    this.#ask('onEnded', (policy) => atOnce(policy.onEnded?.(agent, status)));
  }

  #ask<Answer>(method: keyof Policy, question: (policy: Policy) => Answer): Answer {
    try {
      return question(this.#policy);
    } catch (error) {
      const { name } = this.#policy;
      this.#policy = depthFirst;
      this.#onFault(`The policy "${name}" failed in ${method}: ${messageOf(error).replace(/\.$/, '')}.`);
      return question(depthFirst);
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
