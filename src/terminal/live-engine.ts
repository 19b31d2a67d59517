import { isDeepStrictEqual } from 'node:util';
import { startingNotes } from '../cli/notices.ts';
import {
  type ApprovalAnswer,
  createEngine,
  type Engine,
  openAgents,
  openRuns,
  type WorkspaceOptions,
} from '../index.ts';
import { AgentQuestion } from './agent-question.ts';
import { ApprovalQuestion } from './approval-question.ts';
import { createAgentTool } from './create-agent-tool.ts';
import type { Display } from './display.ts';
import type { Questions } from './questions.ts';

/** An engine keeps the settings that it was made with, so a change of settings or of trust takes a new one. */
export class LiveEngine {
  #engine: Engine | undefined;
  #basis: unknown;
  #lastOpening: Promise<unknown> = Promise.resolve();

  constructor(
    readonly display: Display,
    readonly questions: Questions,
  ) {}

  /** An engine for the settings as they now are. It closes an outdated one, so no turn may be running. */
  open(options: WorkspaceOptions, model: string): Promise<Engine> {
    const opening = this.#lastOpening.then(() => this.#open(options, model));
    this.#lastOpening = opening.catch(() => undefined);
    return opening;
  }

  async close(): Promise<void> {
    await this.#lastOpening;
    await this.#engine?.close();
  }

  async #open(options: WorkspaceOptions, model: string): Promise<Engine> {
    const { display, questions } = this;
    // Each turn names its own model.
    const basis = { ...openAgents(options).settings, model: undefined, trust: options.trust };
    if (this.#engine && isDeepStrictEqual(basis, this.#basis)) return this.#engine;
    this.#basis = undefined;
    await this.#engine?.close();
    this.#engine = await createEngine({
      ...options,
      model,
      discover: true,
      journalDir: openRuns().journalDir,
      tools: [createAgentTool(options)],
      approve: async (request, { signal }) =>
        (await questions.put<ApprovalAnswer>((close) => new ApprovalQuestion(display, request, close), signal)) ??
        false,
      ask: (request, { signal }) =>
        questions.put<string>((close) => new AgentQuestion(display, request, close), signal),
    });
    this.#basis = basis;
    display.redact = this.#engine.redact;
    for (const note of startingNotes(this.#engine.diagnostics)) display.say(note, 'yellow');
    return this.#engine;
  }
}
