import { expect, test } from 'vitest';
import { DEFAULT_POLICY, freshPolicy, POLICIES } from '../../machines/policies/index.ts';
import { PolicyQueue } from '../../machines/supervisor/policy-queue.ts';
import { Ranker } from '../../machines/supervisor/ranker.ts';
import { RunStanding, Standing } from '../../machines/supervisor/standing.ts';
import { seeded } from '../support/seeded.js';

function desk(policy) {
  const ranker = new Ranker(
    typeof policy === 'string' ? freshPolicy(POLICIES.get(policy)) : policy,
    expect.unreachable,
  );
  const queue = new PolicyQueue(({ hasLeft }) => hasLeft);
  let order = 0;
  const runOf = (id, priority = 0) => new RunStanding(ranker, { id, order: order++, priority, arrivedAt: 0 });
  const agentOf = (run, type = 'any', parent = undefined) =>
    new Standing(run, parent, { id: '1', type, model: 'm', depth: 0, order: order++, turns: 0 });
  const wait = (standing, since = 0) => {
    const item = { standing, since, hasLeft: false };
    queue.push(item, standing, 'start', since);
    return item;
  };
  const take = (now = 0) => queue.take(queue.peek(), now);
  return { queue, runOf, agentOf, wait, take, next: (now) => take(now).standing.run.figures.id };
}

test('the queue gives what a full sort would, while figures change and entries leave', () => {
  for (let seed = 0; seed < 100; seed++) {
    const { upTo, pick, chance } = seeded(seed);
    const { queue, runOf, agentOf, wait, take } = desk({
      name: 'test',
      rankRun: ({ inputTokens }) => inputTokens % 5,
      rankAgent: ({ order }) => [order % 3],
    });
    const runs = Array.from({ length: 1 + upTo(6) }, (_, id) => runOf(String(id)));
    const keyOf = ({ standing: { figures, run }, since }) =>
      (run.figures.inputTokens % 5) * 1e9 + (figures.order % 3) * 1e8 + since * 1e4 + figures.order;
    let waiting = [];
    for (let step = 0; step < 300; step++) {
      if (chance(0.5)) waiting.push(wait(agentOf(pick(runs)), upTo(3)));
      if (chance(0.5)) pick(waiting)?.standing.served(1, upTo(9), 0, 1);
      if (chance(0.1) && waiting.length > 0) pick(waiting).hasLeft = true;
      waiting = waiting.filter(({ hasLeft }) => !hasLeft).sort((a, b) => keyOf(a) - keyOf(b));
      if (waiting.length === 0) expect(queue.peek()).toBeUndefined();
      else if (chance(0.4)) expect(take()).toBe(waiting.shift());
    }
  }
});

test.each([
  ['fifo', 'urgent'],
  ['run-order', 'wide'],
  ['priority', 'urgent'],
  ['fair-share', 'long'],
  ['least-served', 'urgent'],
  ['critical-path', 'wide'],
])('%s picks the run that it should', (policy, expected) => {
  const { runOf, agentOf, wait, next } = desk(policy);
  const [wide, long, urgent] = [runOf('wide'), runOf('long'), runOf('urgent', 1)];
  for (let count = 0; count < 10; count++) agentOf(wide).served(1000, 100, 0, 1);
  agentOf(long).served(9000, 300, 0, 1);
  agentOf(urgent).served(5000, 0, 200, 1);
  for (const [since, run] of [urgent, long, wide].entries()) wait(agentOf(run), since);
  expect(next()).toBe(expected);
});

test('under fair-share a newcomer cannot claim what it did not use', () => {
  const { runOf, agentOf, wait, take } = desk('fair-share');
  const serve = () => {
    const { standing } = take();
    standing.served(1, 100, 0, 1);
    return standing.run.figures.id;
  };
  const old = runOf('old');
  for (let count = 0; count < 20; count++) wait(agentOf(old));
  for (let count = 0; count < 10; count++) serve();
  const late = runOf('late');
  for (let count = 0; count < 10; count++) wait(agentOf(late), 1);
  expect(Array.from({ length: 4 }, serve)).toEqual(['late', 'old', 'late', 'old']);
});

test("shortest-remaining learns each type's length from the agents that complete", () => {
  const { runOf, agentOf, wait, next } = desk('shortest-remaining');
  for (const [type, ms, status] of [
    ['slow', 500_000, 'completed'],
    ['quick', 1000, 'completed'],
    ...Array(50).fill(['slow', 0, 'cancelled']),
  ]) {
    const agent = agentOf(runOf('past'), type);
    agent.served(ms, 1, 1, 1);
    agent.ended({ status });
  }
  wait(agentOf(runOf('one slow'), 'slow'));
  const three = runOf('three quick');
  for (let count = 0; count < 3; count++) wait(agentOf(three, 'quick'));
  expect(next()).toBe('three quick');
});

test('the default starves no run, however many smaller ones keep coming', () => {
  const { runOf, agentOf, wait, next } = desk(DEFAULT_POLICY);
  const large = runOf('large');
  for (let count = 0; count < 20; count++) wait(agentOf(large));
  let left = 20;
  for (let now = 0; now < 20_000_000 && left > 0; now += 10_000) {
    wait(agentOf(runOf('small')), now);
    if (next(now) === 'large') left--;
  }
  expect(left).toBeLessThan(5);
});
