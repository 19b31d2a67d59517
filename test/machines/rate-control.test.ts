import { expect, test } from 'vitest';
import { RateControl } from '../../machines/calls/rate-control.ts';
import { seeded } from '../support/seeded.js';

const CALL_MS = 250;

/** Plays `calls` calls from `agents` agents against a server of changing capacity, on a virtual clock. */
function serve({ agents = 64, calls, capacityAt, seed }) {
  const [control, { upTo }] = [new RateControl(), seeded(seed)];
  const random = () => upTo(999) / 1000;
  const state = { now: 0, waiting: agents, open: 0, served: 0, refused: 0, unsent: calls - agents };
  const timers = [];
  const after = (ms, action) => timers.push({ at: state.now + ms, action });
  function send() {
    const pass = control.send(1);
    state.waiting--;
    if (state.open < capacityAt(state.now)) {
      state.open++;
      return after(CALL_MS * (0.9 + random() / 5), finish);
    }
    state.refused++;
    after(2, () => {
      const delayMs = control.refuse(pass, { refusals: 1, retryAfterMs: 1000 }, state.now, random());
      expect(delayMs).toBeDefined();
      after(delayMs, () => state.waiting++);
    });
  }
  function finish() {
    state.open--;
    state.served++;
    control.end(true, state.waiting);
    if (state.unsent-- > 0) state.waiting++;
  }
  while (state.served < calls) {
    while (state.waiting > 0 && control.waitMs(1, state.now) === 0) send();
    const { at, action } = timers.sort((a, b) => b.at - a.at).pop();
    state.now = at;
    action();
  }
  return state;
}

function idealMs(calls, capacityAt) {
  let now = 0;
  for (let left = calls; left > 0; now += 10) left -= (capacityAt(now) * 10) / CALL_MS;
  return now;
}

test.each([
  ...[1, 2, 3, 8, 20, 40].map((capacity) => [`of ${capacity}`, () => capacity, 40 * capacity + 64]),
  ['that rises', (now) => (now < 5000 ? 4 : 24), 1000],
  ['that falls', (now) => (now < 5000 ? 24 : 4), 700],
  ['that swings', (now) => (Math.floor(now / 10_000) % 2 ? 6 : 12), 2000],
])('a capacity %s is found, and used with few refusals', (_, capacityAt, calls) => {
  for (let seed = 1; seed <= 10; seed++) {
    const { now, refused } = serve({ calls, capacityAt, seed });
    expect(now / idealMs(calls, capacityAt)).toBeLessThan(1.2);
    expect(refused).toBeLessThan(64 + calls / 5);
  }
});

test('a model that serves nothing is given up, and one that serves others is not', () => {
  const [lone, busy] = [new RateControl(), new RateControl()];
  busy.send(1);
  const delays = (control) =>
    Array.from({ length: 50 }, (_, now) =>
      control.refuse(control.send(1), { refusals: now + 1, retryAfterMs: 1 }, now, 0),
    );
  expect(delays(lone)).toContain(undefined);
  expect(delays(busy)).not.toContain(undefined);
});

test("calls that a header's remainder cannot hold wait for its reset", () => {
  const control = new RateControl();
  const pass = control.send(100);
  control.send(100);
  control.hear(pass, [{ name: 'tokens', countsTokens: true, limit: 1000, remaining: 300, resetMs: 5000 }], 0);
  expect([control.waitMs(200, 1000), control.waitMs(201, 1000), control.waitMs(1000, 5000)]).toEqual([0, 4000, 0]);
});

test('a limit whose reset recedes with use is taken to fill steadily, and a fixed window is not', () => {
  const waitAfter = (resetOf) => {
    const control = new RateControl();
    for (let used = 1; used <= 50; used++) {
      const allowance = { name: 'n', countsTokens: false, limit: 50, remaining: 50 - used, resetMs: resetOf(used) };
      control.hear(control.send(1), [allowance], 0);
    }
    return Math.round(control.waitMs(1, 0));
  };
  expect([waitAfter((used) => 1200 * used), waitAfter(() => 60_000)]).toEqual([1200, 60_000]);
});

test('a model that has served, and then refuses every call, is waited for through a whole minute', () => {
  const control = new RateControl();
  control.send(1);
  control.end(true, 0);
  let now = 0;
  for (let delayMs = 0; delayMs !== undefined; now += delayMs ?? 0)
    delayMs = control.refuse(control.send(1), { refusals: 1 }, now, 0.5);
  expect(Math.floor(now / 10_000)).toBe(7);
});

test('one call that is always refused does not wear down the limit', () => {
  const control = new RateControl();
  control.limit = 8;
  control.send(1);
  control.refuse(control.send(1), { refusals: 3 }, 0, 0);
  expect(control.limit).toBe(8);
});
