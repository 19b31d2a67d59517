import {
  createEngine,
  describeEnding,
  type Engine,
  type Item,
  type ItemResult,
  messageOf,
  plural,
  type Run,
  type RunOptions,
  type RunResult,
} from '../index.ts';
import { findingsSoFar, reviewAnswer } from './answers.ts';
import type { Entry } from './cache.ts';
import { Docket } from './docket.ts';
import { noteLooks } from './looks.ts';
import { planReview, type ReviewOptions, type ReviewPlan } from './plan.ts';
import { isOpen, type Question } from './question.ts';
import { type ReviewReport, reportOf } from './report.ts';
import type { Sight } from './sights.ts';
import { GROUND_RULES } from './tasks.ts';

const REMEDIES: Record<string, string> = {
  turns: 'To ask it again, raise --max-turns',
  context: 'Lower --shard-tokens',
};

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
    return await startReview(engine, plan, { signal }).report;
  } finally {
    await engine.close();
  }
}

/** All reviewers and refuters are one run, under one set of caps. `engine` must have been made from `plan.engineOptions`. */
export function startReview(
  engine: Engine,
  plan: ReviewPlan,
  options: Pick<RunOptions, 'signal' | 'maxAgents' | 'maxCost' | 'maxTokens' | 'timeoutMs'> = {},
): Review {
  const { cache, settings } = plan;
  const docket = new Docket(plan);
  const warnings = new Set(plan.warnings);
  const looks = new Map<string, Promise<Sight>[]>();
  const writes: Promise<void>[] = [];

  function keep(step: () => void): void {
    try {
      step();
    } catch (error) {
      const cause = (error as NodeJS.ErrnoException).code ?? messageOf(error);
      warnings.add(`Not all answers could be kept (${cause}), so the next review may pay for them again.`);
    }
  }

  function store(key: string, entry: Entry): void {
    // A key may not be written down, and a quote with its key hidden would no longer be found in the code.
    const text = JSON.stringify(entry);
    if (engine.redact(text) === text) keep(() => cache?.set(key, entry));
  }

  function followUp(ended: ItemResult): Item[] {
    const { keys, schema, starts } = docket.questionOf(ended.item);
    const outcome =
      ended.status === 'completed'
        ? { answer: schema.parse(ended.output) }
        : { answer: schema === reviewAnswer ? findingsSoFar(ended.text) : undefined, ending: endingOf(ended) };
    const isAtTurnLimit = ended.status === 'exhausted' && ended.reason === 'turns';
    if (ended.status === 'completed' || isAtTurnLimit) {
      const key = isAtTurnLimit ? keys.atTurnLimit : keys.whole;
      const sights = Promise.all(looks.get(ended.agentId ?? '') ?? []);
      writes.push(sights.then((seen) => store(key, { ...outcome, starts, seen })));
    }
    looks.delete(ended.agentId ?? '');
    return docket.settle(ended.item, outcome).map(itemOf);
  }

  function finish(result?: RunResult): ReviewReport {
    const ending = `was not started${result ? `, because the run ${describeEnding(result)}` : ''}`;
    // Closing a shard's readings opens the checks of the findings that had come in.
    let { open } = docket;
    while (open.length > 0) open = open.flatMap(({ label }) => docket.settle(label, { ending }));
    return reportOf(plan, docket, result, [...warnings]);
  }

  keep(() => cache?.sweep());
  if (!docket.questions.some(isOpen)) return { run: undefined, report: Promise.resolve(finish()) };
  const run = engine.map(`Review ${plural(plan.scope.files.length, 'file')}`, docket.open.map(itemOf), {
    ...options,
    followUp,
    permissionMode: 'plan',
    appendSystemPrompt: [settings.appendSystemPrompt, GROUND_RULES].filter(Boolean).join('\n\n'),
  });
  const report = Promise.all([run.result, cache && noteLooks(run, cache.sights, looks)]).then(async ([result]) => {
    await Promise.all(writes);
    return finish(result);
  });
  return { run, report };
}

/** It names the remedy where to ask again would end the same way. */
function endingOf(ended: ItemResult & { reason?: string }): string {
  const remedy = REMEDIES[ended.reason ?? ''];
  return remedy ? `${describeEnding(ended).replace(/\.$/, '')}. ${remedy}` : describeEnding(ended);
}

function itemOf({ label, agent, task, jsonSchema }: Question): Item {
  return { item: label, agent: agent.name, prompt: task, jsonSchema };
}
