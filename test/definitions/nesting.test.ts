import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { parseTable } from '../../src/definitions/formats.ts';
import { overflowIn } from '../../src/definitions/yaml-depth.ts';
import { troupe } from '../support/command.ts';
import { folderWith } from '../support/scenario.ts';
import { agentFile, agentsIn } from './project.ts';

const TOO_DEEP = 'It is nested more than 100 levels deep.';
const lists = (levels, inner = '') => '['.repeat(levels) + inner + ']'.repeat(levels);
const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('\n');

test.each([
  ['lists', `hooks: ${lists(5000)}`, 4],
  ['lists that never close', `hooks: ${'['.repeat(60_000)}`, 4],
  ['maps', `hooks: ${'{a: '.repeat(5000)}${'}'.repeat(5000)}`, 4],
  ['pairs in lists', `hooks: ${'[a: '.repeat(60)}${']'.repeat(60)}`, 1],
  ['dashes', `hooks:\n${'- '.repeat(20_000)}a`, 5],
  ['explicit keys', `hooks:\n ${'? '.repeat(20_000)}a`, 5],
  ['indentation', lines(300, (index) => `${' '.repeat(index)}a:`), 104],
  ['aliases', lines(3, (index) => `k${index}: &k${index} ${lists(40, index ? `*k${index - 1}` : '')}`), 1],
  ['lists in a header that is not YAML', `color: ${'a: '.repeat(200)}\nhooks: ${lists(5000)}`, 5],
])('a header nested too deep by %s costs only its own file', (_, header, line) => {
  const store = agentsIn({
    '.claude/agents/a.md': agentFile(header),
    '.claude/agents/b.md': agentFile('', { name: 'b' }),
  });
  expect(store.diagnostics).toMatchObject([{ path: expect.stringMatching(/a\.md$/), line, message: TOO_DEEP }]);
  expect(store.show('b').description).toBe('Reviews.');
});

test.each([
  ['brackets in plain text', `See ${'['.repeat(500)}`, (text) => text],
  ['brackets in quotes', '[{'.repeat(500), (text) => `"${text}"`],
  ['brackets in a block', '[{'.repeat(500), (text) => `|\n  ${text}`],
  ['colons', `${'user: hi '.repeat(5000)}end`, (text) => text],
  ['colons on many lines', `Use it.\n${lines(300, () => 'user: say: hi')}`, (text) => text],
])('%s are no nesting', (_, description, written) => {
  const text = `---\nname: a\ndescription: ${written(description)}\ntools: Read\n---\nx`;
  expect(agentsIn({ '.claude/agents/a.md': text }).show('a')).toMatchObject({ description, tools: ['Read'] });
});

test('YAML and JSON are refused exactly when they are over the limit', () => {
  const steps = fc.integer({ min: 95, max: 104 }).chain((n) => fc.array(fc.boolean(), { minLength: n, maxLength: n }));
  fc.assert(
    fc.property(steps, fc.constantFrom('block', 'flow'), (levels, collectionStyle) => {
      const value = { top: levels.reduce((inner, isList) => (isList ? ['[', inner] : { a: '{', b: inner }), 1) };
      expect(overflowIn(stringify(value, { collectionStyle }))?.isProse).toBe(levels.length < 100 ? undefined : false);
      const parse = () => parseTable(JSON.stringify(value), 'a.json');
      if (levels.length < 100) expect(parse()).toEqual(value);
      else expect(parse).toThrow(TOO_DEEP);
    }),
    { seed: 3, numRuns: 40 },
  );
});

test.each([
  ['a.json', 'lists', `{"a": ${lists(50_000)}}`],
  ['a.json', 'wrong closers', `{"a": ${'[},'.repeat(50_000)}`],
  ['a.toml', 'lists', `a = ${lists(50_000)}`],
  ['a.toml', 'dotted keys', `${'a.'.repeat(50_000)}a = 1`],
  ['a.toml', 'a heading', `[${'a.'.repeat(50_000)}a]`],
])('%s nested too deep by %s is refused', (path, _, text) => {
  expect(() => parseTable(text, path)).toThrow(TOO_DEEP);
});

test.each([
  ['an agent file', ['agents', 'check']],
  ['--mcp-config', ['run', 'x', '--model', 'sim', '--mcp-config', 'deep.json']],
  ['a schema file', ['run', 'x', '--model', 'sim', '--json-schema', 'deep.json']],
  ['a schema', ['run', 'x', '--model', 'sim', '--json-schema', `{"a": ${lists(50_000)}}`]],
  ['--agents', ['run', 'x', '--model', 'sim', '--agents', `{"a": {"prompt": "p", "hooks": ${lists(50_000)}}}`]],
  ['a workload', ['simulate', '--workload', 'deep.yaml']],
])('the command names the depth of %s', async (kind, args) => {
  const cwd = folderWith({
    ...(kind === 'an agent file' && { '.claude/agents/a.md': agentFile(`hooks: ${lists(5000)}`) }),
    'deep.json': `{"a": ${lists(50_000)}}`,
    'deep.yaml': `agents: ${lists(5000)}`,
  });
  const { stdout, stderr, exitCode } = await troupe(args, { cwd });
  expect(stdout + stderr).toMatch(/100 levels/);
  expect(exitCode).toBe(kind === 'an agent file' ? 1 : 2);
});
