import { describe, expect, test } from 'vitest';
import { BUSYWORK, bare, delegate, endings, fan, MODELS, play } from '../support/scenario.ts';

const parentOf = (calls, child) => (request) =>
  request.task !== 'root' ? child(request) : request.turn === 0 ? { calls } : 'merged';
const agents = { brief: { description: 'b', maxTurns: 2 } };

describe.each(MODELS)('%s', (model) => {
  test('a nested fan-out reads real files, and its answers travel up', async () => {
    const { result, server } = await play(
      ({ task, turn, results }) => {
        if (turn > 0) return { thinking: 'Merging.', text: `(${results.map((text) => bare(text).trim()).join(' ')})` };
        if (task === 'root') return { thinking: 'Splitting.', calls: fan(2, 'lead') };
        return { calls: task.startsWith('lead') ? fan(2, 'file', 'Explore') : [['Read', { file_path: task }]] };
      },
      { model, files: { 'file 0': 'zéro', 'file 1': '一' } },
    );
    expect(result).toMatchObject({
      status: 'completed',
      simulated: false,
      text: '(((1\tzéro) (1\t一)) ((1\tzéro) (1\t一)))',
    });
    expect(result.agents.find(({ id }) => id === '1.2.1')).toMatchObject({
      parentId: '1.2',
      type: 'Explore',
      depth: 2,
      turns: 2,
    });
    expect(server.requests.at(-1).raw).toContain('Splitting.');
  });

  test('an agent that sums up on its last turn is still exhausted', async () => {
    const child = ({ toolsOff }) => (toolsOff ? 'All is well.' : { calls: [BUSYWORK] });
    const { result, server } = await play(parentOf([delegate('work', 'brief')], child), { model, agents });
    expect(result.agents[1]).toMatchObject({ status: 'exhausted', reason: 'turns', turns: 2, text: 'All is well.' });
    const [first, last] = server.requests.filter(({ task }) => task === 'work');
    expect(last.raw).toContain('This is your last turn');
    expect(last.body.tools).toEqual(first.body.tools);
  });

  test('a finding from the first turn reaches the parent, marked as partial, when the child loops to its limit', async () => {
    const child = ({ turn }) => ({ text: turn === 0 ? 'Found a leak.' : [], calls: [BUSYWORK] });
    const { server, events } = await play(parentOf([delegate('work', 'brief')], child), { model, agents });
    expect(server.requests.at(-1).results[0]).toMatch(/exhausted.*turn limit.*partial.*Found a leak\./s);
    expect(events.filter(({ type, agentId }) => type === 'tool_started' && agentId === '1.1')).toHaveLength(1);
  });

  test("a parent gets one child's whole report, and the cause of another's failure", async () => {
    const report = 'finding '.repeat(640);
    const child = ({ task }) => (task === 'child 0' ? report : { status: 400, error: { message: 'Bad parameter' } });
    const { result, server } = await play(parentOf(fan(2), child), { model });
    expect(server.requests.at(-1).results.map(bare)).toEqual([
      report,
      expect.stringMatching(/failed.*HTTP 400: Bad parameter/),
    ]);
    expect(endings(result)).toEqual({ 1: 'completed', 1.1: 'completed', 1.2: 'failed: provider' });
  });

  test('a reply that is cut off or refused is not a completed one', async () => {
    const child = ({ task }) => ({ text: 'So far', stop: task === 'child 0' ? 'limit' : 'refusal' });
    const { result } = await play(parentOf(fan(2), child), { model });
    expect(endings(result)).toMatchObject({ 1.1: 'exhausted: tokens', 1.2: 'failed: refusal' });
    expect(result.agents[1].text).toBe('So far');
  });

  test("every event names its agent and parent, and usage sums to the server's ledger", async () => {
    const { result, events, server } = await play(
      ({ task, turn }) =>
        turn > 0 || task.startsWith('leaf')
          ? { text: ['a', 'b'] }
          : { calls: fan(2, task === 'root' ? 'lead' : 'leaf') },
      { model },
    );
    const { inputTokens, outputTokens } = server;
    expect(result.usage).toEqual({ inputTokens, outputTokens, cacheReadTokens: 0, cacheWriteTokens: 0, costUsd: null });
    const sum = (list) => list.reduce((total, { usage }) => total + usage.inputTokens, 0);
    expect([sum(result.agents), sum(events.filter(({ type }) => type === 'turn_ended'))]).toEqual([
      inputTokens,
      inputTokens,
    ]);

    expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
    expect(events.every(({ runId, time }) => runId === result.runId && time > 0)).toBe(true);
    expect(events.at(-1)).toMatchObject({ type: 'result', ...result });
    expect(result.agents).toHaveLength(7);
    for (const { id, parentId } of result.agents) {
      const own = events.filter(({ agentId }) => agentId === id);
      expect(new Set(own.map((event) => event.parentId))).toEqual(new Set([parentId]));
      expect([own[0].type, own.at(-1).type]).toEqual(['agent_queued', 'agent_ended']);
      expect(own.flatMap(({ type, text }) => (type === 'text' ? text : [])).join('')).toBe('ab');
    }
  });

  test('a request only ever grows at its end, and siblings share all but their task', async () => {
    const child = ({ turn }) => (turn < 2 ? { calls: [BUSYWORK] } : 'done');
    const { requests } = (await play(parentOf(fan(2), child), { model })).server;
    const [first, second, third] = requests.filter(({ task }) => task === 'child 0').map(({ raw }) => raw);
    const history = (raw) => raw.slice(0, raw.lastIndexOf(']'));
    expect([second.startsWith(history(first)), third.startsWith(history(second))]).toEqual([true, true]);
    expect(requests.find(({ task }) => task === 'child 1').raw).toBe(first.replace('child 0', 'child 1'));
    expect(first.length).toBeLessThan(10_000);
  });
});

test("when an agent fails, its parent still gets its children's reports and the files that it changed", async () => {
  const lead = [{ calls: [...fan(2), ['Write', { file_path: 'notes', content: '' }]] }, { status: 400 }];
  const child = ({ task, turn }) => (task === 'lead' ? lead[turn] : `Finding of ${task}.`);
  const { server } = await play(parentOf([delegate('lead')], child), { permissionMode: 'acceptEdits' });
  expect(server.requests.at(-1).results[0]).toMatch(
    /failed.*changed: notes.*1\.1\.1 .*Finding of child 0.*Finding of child 1/s,
  );
});
