// How every front end puts a call to a person.
import { setImmediate as nextImmediate } from 'node:timers/promises';
import { type ApprovalRequest, harmless, oneLine } from '../index.ts';

export function whoAsks({ agentId, ancestry, tool, reason }: ApprovalRequest): string {
  return oneLine(`Agent ${agentId} (${ancestry.join(' › ')}) wants to use ${tool}, and ${reason}.`);
}

/** Nothing is shortened: what is approved must be what was shown. Further lines are indented, so none passes for a field. */
export function describeFields(input: ApprovalRequest['input']): string[] {
  return Object.entries(input).map(([field, value]) => {
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    return `${oneLine(field)}: ${harmless(text).replaceAll('\n', '\n  ')}`;
  });
}

/** Puts questions one at a time, while the other agents go on. */
export class QuestionQueue {
  #last: Promise<unknown> = Promise.resolve();

  get drained(): Promise<unknown> {
    return this.#last;
  }

  /** A question that cannot be put is a no. */
  put<Answer>(ask: () => Answer | Promise<Answer>): Promise<Answer | false> {
    const answer = this.#last.then(ask).catch(() => false as const);
    // An answer for the whole run first withdraws the questions that it covers.
    this.#last = answer.then(() => nextImmediate());
    return answer;
  }
}
