import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod/mini';
import type { Policy } from '../../machines/policies/policy.ts';
import { createEngine, defineTool, type EngineOptions, type RunResult } from '../index.ts';
import { emptyOutcome, type Outcome } from './measures.ts';
import { agentsIn, type Scenario } from './scenario.ts';
import { ScriptedServer } from './scripted-server.ts';
import { LEAST_PREFIX_TOKENS, REPLY_TOKENS } from './trial.ts';

const MODEL = 'scripted/model';
const PLENTY = 1e12;

const work = defineTool({
  name: 'Work',
  description: 'Takes time.',
  input: z.object({ ms: z.number(), turn: z.number() }),
  readOnly: true,
  run: ({ ms }, { signal }) => sleep(ms, 'Done.', { signal }),
});

/** Plays a scenario on the real engine: threads, actors, tools and HTTP. It reads no settings, keys or proxies. */
export async function playLive(scenario: Scenario, createPolicy: () => Policy): Promise<Outcome> {
  const { runs, speed } = scenario;
  const server = new ScriptedServer(scenario, nameOf);
  const engine = await createEngine({ ...optionsOf(scenario, await server.listen()), policy: createPolicy }).catch(
    (error) => {
      server.close();
      throw error;
    },
  );
  const [outcome, results] = [emptyOutcome(), [] as Promise<void>[]];
  const startedAt = performance.now();
  try {
    for (const [index, { arrivalMs, priority, root }] of runs.entries()) {
      const earlyMs = startedAt + arrivalMs / speed - performance.now();
      if (earlyMs > 0) await sleep(Math.ceil(earlyMs));
      const run = engine.run(server.taskFor(root), { agent: nameOf(root.type), priority });
      results.push(run.result.then((result) => count(result, outcome, index, performance.now() - startedAt)));
    }
    await Promise.all(results);
  } finally {
    await engine.close();
    server.close();
  }
  return { ...outcome, ...server.provider.ledger };
}

function nameOf(type: string): string {
  return type.replace(/[^\w-]/g, '-');
}

function optionsOf({ runs, limits, provider, speed }: Scenario, baseUrl: string): EngineOptions {
  const scripts = new Map(runs.flatMap(({ root }) => agentsIn(root)).map((script) => [script.type, script]));
  const maxTurns = Math.min(limits.maxTurns, PLENTY);
  const agents = [...scripts.values()].map(({ type, prefixTokens }) => {
    // A prefix has to be really there for siblings to wait for it.
    const prompt = `You are ${type}.`.padEnd(4 * Math.min(prefixTokens, LEAST_PREFIX_TOKENS), ' .');
    return [nameOf(type), { description: type, prompt, tools: 'Work, Agent', maxTurns, timeoutMins: 10_000 }];
  });
  const { price, cacheMs } = provider;
  const given = { ...limits, timeoutMs: Math.ceil(limits.timeoutMs / speed) };
  return {
    maxDepth: 1000,
    maxAgents: PLENTY,
    ...Object.fromEntries(Object.entries(given).filter(([, limit]) => limit < Infinity)),
    maxOutputTokens: REPLY_TOKENS,
    model: MODEL,
    env: {},
    providers: { scripted: { wire: 'chat', baseUrl, keyIsOptional: true } },
    models: { [MODEL]: { ...price, ...(cacheMs === 0 && { cacheRead: price.input }), contextWindow: PLENTY } },
    agents: Object.fromEntries(agents),
    tools: [work],
  };
}

function count({ agents, refusedDelegations }: RunResult, outcome: Outcome, index: number, endedAt: number): void {
  outcome.endedAt[index] = endedAt;
  outcome.refusals += refusedDelegations;
  outcome.agents += agents.length;
  for (const { workMs, queuedMs, status } of agents) {
    outcome.workMs += workMs;
    outcome.queuedMs += queuedMs;
    if (status !== 'completed') outcome.unfinishedAgents++;
  }
}
