import {
  createEngine,
  describeEnding,
  type Engine,
  type Item,
  type ItemResult,
  messageOf,
  plural,
  type Run,
  type RunResult,
} from '../index.ts';
import { findingsSoFar, type ReviewAnswer, reviewAnswer } from './answers.ts';
import type { Reads } from './cache.ts';
import { Docket, isOpen, type Question } from './docket.ts';
import { planReview, type ReviewOptions, type ReviewPlan } from './plan.ts';
import { noteReads } from './reads.ts';
import { type ReviewReport, reportOf } from './report.ts';
import { GROUND_RULES } from './tasks.ts';

export interface Review {
  /** For its events, and to cancel it. Undefined when nothing is left to ask. */
  run: Run | undefined;
  /** An agent's failure does not reject it: that is a gap in the coverage. */
  report: Promise<ReviewReport>;
}

/** Plans a review and carries it out, on an engine of its own. Misuse rejects with a `TroupeError`. */
export async function review({
  signal,
  ...options
}: ReviewOptions & { signal?: AbortSignal } = {}): Promise<ReviewReport> {
  const plan = await planReview(options);
  const engine = await createEngine(plan.engineOptions);
  try {
    return await startReview(engine, plan, signal).report;
  } finally {
    await engine.close();
  }
}

/** All reviewers and refuters are one run, under one set of caps. `engine` must have been made from `plan.engineOptions`. */
export function startReview(engine: Engine, plan: ReviewPlan, signal?: AbortSignal): Review {
  const { cache, settings } = plan;
  const docket = new Docket(plan);
  const warnings = new Set(plan.warnings);
  const reads = new Map<string, Reads>();

  function keep(step: () => void): void {
    try {
      step();
    } catch (error) {
      const cause = (error as NodeJS.ErrnoException).code ?? messageOf(error);
      warnings.add(`Not all answers could be kept (${cause}), so the next review may pay for them again.`);
    }
  }

  function followUp(ended: ItemResult): Item[] {
    const { key, schema } = docket.questionOf(ended.item);
    if (ended.status !== 'completed') {
      const answer = schema === reviewAnswer ? findingsSoFar(ended.text) : undefined;
      return docket.settle(ended.item, { answer, ending: describeEnding(ended) }).map(itemOf);
    }
    const answer = schema.parse(ended.output);
    const isWhole = !(answer as ReviewAnswer).unexamined?.length;
    // A key may not be written down, and a quote with its key hidden would no longer be found in the code.
    const text = JSON.stringify(answer);
    if (isWhole && engine.redact(text) === text)
      keep(() => cache?.set(key, answer, reads.get(ended.agentId ?? '') ?? {}));
    return docket.settle(ended.item, { answer }).map(itemOf);
  }

  function finish(result?: RunResult): ReviewReport {
    const ending = `was not started${result ? `, because the run ${describeEnding(result)}` : ''}`;
    // Closing a shard's readings opens the checks of the findings that had come in.
    let { open } = docket;
    while (open.length > 0) open = open.flatMap(({ label }) => docket.settle(label, { ending }));
    return reportOf(plan, docket, result, [...warnings]);
  }

  keep(() => cache?.sweep(docket.questions.filter(({ isReused }) => isReused).map(({ key }) => key)));
  if (!docket.questions.some(isOpen)) return { run: undefined, report: Promise.resolve(finish()) };
  const run = engine.map(`Review ${plural(plan.scope.files.length, 'file')}`, docket.open.map(itemOf), {
    followUp,
    signal,
    permissionMode: 'plan',
    appendSystemPrompt: [settings.appendSystemPrompt, GROUND_RULES].filter(Boolean).join('\n\n'),
  });
  return { run, report: noteReads(run, plan, reads).then(() => run.result.then(finish)) };
}

function itemOf({ label, agent, task, jsonSchema }: Question): Item {
  return { item: label, agent: agent.name, prompt: task, jsonSchema };
}
