import { expect, test } from 'vitest';
import { ModelChooser } from '../../src/engine/model-choice.ts';
import { Gateway } from '../../src/gateway/gateway.ts';
import { delegate, play } from '../support/scenario.ts';
import { agentFile, delegateIn, projectWith } from './project.ts';

const withHeader = (header, options) => projectWith({ '.claude/agents/x.md': agentFile(header) }, options);
const PARENT = 'claude-sonnet-4-6';

test.each([
  ['haiku', 'claude-haiku-5-5'],
  ['flash', 'claude-haiku-5-5'],
  ['performance', 'claude-opus-5-6'],
  ['sonnet', PARENT],
  ['inherit', PARENT],
  ['claude-opus-4-8', 'claude-opus-4-8'],
  ['[GPT-5, Claude Opus 4.7 (copilot)]', 'claude-opus-4-7'],
])('under Anthropic, %s is %s', async (hint, model) => {
  const { child, warnings } = await delegateIn(withHeader(`model: ${hint}`));
  expect([child.model, warnings]).toEqual([model, []]);
});

test.each([
  ['haiku', 'openai/m', 'openai/gpt-6-luna'],
  ['GPT-5 mini (copilot)', 'openai/m', 'openai/gpt-5-mini'],
  ['[claude-opus-4-8, gemini-3.8-flash, gpt-5.5]', 'openai/m', 'openai/gpt-5.5'],
  ['pro', 'google/m', 'google/gemini-4-argon'],
  ['flash', 'google/gemini-2.5-flash', 'google/gemini-2.5-flash'],
  ['[GPT-5, Gemini 2.5 Pro]', 'google/m', 'google/gemini-2.5-pro'],
  ['gpt-5.5', 'openrouter/m', 'openrouter/openai/gpt-5.5'],
  ['google/gemini-4-argon', 'openrouter/m', 'openrouter/google/gemini-4-argon'],
  ['openai/gpt-oss-20b', 'openai-compatible/m', 'openai-compatible/openai/gpt-oss-20b'],
])('%s under %s is %s', (hint, parent, model) => {
  const env = {
    OPENAI_API_KEY: 'k',
    GEMINI_API_KEY: 'k',
    OPENROUTER_API_KEY: 'k',
    OPENAI_BASE_URL: 'http://127.0.0.1:1',
  };
  const gateway = new Gateway({ env, providers: {}, idleTimeoutMs: 1 });
  const hints = hint.replace(/^\[|\]$/g, '').split(', ');
  const chosen = new ModelChooser(gateway).choose({ hints, isTrusted: true }, gateway.model(parent));
  expect([chosen.model.name, chosen.why]).toEqual([model, undefined]);
});

test.each([
  ['claude-sonnet-5', 'openai/m', "not one of openai's"],
  ['gpt-5.5', 'google/m', "not one of google's"],
  ['gemini-2.5-pro', `anthropic/${PARENT}`, "not one of anthropic's"],
  ['haiku', 'openai-compatible/m', 'modelAliases'],
  ['openai-compatible/other', `anthropic/${PARENT}`, 'Only a trusted definition'],
])("%s under %s falls back to the parent's, with a warning", async (hint, model, why) => {
  const { result, warnings } = await delegateIn(withHeader(`model: ${hint}`), { model });
  expect([result.agents[1].model, warnings]).toEqual([model, [expect.stringContaining(why)]]);
});

test("another provider is reached by a trusted definition or the user's aliases, but never by a model's own choice", async () => {
  const modelOf = async (project, options) => (await delegateIn(project, options)).result.agents[1].model;
  const home = { '.troupe/settings.json': '{"modelAliases": {"fast": "openai-compatible/local"}}' };
  const choosing = (model) => ({ call: ['Agent', { prompt: 'child', subagent_type: 'a', model }] });
  expect(await modelOf(withHeader('model: openai-compatible/other', { trust: true }))).toBe('openai-compatible/other');
  expect(await modelOf(withHeader('model: haiku', { home }))).toBe('openai-compatible/local');
  expect(await modelOf(withHeader('', { trust: true }), choosing('openai-compatible/other'))).toBe(
    `anthropic/${PARENT}`,
  );
  expect(await modelOf(withHeader('model: haiku'), choosing('strong'))).toBe('anthropic/claude-opus-5-6');
});

test('a provider without a key cannot be had, and a simulated run stays offline', async () => {
  const { warnings } = await delegateIn(withHeader('model: deepseek/x', { trust: true }));
  expect(warnings).toEqual([expect.stringContaining('DEEPSEEK_API_KEY')]);
  const { server, result } = await play(() => '', {
    ...withHeader('model: anthropic/x', { trust: true }),
    model: 'sim',
    agent: 'a',
  });
  expect([result.agents[0].model, server.requests]).toEqual(['sim', []]);
});

test("a model that the server does not have falls back to the parent's, and is asked for only once", async () => {
  const { result, server, events } = await play(({ model, task, turn }) => {
    if (model === 'gone') return { status: 404 };
    return task === 'root' && turn < 2 ? { calls: [delegate('child', 'a')] } : 'done';
  }, withHeader('model: gone'));
  expect(result.agents.map(({ status, model }) => `${status} ${model}`)).toEqual(
    Array(3).fill('completed openai-compatible/m'),
  );
  expect(server.requests.filter(({ model }) => model === 'gone')).toHaveLength(1);
  expect(events.filter(({ type }) => type === 'warning')).toMatchObject([
    { message: expect.stringContaining('cannot be had') },
  ]);
});

test.each([
  ['anthropic/claude-sonnet-4-6', 'high', { temperature: 0, output_config: { effort: 'high' } }],
  ['anthropic/claude-sonnet-4-6', 'xhigh', { temperature: 0 }],
  ['anthropic/claude-haiku-4-5', 'high', { temperature: 0 }],
  ['anthropic/claude-opus-5-6', 'xhigh', { output_config: { effort: 'xhigh' } }],
  ['openai-compatible/m', 'low', { temperature: 0, reasoning_effort: 'low' }],
])('%s, asked for effort %s and temperature 0, is sent %o', async (model, effort, sent) => {
  const { child } = await delegateIn(withHeader(`effort: ${effort}\ntemperature: 0`), { model });
  const { temperature, output_config, reasoning_effort } = child.body;
  expect({ temperature, output_config, reasoning_effort }).toEqual(sent);
});

test('an effort that the server refuses is dropped, and the rest is kept', async () => {
  const refusal = { status: 400, error: { message: "Unsupported value: 'reasoning_effort'" } };
  const { result, server } = await play(({ body }) => (body.reasoning_effort ? refusal : 'done'), {
    ...withHeader('effort: max\ntemperature: 1'),
    agent: 'a',
  });
  expect([result.status, server.requests.length, server.requests[1].body.temperature]).toEqual(['completed', 2, 1]);
});
