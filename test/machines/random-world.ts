// Stands in for the engine: actors, threads, a model and a clock, all driven by one seed. It checks every effect.
import assert from 'node:assert';
import { freshPolicy, POLICIES } from '../../machines/policies/index.ts';
import { Ranker } from '../../machines/supervisor/ranker.ts';
import { Supervisor } from '../../machines/supervisor/supervisor.ts';
import { seeded } from '../support/seeded.js';

const PRICE = { input: 1, output: 2, cacheRead: 0, cacheWrite: 1 };

export class RandomWorld {
  agents = new Map();
  now = 0;
  #timers = [];
  #runs = new Map();

  constructor(seed, { maxConcurrent, threads, faults }) {
    this.random = seeded(seed);
    const erratic = { name: 'erratic', rankRun: () => this.random.upTo(9), rankAgent: () => [this.random.upTo(9)] };
    const ranker = new Ranker(freshPolicy(this.random.pick([...POLICIES.values(), erratic])), assert.fail);
    Object.assign(this, { maxConcurrent, threads, faults, supervisor: new Supervisor(maxConcurrent, ranker) });
  }

  play() {
    const { pick, upTo, chance } = this.random;
    for (let index = upTo(2); index >= 0; index--) {
      const runId = `run${index}`;
      const budget = {
        maxDepth: upTo(4),
        maxAgents: upTo(40),
        maxTokens: this.#limit(60_000),
        maxCost: this.#limit(60_000) / 1e6,
        timeoutMs: this.#limit(3000),
      };
      this.#after(upTo(50), () => {
        this.#runs.set(runId, { ...budget, accepted: 0, spent: 0, cost: 0, deadline: this.now + budget.timeoutMs });
        this.#tell({ type: 'run', runId, budget, job: this.#job() });
      });
    }
    while (this.faults && chance(0.6))
      this.#after(51 + upTo(1500), () => this.#tell({ type: 'cancel', agent: pick([...this.agents.keys()]) }));
    while (this.faults && chance(0.25)) this.#after(upTo(1500), () => this.#killThread(upTo(this.threads - 1)));

    for (let steps = 0; this.#timers.length > 0; steps++) {
      assert(steps < 100_000, 'the run does not end');
      const { at, action } = this.#timers.shift();
      this.now = at;
      action();
    }
    for (const agent of this.agents.values()) assert(agent.settled, `${agent.key} never settled`);
    this.#checkAllSlotsAreFree();
    return [...this.agents.values()].map(({ settled }) => settled.ending);
  }

  #limit(most) {
    return this.faults && this.random.chance(0.3) ? 1 + this.random.upTo(most) : Infinity;
  }

  #job(parent) {
    const maxTurns = this.faults ? 1 + this.random.upTo(6) : Infinity;
    const budget = {
      maxTurns,
      maxTokens: this.#limit(9000),
      timeoutMs: this.#limit(300),
      replyTokens: 5000,
      contextWindow: this.#limit(20_000),
    };
    return { type: 'any', model: this.random.pick(['a', 'b']), budget, parent };
  }

  #after(ms, action) {
    const at = this.now + ms;
    this.#timers.splice(this.#timers.findLastIndex((timer) => timer.at <= at) + 1, 0, { at, action });
  }

  /** Something that the actor does later, unless it is gone or stuck by then. */
  #later(agent, mostMs, action) {
    this.#after(this.random.upTo(mostMs), () => agent.gone || agent.stuck || action());
  }

  #tell(input) {
    for (const effect of this.supervisor.step(input, this.now)) {
      const agent = this.agents.get(effect.agent);
      assert(!agent?.settled, `${effect.type} for ${effect.agent}, which has settled`);
      this[effect.type](agent, effect);
    }
    const working = [...this.agents.values()].filter((agent) => agent.working);
    assert(working.length <= this.maxConcurrent, 'too many agents at work');
  }

  accepted(known, { agent: key, depth, job }) {
    const run = this.#runs.get(key.split('/')[0]);
    assert(!known && depth <= run.maxDepth && run.accepted++ <= run.maxAgents && !job.parent?.stopped);
    this.agents.set(key, { key, run, ...job, turns: 0, spent: 0, pending: 0, children: [] });
    job.parent?.children.push(this.agents.get(key));
  }

  refused(parent) {
    this.#childEnded(parent);
  }

  start(agent) {
    assert(!agent.started && !agent.parent?.stopped);
    Object.assign(agent, { started: true, working: true, thread: this.random.upTo(this.threads - 1) });
    this.#askTurn(agent);
  }

  #askTurn(agent) {
    this.#later(agent, 5, () => {
      agent.input = 100 + this.random.upTo(2000);
      // Under a cap, it may be made to wait without its slot.
      if (Math.min(agent.run.maxTokens, agent.run.maxCost) < Infinity) agent.working = false;
      agent.isSummary = this.random.chance(0.1);
      this.#tell({
        type: 'ask-turn',
        agent: agent.key,
        inputTokens: agent.input,
        price: PRICE,
        isSummary: agent.isSummary,
      });
    });
  }

  'grant-turn'(agent, { wrapUp, outputTokens = 5000 }) {
    const { budget, run, key, isSummary } = agent;
    if (!isSummary) agent.turns++;
    assert(!agent.stopped && !agent.gone && agent.turns <= budget.maxTurns && agent.input <= budget.contextWindow);
    assert(this.now <= run.deadline, 'a turn after the deadline');
    assert.equal(wrapUp, !isSummary && agent.turns > 1 && agent.turns === budget.maxTurns);
    Object.assign(agent, { working: true, wrapUp, calling: true });
    if (this.faults && this.random.chance(0.1)) return this.#waitOnModel(agent);
    this.#later(agent, 100, () => {
      const tokens = agent.input + this.random.upTo(outputTokens);
      agent.spent += tokens;
      run.spent += tokens;
      assert(agent.spent <= budget.maxTokens && run.spent <= run.maxTokens, 'a token limit was passed');
      const cost = (2 * tokens - agent.input) / 1e6;
      run.cost += cost;
      assert(run.cost <= run.maxCost + 1e-12, 'the cost limit was passed');
      this.#tell({ type: 'spent', agent: key, tokens, cost });
      if (isSummary) this.#askTurn(agent);
      else this.#act(agent);
    });
  }

  #waitOnModel(agent) {
    if (!agent.isSummary) agent.turns--;
    agent.wrapUp = false;
    this.#later(agent, 0, () => {
      this.#tell({ type: 'spent', agent: agent.key, tokens: 0, returnsTurn: !agent.isSummary });
      agent.working &&= Boolean(agent.stopped);
      this.#tell({ type: 'throttled', agent: agent.key });
      this.#later(agent, 100, () => this.#askTurn(agent));
    });
  }

  #act(agent) {
    const { chance, upTo } = this.random;
    if (this.faults && chance(0.03)) return this.#exit(agent, { status: 'failed', reason: 'provider', error: '' });
    if (this.faults && chance(0.01)) return this.#spin(agent);
    if (chance(0.3)) return this.#exit(agent, { status: 'completed' });
    if (chance(0.4)) return this.#askTurn(agent);
    if (chance(0.25)) {
      this.#lend(agent);
      return this.#later(agent, 200, () => this.#tell({ type: 'ask-slot', agent: agent.key }));
    }
    agent.pending = 1 + upTo(5);
    for (let left = agent.pending; left > 0; left--)
      this.#tell({ type: 'delegate', agent: agent.key, job: this.#job(agent) });
    if (agent.pending > 0) this.#lend(agent);
  }

  #lend(agent) {
    agent.working &&= Boolean(agent.stopped);
    this.#tell({ type: 'lend-slot', agent: agent.key });
  }

  'grant-slot'(agent) {
    assert(!agent.stopped);
    agent.working = true;
    this.#askTurn(agent);
  }

  #spin({ thread }) {
    for (const agent of this.agents.values()) if (agent.thread === thread) agent.stuck = true;
    this.#after(10_000, () => this.#killThread(thread));
  }

  'set-alarm'(agent, { at }) {
    agent.alarm = at;
    this.#after(at - this.now, () => agent.alarm === at && this.#tell({ type: 'alarm', agent: agent.key }));
  }

  stop(agent, { ending }) {
    assert(!agent.stopped && agent.started);
    agent.stopped = ending;
    this.#later(agent, 20, () => this.#exit(agent, ending));
  }

  kill(agent) {
    assert(agent.stuck, 'an agent that obeys was killed');
    this.#after(1, () => this.#killThread(agent.thread));
  }

  #killThread(thread) {
    const victims = [...this.agents.values()].filter((agent) => agent.thread === thread && !agent.gone);
    for (const agent of victims) this.#exit(agent, { status: 'failed', reason: 'crash', error: '' });
  }

  #exit(agent, ending) {
    Object.assign(agent, { gone: true, working: false });
    this.#tell({ type: 'exited', agent: agent.key, ending });
  }

  settled(agent, effect) {
    assert(agent.gone || !agent.started, 'settled before its exit was confirmed');
    assert(
      agent.children.every((child) => child.settled),
      'settled before a child',
    );
    assert(effect.workMs <= agent.budget.timeoutMs, 'worked past its time limit');
    if (agent.stopped) assert.deepEqual(effect.ending, agent.stopped);
    if (agent.wrapUp) assert.notEqual(effect.ending.status, 'completed');
    agent.settled = effect;
    if (agent.parent) this.#childEnded(agent.parent);
  }

  #childEnded(parent) {
    if (--parent.pending === 0) this.#askTurn(parent);
  }

  #checkAllSlotsAreFree() {
    const budget = { maxDepth: 0, maxAgents: 0, maxTokens: Infinity, maxCost: Infinity, timeoutMs: Infinity };
    const starts = Array.from({ length: this.maxConcurrent + 1 }, (_, index) =>
      this.supervisor.step({ type: 'run', runId: `probe${index}`, budget, job: this.#job() }, this.now),
    );
    assert.equal(starts.flat().filter(({ type }) => type === 'start').length, this.maxConcurrent, 'slots leaked');
  }
}
