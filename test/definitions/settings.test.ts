import { expect, test } from 'vitest';
import { loadWorkspace } from '../../src/index.ts';
import { folderWith, play, serverFor } from '../support/scenario.ts';

const withSettings = (settings) =>
  folderWith({ '.troupe/settings.json': typeof settings === 'string' ? settings : JSON.stringify(settings) });
const load = (user, project, { env, trust } = {}) =>
  loadWorkspace({ cwd: withSettings(project), env: { HOME: withSettings(user), ...env }, trust });

const project = {
  model: 'x/y',
  maxAgents: 9999,
  maxDepth: 1,
  permissionMode: 'bypassPermissions',
  disallowedTools: ['Bash'],
};

test("an untrusted project's settings can only restrict, and one line says what was held back", () => {
  const { options, diagnostics } = load({ model: 'sim', disallowedTools: ['Write'] }, project);
  expect(options).toMatchObject({ model: 'sim', maxDepth: 1, disallowedTools: ['Write', 'Bash'] });
  expect([options.maxAgents, options.permissionMode]).toEqual([undefined, undefined]);
  expect(diagnostics).toMatchObject([
    { message: expect.stringMatching(/model, maxAgents, permissionMode\. Pass --trust/) },
  ]);
});

test("a trusted project's settings win over the user's, and TROUPE_MODEL over both", () => {
  expect(load({ model: 'sim' }, project, { trust: true })).toMatchObject({ options: project, diagnostics: [] });
  expect(load({}, project, { trust: true, env: { TROUPE_MODEL: 'a/b' } }).options.model).toBe('a/b');
});

test('TROUPE_HOME moves the folder, and a BOM or an empty file does no harm', () => {
  const TROUPE_HOME = folderWith({ 'settings.json': '\uFEFF{\r\n"maxTurns": 7\r\n}\r\n' });
  expect(load({ maxTurns: 1 }, '\n', { env: { TROUPE_HOME } }).options.maxTurns).toBe(7);
});

test.each([
  ['{"maxTurns": 1,}', /settings\.json: It is not valid JSON/],
  ['{"maxturns": 1}', /settings\.json: Unknown option "maxturns". Did you mean "maxTurns"\?/],
  ['{"maxTurns": "1"}', /settings\.json: maxTurns must be a whole number/],
])('%s is refused, naming the file', (settings, message) => {
  expect(() => load(settings, {})).toThrow(message);
});

test('a provider can be added as data', async () => {
  const gateway = await serverFor(({ headers }) => headers.authorization);
  const providers = { corp: { baseUrl: `${gateway.url}/v1`, keyVariable: 'CORP_KEY' } };
  expect((await play(() => '', { model: 'corp/m', providers, env: { CORP_KEY: 'k' } })).result.text).toBe('Bearer k');
});
