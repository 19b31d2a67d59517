import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { claudeCode } from '../../src/definitions/dialects/claude-code.ts';
import { kindOfKey, readFields } from '../../src/definitions/fields.ts';
import { readFrontMatter } from '../../src/definitions/front-matter.ts';
import { grantedTools } from '../../src/definitions/listing.ts';
import { openAgents } from '../../src/index.ts';
import { agentFile, agentsIn, projectWith } from './project.ts';

const PATH = '.claude/agents/a.md';
const BROKEN = '---\nname: a\ndescription: Use when: always\n';

test.each([
  ['a colon in the description', `${BROKEN}tools: Read\n---\nx`, 'Use when: always'],
  [
    'examples on lines of their own',
    '---\nname: a\ndescription: Use it.\n<example>\nuser: hi\nassistant: "Yes: sure"\n</example>\ntools: Read\n---\nx',
    'Use it.\n<example>\nuser: hi\nassistant: "Yes: sure"\n</example>',
  ],
  [
    'a quoted description that runs on',
    '---\nname: a\ndescription: "One "two"\nContext: three"\ntools:\n- Read\n---\nx',
    'One "two"\nContext: three',
  ],
  ['a list that opens on the next line', '---\nname: a\ndescription: d\ntools:\n[\n  "Read",\n]\n---\nx', 'd'],
  ['an unknown key with a colon after the tools', `${BROKEN}tools: Read\nvibe: calm: very\n---\nx`, 'Use when: always'],
  ['tools that slipped under the description', `${BROKEN}  tools: Read\n---\nx`, 'Use when: always'],
  ['no space after a key', '---\nname:a\ndescription:d\ntools:Read\n---\nx', 'd'],
  ['tabs and no-break spaces', '---\nname:\u00a0a\ndescription: d\ntools:\n\t- Read\n---\nx', 'd'],
  ['a star or an at sign to start with', '---\nname: a\ndescription: *Very* good\ntools: Read\n---\nx', '*Very* good'],
  ['odd fences', '---yaml\nname: a\ndescription: d\ntools: Read\n----------\nx', 'd'],
  ['a BOM, CRLF and a blank line', '\uFEFF\r\n---\r\nName: a\r\nDescription: d\r\nTools: read\r\n---\r\nx\r\n', 'd'],
  ['CRLF and a colon together', `${BROKEN}tools: Read\n---\nx`.replaceAll('\n', '\r\n'), 'Use when: always'],
  [
    'CRLF in a description of two lines',
    '---\r\nname: a\r\ndescription: |\r\n  One\r\n  Two\r\ntools: Read\r\n---\r\nx',
    'One\nTwo',
  ],
  ['an empty list of hooks', '---\nname: a\ndescription: d\nhooks: []\ntools: Read\n---\nx', 'd'],
  ['a written-out line break', '---\nname: a\ndescription: One\\nTwo\ntools: Read\n---\nx', 'One\nTwo'],
])('%s is read as it was meant', (_, text, description) => {
  const store = agentsIn({ [PATH]: text });
  expect(store.show('a')).toMatchObject({ description, tools: ['Read'], prompt: 'x' });
  expect(store.diagnostics.filter(({ severity }) => severity !== 'info')).toEqual([]);
});

