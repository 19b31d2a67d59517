import type { AgentEvent } from '../machines/agent.ts';
import type { Wait } from '../machines/protocol.ts';

/** Tells the chart when an agent's calls are all waiting on someone else, which is when it lends its slot. */
export class Activity {
  readonly #counts = { running: 0, waitingForApproval: 0, waitingForChildren: 0 };
  readonly #report: (event: AgentEvent) => void;
  #reported: Wait | undefined;
  #checkIsDue = false;

  constructor(report: (event: AgentEvent) => void) {
    this.#report = report;
  }

  /** Counts a call as running for as long as `work` takes, apart from its waits. */
  async run<T>(work: () => Promise<T>): Promise<T> {
    this.#counts.running++;
    try {
      return await work();
    } finally {
      this.#counts.running--;
      this.#checkSoon();
    }
  }

  async wait<T>(wait: Wait, answer: Promise<T>): Promise<T> {
    this.#counts.running--;
    this.#counts[wait]++;
    this.#checkSoon();
    try {
      return await answer;
    } finally {
      this.#counts[wait]--;
      this.#counts.running++;
    }
  }

  /** Marks the agent as at work again. */
  resume(): void {
    if (this.#reported) this.#report({ type: 'calls-resumed' });
    this.#reported = undefined;
  }

  // Deferred, so that the instant between one call's end and the next one's start is not taken for a wait.
  #checkSoon(): void {
    if (this.#checkIsDue || !this.#currentWait()) return;
    this.#checkIsDue = true;
    setImmediate(() => {
      this.#checkIsDue = false;
      const state = this.#currentWait();
      if (!state || state === this.#reported) return;
      this.#reported = state;
      this.#report({ type: state === 'waitingForApproval' ? 'calls-need-approval' : 'calls-need-children' });
    });
  }

  #currentWait(): Wait | undefined {
    const { running, waitingForApproval, waitingForChildren } = this.#counts;
    if (running > 0) return undefined;
    if (waitingForApproval > 0) return 'waitingForApproval';
    return waitingForChildren > 0 ? 'waitingForChildren' : undefined;
  }
}
