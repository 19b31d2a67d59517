import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agentFile, delegateIn, projectWith } from './project.ts';

const skillFile = (name, more = '') => agentFile(more, { name, body: `Steps of ${name} for $ARGUMENTS.` });
const SKILLS = { '.claude/skills/lint/SKILL.md': skillFile('lint'), '.agents/skills/ship/SKILL.md': skillFile('ship') };
const useSkill = (skill) => ['Skill', { skill, args: 'v2' }];

test('a skill is offered by its description, loaded on request, and its files can be read', async () => {
  const home = {
    '.troupe/skills/mine/SKILL.md': skillFile('mine'),
    '.troupe/skills/mine/more.txt': 'extra',
    '.troupe/skills/off/SKILL.md': skillFile('off', 'disable-model-invocation: true'),
  };
  const project = projectWith(SKILLS, { home });
  const calls = [
    useSkill('ship'),
    ['Read', { file_path: join(project.env.HOME, '.troupe/skills/mine/more.txt') }],
    useSkill('off'),
  ];
  const { child, results } = await delegateIn(project, { type: 'general-purpose', calls });
  expect(child.raw).toContain('- lint: Reviews.');
  expect(child.raw).not.toContain('Steps of');
  expect(results).toEqual([
    expect.stringContaining('Steps of ship for v2.'),
    '1\textra\n',
    expect.stringContaining('not available'),
  ]);
});

test('skills preloads in a Claude Code file, and restricts in a Qoder file', async () => {
  const withSkills = (folder) =>
    delegateIn(projectWith({ ...SKILLS, [`${folder}/agents/x.md`]: agentFile('skills: lint') }), {
      calls: [useSkill('ship')],
    });
  const [claude, qoder] = [await withSkills('.claude'), await withSkills('.qoder')];
  expect([claude.child.system, claude.results[0]]).toEqual([
    expect.stringContaining('Steps of lint'),
    expect.stringContaining('Steps of ship'),
  ]);
  expect(qoder.child.raw).not.toMatch(/Steps of|- ship/);
  expect(qoder.results[0]).toContain('not available');
});

test.each([
  ['.claude', 'user', '~/.claude/agent-memory/a'],
  ['.claude', 'project', '.claude/agent-memory/a'],
  ['.qoder', 'local', '.troupe/agent-memory-local/a'],
])('an agent in %s with %s memory reads and writes %s, and nothing else', async (product, scope, place) => {
  const notes = { [`${place.replace('~/', '')}/MEMORY.md`]: `Known fact.\n${'filler\n'.repeat(199)}Past the limit.` };
  const agent = { [`${product}/agents/x.md`]: agentFile(`memory: ${scope}\ntools: Grep`) };
  const project =
    scope === 'user'
      ? projectWith(agent, { home: notes, trust: true })
      : projectWith({ ...agent, ...notes }, { trust: true });
  const folder = place.startsWith('~') ? place.replace('~', project.env.HOME) : join(project.cwd, place);
  const calls = [join(folder, 'new.md'), join(folder, '../b/new.md')].map((file_path) => [
    'Write',
    { file_path, content: 'Learnt.' },
  ]);
  const { child } = await delegateIn(project, { calls });
  expect(child.system).toContain('Known fact.');
  expect(child.system).not.toContain('Past the limit.');
  expect([readFileSync(join(folder, 'new.md'), 'utf8'), existsSync(join(folder, '../b'))]).toEqual(['Learnt.', false]);
});

test("the project's AGENTS.md files are in every prompt, from the root down", async () => {
  const project = projectWith({ 'AGENTS.md': 'Outer rule.', 'pkg/AGENTS.md': 'Inner rule.' });
  const { root, child } = await delegateIn({ ...project, cwd: `${project.cwd}/pkg` }, { type: 'Explore' });
  for (const { system } of [root, child]) expect(system).toMatch(/Outer rule\..*Inner rule\./s);
});
