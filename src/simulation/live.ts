import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod/mini';
import type { Policy } from '../../machines/policies/policy.ts';
import { createEngineOn } from '../engine/engine.ts';
import { realClock } from '../gateway/clock.ts';
import { type CustomTool, defineTool, type EngineOptions, type RunResult } from '../index.ts';
import { emptyOutcome, type Outcome } from './measures.ts';
import { agentsIn, type Scenario } from './scenario.ts';
import { ScriptedServer, sleepOn } from './scripted-server.ts';
import { LEAST_PREFIX_TOKENS, REPLY_TOKENS } from './trial.ts';

const MODEL = 'scripted/model';
const PLENTY = 1e12;

/** Plays a scenario on the real engine: threads, actors, tools and HTTP. It reads no settings, keys or proxies. */
export async function playLive(scenario: Scenario, createPolicy: () => Policy, speed: number): Promise<Outcome> {
  const [{ runs }, clock] = [scenario, realClock(speed)];
  const server = new ScriptedServer(scenario, clock, nameOf);
  const engine = await createEngineOn(clock, {
    ...optionsOf(scenario, await server.listen()),
    tools: [workAt(speed)],
    policy: createPolicy,
  }).catch((error) => {
    server.close();
    throw error;
  });
  const [outcome, results] = [emptyOutcome(), [] as Promise<void>[]];
  const startedAt = clock.now();
  try {
    for (const [index, { arrivalMs, priority, root }] of runs.entries()) {
      const earlyMs = startedAt + arrivalMs - clock.now();
      if (earlyMs > 0) await sleepOn(clock, earlyMs);
      const run = engine.run(server.taskFor(root), { agent: nameOf(root.type), priority });
      results.push(run.result.then((result) => count(result, outcome, index, clock.now() - startedAt)));
    }
    await Promise.all(results);
  } finally {
    await engine.close();
    server.close();
  }
  return { ...outcome, ...server.provider.ledger };
}

function workAt(speed: number): CustomTool {
  return defineTool({
    name: 'Work',
    description: 'Takes time.',
    input: z.object({ ms: z.number(), turn: z.number() }),
    readOnly: true,
    run: ({ ms }, { signal }) => sleep(ms / speed, 'Done.', { signal }),
  });
}

function nameOf(type: string): string {
  return type.replace(/[^\w-]/g, '-');
}

function optionsOf({ runs, limits, provider }: Scenario, baseUrl: string): EngineOptions {
  const scripts = new Map(runs.flatMap(({ root }) => agentsIn(root)).map((script) => [script.type, script]));
  const maxTurns = Math.min(limits.maxTurns, PLENTY);
  const agents = [...scripts.values()].map(({ type, prefixTokens }) => {
    // A prefix has to be really there for siblings to wait for it.
    const prompt = `You are ${type}.`.padEnd(4 * Math.min(prefixTokens, LEAST_PREFIX_TOKENS), ' .');
    return [nameOf(type), { description: type, prompt, tools: 'Work, Agent', maxTurns, timeoutMins: 10_000_000 }];
  });
  const { price, cacheMs } = provider;
  return {
    maxDepth: 1000,
    maxAgents: PLENTY,
    ...Object.fromEntries(Object.entries(limits).filter(([, limit]) => limit < Infinity)),
    maxOutputTokens: REPLY_TOKENS,
    model: MODEL,
    env: {},
    providers: { scripted: { wire: 'chat', baseUrl, keyIsOptional: true } },
    models: { [MODEL]: { ...price, ...(cacheMs === 0 && { cacheRead: price.input }), contextWindow: PLENTY } },
    agents: Object.fromEntries(agents),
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
