import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  bash,
  callTools,
  delegate,
  fan,
  folderWith,
  meeting,
  play,
  playCalls,
  read,
  write,
} from '../support/scenario.ts';

function listener(answer = false) {
  const asked = [];
  return { asked, approve: (request) => asked.push(request) && answer };
}

const chain = { root: [delegate('child')], child: [delegate('grandchild')], grandchild: [bash('echo ran')] };

test("a grandchild's question reaches the host with its ancestry", async () => {
  const { asked, approve } = listener(true);
  const { got } = await playCalls(chain, { approve });
  expect(asked).toMatchObject([
    { agentId: '1.1.1', ancestry: ['main', 'general-purpose', 'general-purpose'], rule: 'Bash(echo ran)' },
  ]);
  expect(got('grandchild')[0].trim()).toBe('ran');
});

test('with nobody to ask it is denied at once', async () => {
  const { got, events } = await playCalls(chain);
  expect(got('grandchild')[0]).toMatch(/denied/i);
  expect(events.filter(({ type }) => type === 'tool_denied')).toMatchObject([{ agentId: '1.1.1', tool: 'Bash' }]);
});

test('two questions are answered in reverse order, while a third agent goes on', async () => {
  const [bothAsked, thirdWorked] = [meeting(2), meeting()];
  const answers = [];
  Promise.all([bothAsked.met, thirdWorked.met]).then(() => answers.toReversed().map((answer) => answer()));
  const approve = ({ agentId }) =>
    new Promise((resolve) => {
      answers.push(() => resolve(agentId === '1.1'));
      bothAsked.arrive();
    });
  const { cwd } = await play(
    async ({ task, turn }) => {
      if (task === 'child 2') return bothAsked.met.then(thirdWorked.arrive).then(() => 'done');
      return turn > 0 ? 'done' : { calls: task === 'root' ? fan(3) : [bash(`echo ${task} >> log`)] };
    },
    { approve },
  );
  expect(readFileSync(join(cwd, 'log'), 'utf8')).toBe('child 0\n');
});

test.each([
  ['once', 4],
  ['run', 3],
])('an approval for %s leads to %i questions', async (answer, questions) => {
  const { asked, approve } = listener(answer);
  await callTools([[write('a')], [write('b')], [write('.git/config')], [bash('true')]], {
    permissionMode: 'default',
    approve,
  });
  expect(asked).toHaveLength(questions);
});

test('secrets, links out of the project and configuration ask even under acceptEdits', async () => {
  const cwd = folderWith({ '.env': 'KEY=hush', '.env.example': 'KEY=', 'a.ts': 'KEY', 'config/keep': '' });
  symlinkSync('config', join(cwd, '.troupe'));
  symlinkSync(folderWith({ note: 'far' }), join(cwd, 'out'));
  symlinkSync('.env', join(cwd, 'innocent'));
  const { asked, approve } = listener();
  const risky = [
    read('.env'),
    read('innocent'),
    read('out/note'),
    write('out/new'),
    write('.claude/agents/x.md'),
    write('sub/.Troupe/settings.json'),
    write('.git/hooks/pre-commit'),
    write('config/settings.json'),
  ];
  const { results } = await callTools([[['Grep', { pattern: 'KEY' }], read('.env.example'), write('b.ts'), ...risky]], {
    cwd,
    permissionMode: 'acceptEdits',
    approve,
  });
  expect(asked.map(({ input }) => input.file_path).sort()).toEqual(risky.map(([, input]) => input.file_path).sort());
  expect(results[0][0].split('\n').sort()).toEqual(['.env.example', 'a.ts']);
  expect(results[0].join()).not.toMatch(/hush|far/);
});

test('the order of rules is deny, ask, allow', async () => {
  const { asked, approve } = listener(true);
  const permissions = {
    allow: ['Bash(echo:*)', 'Edit(docs/**)'],
    ask: ['Bash(echo b:*)'],
    deny: ['Bash(echo c:*)', 'Read(private/**)'],
  };
  const calls = [bash('echo a'), bash('echo b'), bash('echo a && echo c'), write('docs/a.md'), read('private/a')];
  const { results } = await callTools([calls], {
    permissionMode: 'default',
    permissions,
    approve,
    files: { 'private/a': '' },
  });
  expect(results[0].map((result) => /denied/i.test(result))).toEqual([false, false, true, false, true]);
  expect(asked.map(({ rule }) => rule)).toEqual(['Bash(echo b)']);
});

test.each(['Bash(rm', 'Bsh(rm:*)', '', 'WebFetch(https://a.example)'])(
  'the rule %j is a configuration error',
  async (rule) => {
    await expect(play(() => 'done', { permissions: { deny: [rule] } })).rejects.toThrow('permissions.deny');
  },
);

test.each([
  ['{"ok": true}', 0],
  ['{"ok": false, "reason": "no"}', 1],
  ['rubbish', 1],
])('in auto, a judge that says %s leaves %i questions', async (verdict, questions) => {
  const { asked, approve } = listener(true);
  const { cwd, result } = await play(
    ({ task, turn }) => (task !== 'root' ? verdict : turn === 0 ? { calls: [bash('touch ran')] } : 'done'),
    { permissionMode: 'auto', approve, maxConcurrent: 1 },
  );
  expect([asked.length, existsSync(join(cwd, 'ran')), result.agents.map(({ type }) => type)]).toEqual([
    questions,
    true,
    ['main', 'judge'],
  ]);
});

test('the rule that a question suggests allows that call, and no secret or configuration', async () => {
  const calls = [
    write('a'),
    bash('echo a | cat > b'),
    write('.git/hooks/pre-commit'),
    write('.env'),
    write('.env.local'),
  ];
  const allowedTools = ['Edit(./**)', 'Bash(echo a | cat > b)', 'Edit(.env.l*)'];
  const { results } = await callTools([calls], { permissionMode: 'default', allowedTools });
  expect(results[0].map((result) => /denied/.test(result))).toEqual([false, false, true, true, false]);
});

test("a restriction holds for a link's own name, and for an absolute path with one slash", async () => {
  const cwd = folderWith({ 'real/a': '', 'other/a': '' });
  for (const link of ['banned', '.troupe']) symlinkSync('real', join(cwd, link));
  const calls = [read('banned/a'), read('other/a'), write('.troupe/settings.json')];
  const { results } = await callTools([calls], {
    cwd,
    permissionMode: 'acceptEdits',
    env: { HOME: folderWith() },
    disallowedTools: ['Read(banned/**)', `Read(${cwd}/other/**)`],
  });
  expect(results[0].map((result) => /denied/.test(result))).toEqual([true, true, true]);
});