test('no description, however it breaks the YAML, costs an agent its tool list', () => {
  const piece = fc.constantFrom(
    'a',
    ': ',
    '\n',
    '"',
    "'",
    ' #',
    '- ',
    '[',
    '{',
    '*',
    '&',
    '|',
    '>',
    '\\',
    '  ',
    '@',
    'user: ',
    '<example>',
  );
  const lists = fc.constantFrom('tools: Read, Grep', 'tools: [Read, Grep]', 'tools:\n  - Read\n  - Grep');
  const property = fc.property(
    fc.string({ unit: piece, maxLength: 12 }),
    lists,
    fc.boolean(),
    (text, list, isFirst) => {
      const header = isFirst ? `${list}\ndescription: ${text}` : `description: ${text}\n${list}`;
      const [entries] = readFrontMatter(`---\nname: a\n${header}\nmodel: m\n---\n`, kindOfKey).headers;
      expect(grantedTools(readFields(entries, '', claudeCode, []).traits)).toEqual(['Read', 'Grep']);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test.each([
  ['tools: Read, Gerp', { tools: ['Read'] }, 'Did you mean "Grep"?'],
  ['tools: Read, Bash(git diff', { tools: ['Read'] }, 'gets no Bash'],
  ['tools: 7', { tools: [] }, 'strictest'],
  ['tool: Read', { tools: ['Read'] }, 'taken to mean "tools"'],
  ["tools: '*'\ntools: [Read]", { tools: ['Read'] }, 'given twice'],
  ['tools: Read, Bash\ndisallowedTools: Bsh', { tools: ['Read'] }, 'taken to mean "Bash"'],
  ['tools: Read, Bash\ndisallowedTools: Bash(rm', { tools: ['Read'] }, 'gets no Bash'],
  ['disallowedTools: {a: b}', { tools: [] }, 'strictest'],
  ['tools: Read, Bash\npermission: {bash: never}', { tools: ['Read'] }, 'taken as deny'],
  ['permissionMode: careful', { permissionMode: 'plan' }, 'read-only'],
  ['readonly: perhaps', { permissionMode: 'plan' }, 'taken as true'],
  ['maxTurns: few', { fields: { maxTurns: 1 } }, 'taken as 1'],
  ['effort: meduim', { fields: { name: 'a' } }, 'Did you mean "medium"?'],
])('%j loads with its strictest reading, and a warning', (header, expected, message) => {
  const store = agentsIn({ [PATH]: agentFile(header) });
  expect(store.show('a')).toMatchObject(expected);
  const line = 3 + header.split('\n').length;
  expect(store.diagnostics).toContainEqual(
    expect.objectContaining({ line, severity: 'warning', message: expect.stringContaining(message) }),
  );
});

const bomb = [
  'a: &a [x, x]',
  ...[...'bcdefghij'].map((name, index) => `${name}: &${name} [${`*${'abcdefghi'[index]}, `.repeat(9)}]`),
].join('\n');

test.each([
  [PATH, 'Only notes.', 1, 'no header'],
  [PATH, '\n---\nname: a\n', 2, 'never closed'],
  [PATH, '---\ntitle: Notes\n---\nx', 2, 'neither a name nor a description'],
  [PATH, agentFile(bomb), 1, '100 YAML aliases'],
  [PATH, agentFile(`x: ${'['.repeat(70_000)}`), 1, '64 KiB'],
  [PATH, agentFile('', { body: 'x'.repeat(2 ** 20) }), 1, '1 MiB'],
  [PATH, Buffer.from(agentFile(), 'utf16le'), 1, 'UTF-16'],
  ['.cursor/agents/a.md', `Intro\n${agentFile('readonly: true')}`, 5, 'outside a header'],
  ['.cursor/agents/a.md', 'name: a\nreadonly: true\n---\nx', 2, 'outside a header'],
  ['.codex/agents/a.toml', 'name = "a"\nsecret = sk-123', 2, 'Invalid TOML'],
  ['.qwen/subagents/a.json', '{\n"name" "a"}', 2, 'colon expected'],
])('%s (%#) is skipped for a stated reason, and stops no other', (path, text, line, message) => {
  const store = agentsIn({
    [path]: text,
    '.claude/agents/z.md': agentFile('', { name: 'z' }),
    '.claude/agents/README.md': '',
  });
  expect(store.list().filter(({ source }) => source === 'project')).toMatchObject([{ name: 'z' }]);
  expect(store.diagnostics).toMatchObject([{ line, severity: 'error', message: expect.stringContaining(message) }]);
  expect(store.diagnostics[0].message).not.toContain('sk-123');
  expect(() => store.show('a')).toThrow(message);
});

test('links are followed once, and broken links and loops do no harm', () => {
  const project = projectWith({ [PATH]: agentFile(), '.cursor/keep': '' });
  symlinkSync('../.claude/agents', join(project.cwd, '.cursor/agents'));
  for (const [name, target] of [
    ['loop', '.'],
    ['gone.md', 'nowhere'],
    ['self.md', 'self.md'],
  ])
    symlinkSync(target, join(project.cwd, '.claude/agents', name));
  const store = openAgents(project);
  expect(store.list().filter(({ path }) => path)).toMatchObject([{ name: 'a', dialect: 'claude-code' }]);
  expect(store.diagnostics).toEqual([]);
});

test.each([
  'disallowedTools: Write Edit Bash',
  'disallowedTools: Bash (too dangerous), Write (never)',
  'disallowedTools:\n* Write\n* Bash',
  'disallowedTools: Bash[rm *], Write; Edit',
  'disallowedTools:\n  Bash\n  Write',
  'disallowedTools: Write，Edit、Bash',
  'disallowedTools: Edit, Write and Bash',
  'tools: "*, !Bash, !Write"',
  'allowed tools: Read',
  'Disallowed Tools: Bash, Write',
  'tools = Read',
  'tools Read',
  'tools\n- Read',
  'tools： Read',
  '- tools: Read',
  '**tools**: Read',
  'skills:\n  - a\n  tools: Read',
  'more text\n---\nstill text\ntools: Read',
  'tools:\n  allow: [Read]',
  'tools:\n  Read: yes',
  'tools: Read Grep',
  'tools:\n* Read\n* Grep',
  'tools: Read\nDo not use Edit, Write, Bash',
  'tools: Read // not Edit, Write, Bash',
  'tools: Read\n<!-- Edit, Write, Bash -->',
  'tools: [Read # Edit, Write, Bash',
  '<example>\nName: Alice\nSteps:\n- one\nTools: uses linters\nPermissions: some\n</example>\ntools: Read',
])('after a broken description, %j leaves Read, and neither Write nor Bash', (lines) => {
  const { tools, fields } = agentsIn({ [PATH]: `${BROKEN}${lines}\n---\nx` }).show('a');
  expect(['Read', 'Write', 'Bash'].filter((tool) => tools.includes(tool))).toEqual(['Read']);
  expect(fields.maxTurns).toBeUndefined();
});

test.each([
  ['agentFiles', '/dev/zero', 'a regular file or a folder'],
  ['agentDirs', '/dev/zero', 'a regular file or a folder'],
  ['pluginDirs', '/dev/zero', 'a folder'],
  ['pluginDirs', PATH, 'a folder'],
])('%s refuses %s', (option, path, wanted) => {
  expect(() => agentsIn({ [PATH]: agentFile() }, { [option]: [path] })).toThrow(
    `${option} names ${path}, which is not ${wanted}.`,
  );
});

test('a device that settings name as a folder of agents is reported', () => {
  const store = agentsIn({}, { home: { '.troupe/settings.json': '{"agentDirs": ["/dev/zero"]}' } });
  expect(store.diagnostics).toMatchObject([{ path: '/dev/zero', message: 'It is not a folder.' }]);
});
