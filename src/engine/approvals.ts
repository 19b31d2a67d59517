import type { ApprovalRequest, EngineOptions } from '../options.ts';

/** One run's questions to its host, and the answers that were given for the whole run. */
export class Approvals {
  readonly #approve: EngineOptions['approve'];
  readonly #granted = new Set<string>();
  readonly #open = new Set<{ rule: string; grant(): void }>();

  constructor(approve: EngineOptions['approve']) {
    this.#approve = approve;
  }

  get canAsk(): boolean {
    return this.#approve !== undefined;
  }

  covers(rule: string): boolean {
    return this.#granted.has(rule);
  }

  /** A question is withdrawn when the answer to another one covers it. */
  async ask(request: ApprovalRequest, signal: AbortSignal): Promise<boolean> {
    const { rule } = request;
    const withdrawn = new AbortController();
    const question = { rule, grant: (): void => undefined };
    const covered = new Promise<true>((resolve) => {
      question.grant = () => resolve(true);
    });
    this.#open.add(question);
    try {
      const answer =
        this.covers(rule) ||
        (await Promise.race([
          covered,
          this.#approve?.(request, { signal: AbortSignal.any([signal, withdrawn.signal]) }),
        ]));
      if (answer === 'run') this.#granted.add(rule);
      for (const other of this.#open) if (this.covers(other.rule)) other.grant();
      return answer === true || answer === 'once' || answer === 'run';
    } finally {
      this.#open.delete(question);
      withdrawn.abort();
    }
  }
}
