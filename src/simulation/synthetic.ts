import { bisectRight, cumsum, sum } from 'd3-array';
import { meanOf, type Random, samplerOf } from './distributions.ts';
import { type AgentScript, NO_CHILDREN, type RunScript, type Turn } from './scenario.ts';
import { checkDrawn, type Size } from './size.ts';
import type { AgentSpec, WorkloadSpec } from './spec.ts';
import { arriving, gapsAtLoad, type Shape, type Workload } from './workload.ts';

type Weights = Record<string, number>;
type Drawn = Exclude<keyof AgentSpec, 'prefixTokens' | 'children' | 'priority' | 'modelMs'>;
type Dice = Record<Drawn, () => number> & { modelMs: (() => number) | undefined; child: () => string };

export function syntheticWorkload(name: string, given: WorkloadSpec): Workload {
  const delegates = Object.values(given.agents).some(({ children }) => children);
  return {
    name,
    source: 'synthetic',
    limits: given.limits,
    provider: given.provider,
    takes: delegates ? ['runs', 'load', 'fanOut'] : ['runs', 'load'],
    isStream: given.runs > 1,
    expectedSize: (shape) => expectedSize(shaped(given, shape)),
    draw: (random, shape) => new Author(shaped(given, shape), random).writeRuns(),
  };
}

function shaped(spec: WorkloadSpec, { runs = spec.runs, load = spec.load, fanOut }: Shape): WorkloadSpec {
  const agents = Object.entries(spec.agents).map(([name, agent]) => [
    name,
    agent.children && fanOut !== undefined ? { ...agent, fanOut } : agent,
  ]);
  return { ...spec, runs, load, agents: Object.fromEntries(agents) };
}

/** The first type is the root, unless `roots` says otherwise. */
function rootsOf({ roots, agents }: WorkloadSpec): Weights {
  return roots ?? { [Object.keys(agents)[0] ?? '']: 1 };
}

function expectedSize(spec: WorkloadSpec): Size {
  return { calls: expectedSum(spec, ({ turns }) => Math.max(1, meanOf(turns))), agents: expectedSum(spec, () => 1) };
}

/** Over all agents of all runs. */
function expectedSum(spec: WorkloadSpec, amountOf: (agent: AgentSpec) => number): number {
  let below: Weights = {};
  const mixed = (weights: Weights = {}): number =>
    sum(Object.entries(weights), ([name, weight]) => weight * (below[name] ?? 0)) / (sum(Object.values(weights)) || 1);
  for (let level = 0; level <= spec.treeDepth; level++) {
    const amounts = Object.entries(spec.agents).map(([name, agent]) => [
      name,
      amountOf(agent) + meanOf(agent.fanOut) * mixed(agent.children),
    ]);
    below = Object.fromEntries(amounts);
  }
  return spec.runs * mixed(rootsOf(spec));
}

/** Draws one seed's scripts. */
class Author {
  readonly #spec: WorkloadSpec;
  readonly #random: Random;
  readonly #dice = new Map<string, Dice>();
  readonly #size: Size;

  constructor(spec: WorkloadSpec, random: Random) {
    this.#spec = spec;
    this.#random = random;
    this.#size = { calls: 0, agents: spec.runs };
    for (const [type, { prefixTokens: _, priority: __, children = {}, ...drawn }] of Object.entries(spec.agents)) {
      const samplers = Object.entries(drawn).flatMap(([field, given]) =>
        given === undefined ? [] : [[field, samplerOf(given, random)]],
      );
      const pick = pickerOf(children);
      this.#dice.set(type, { ...Object.fromEntries(samplers), child: () => pick(random()) });
    }
  }

  /** The types of the roots keep their proportions exactly, so that seeds differ less. */
  writeRuns(): RunScript[] {
    const [spec, random] = [this.#spec, this.#random];
    const pick = pickerOf(rootsOf(spec));
    const runs = Array.from({ length: spec.runs }, (_, index) => {
      const type = pick((index + 0.5) / spec.runs);
      return { priority: spec.agents[type]?.priority ?? 0, root: this.#writeAgent(type, 0) };
    });
    const gapMs = spec.load ? gapsAtLoad(spec.load, runs, spec, random) : samplerOf(spec.arrivalGapMs ?? 0, random);
    return arriving(runs, random, gapMs);
  }

  /** It starts all its children in its last turn but one. */
  #writeAgent(type: string, depth: number): AgentScript {
    const dice = this.#dice.get(type) as Dice;
    const fanOut = depth < this.#spec.treeDepth ? Math.round(dice.fanOut()) : 0;
    const count = Math.max(fanOut > 0 ? 2 : 1, Math.round(dice.turns()));
    this.#size.calls += count;
    this.#size.agents += fanOut;
    checkDrawn(this.#size);
    const turns: Turn[] = [];
    for (let left = count, inputTokens = dice.inputTokens(); left > 0; left--, inputTokens += dice.addedTokens()) {
      const outputTokens = Math.round(left === 1 ? dice.answerTokens() : dice.outputTokens());
      const call = {
        inputTokens: Math.ceil(inputTokens) || 1,
        outputTokens,
        modelMs: dice.modelMs?.(),
        faults: this.#faults(),
      };
      const delegates = left === 2 && fanOut > 0;
      const children = delegates
        ? Array.from({ length: fanOut }, () => this.#writeAgent(dice.child(), depth + 1))
        : NO_CHILDREN;
      turns.push({ call, toolMs: left === 1 || delegates ? 0 : dice.toolMs(), children });
    }
    return { type, prefixTokens: this.#spec.agents[type]?.prefixTokens ?? 0, turns };
  }

  #faults(): number {
    const { transient, fatal } = this.#spec.faults;
    if (fatal > 0 && this.#random() < fatal) return Infinity;
    let count = 0;
    while (transient > 0 && this.#random() < transient) count++;
    return count;
  }
}

/** Maps [0, 1) onto the names, by weight. */
function pickerOf(weights: Weights): (share: number) => string {
  const [names, bounds] = [Object.keys(weights), cumsum(Object.values(weights))];
  return (share) => names[bisectRight(bounds, share * (bounds.at(-1) ?? 0))] ?? '';
}
