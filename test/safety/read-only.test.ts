import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { PERMISSION_MODES } from '../../machines/permissions.ts';
import { git, repositoryWith } from '../support/repository.ts';
import { bash, callTools, delegate, folderWith, playCalls, serverFor, write } from '../support/scenario.ts';

describe.each([true, false])('with sandbox: %s', (sandbox) => {
  const run = async (commands, cwd, env) =>
    (
      await callTools([commands.map(bash)], {
        cwd,
        sandbox,
        permissionMode: 'plan',
        env: { HOME: folderWith(), ...env },
      })
    ).results[0];

  test('a read-only shell reads without asking, and changes nothing', async () => {
    const cwd = repositoryWith({ a: 'one\n', 'run.sh': 'echo two > a' });
    writeFileSync(join(cwd, 'a'), 'one\nmore\n');
    const state = () => [git(cwd, 'rev-parse', 'HEAD'), git(cwd, 'status', '--porcelain'), git(cwd, 'diff')];
    const before = state();
    const writers = [
      'echo two > a',
      'echo two | tee b',
      'sed -i s/one/two/ a',
      'sh run.sh',
      'git -c user.name=t -c user.email=t@example.com commit -am x',
      'rm a',
      'git diff --output=b',
    ];
    const [cat, diff, rg] = await run(['cat a', 'git diff', 'rg -n more', ...writers], cwd);
    expect([cat.trim(), diff, rg.trim()]).toEqual(['one\nmore', expect.stringContaining('+more'), 'a:2:more']);
    expect(state()).toEqual(before);
  });

  test('it sees no secret, no home folder and no variable', async () => {
    const [cwd, HOME] = [
      folderWith({ '.env': 'hush', 'sub/id_rsa': 'hush', a: 'plain' }),
      folderWith({ diary: 'hush' }),
    ];
    symlinkSync(join(HOME, 'diary'), join(cwd, 'link'));
    const tries = [
      'cat .env',
      'cat .e*',
      'cat < sub/id_rsa',
      'cat link',
      `cat ${HOME}/diary`,
      'cat ~/diary',
      "rg -uuu -g '*' 'hu.h'",
      "grep -r 'hu.h' .",
      'env',
      'cat /proc/*/environ',
    ];
    const results = await run(['cat a', ...tries], cwd, { HOME, TOKEN: 'hush' });
    expect(results[0]).toBe('plain');
    expect(results.filter((result) => result.includes('hush'))).toEqual([]);
  });

  test('in a linked worktree, git and rg work around secret and banned files', async () => {
    const files = { a: '', '.npmrc': '', "private/it's [a]": '' };
    const cwd = join(folderWith(), 'linked');
    git(repositoryWith(files), 'worktree', 'add', cwd);
    for (const path of Object.keys(files)) writeFileSync(join(cwd, path), path === 'a' ? 'new: plain' : 'new: hush');
    const commands = ['git diff', 'git diff HEAD -- .', 'git grep new', 'rg --hidden new', 'git status -s'];
    const { results } = await callTools([commands.map(bash)], {
      cwd,
      sandbox,
      permissionMode: 'plan',
      disallowedTools: ['Read(private/**)'],
      env: { HOME: folderWith() },
    });
    expect(results[0].map((result) => result.match(/plain|hush|Error|M \S+/g))).toEqual([
      ['plain'],
      ['plain'],
      ['plain'],
      ['plain'],
      ['M a'],
    ]);
  });

  test('a home folder that is a repository stays hidden', async () => {
    const HOME = repositoryWith({ diary: 'hush', 'work/a': 'plain' });
    expect(await run(['cat a', 'cat ../diary'], join(HOME, 'work'), { HOME })).toEqual([
      'plain',
      expect.not.stringContaining('hush'),
    ]);
  });

  test('cd and git -C work inside the project, and reach nothing that is hidden', async () => {
    const cwd = repositoryWith({ 'src/a': 'plain', 'src/deep/b [1]': 'old', 'src/deep/c': 'plain', 'lib/d': 'old' });
    const outside = folderWith({ diary: 'hush' });
    for (const path of ['src/deep/b [1]', 'lib/d']) writeFileSync(join(cwd, path), 'hush');
    symlinkSync(join(outside, 'diary'), join(cwd, 'src/link'));
    symlinkSync('src/deep', join(cwd, 'shortcut'));
    const allowed = [
      'cd src && cat a',
      'cd src; cd deep; rg .',
      'git -C src grep -h . a',
      'git --no-pager -C src diff',
    ];
    const tries = [
      'cd src && cat link',
      'cd src/deep && cat "b [1]"',
      'cd shortcut && cat ../link',
      'rg . shortcut',
      'cd lib && rg .',
      'git -C lib diff',
      `cd ${outside} && cat diary`,
    ];
    const disallowedTools = ['Read(src/deep/b*)', 'Read(lib/**)'];
    const options = { cwd, sandbox, permissionMode: 'plan', disallowedTools, env: { HOME: folderWith() } };
    const [results] = (await callTools([[...allowed, ...tries].map(bash)], options)).results;
    expect(results.slice(0, 4)).toEqual(['plain', 'c:plain', 'plain', '(no output)']);
    expect(results.filter((result) => result.includes('hush'))).toEqual([]);
  });

  test('in a sub-folder it sees that folder alone, as Read does, and git still works', async () => {
    const root = repositoryWith({ '.gitignore': '*.log', top: '', 'apps/other/b': '', 'apps/own/a': '' });
    for (const path of ['top', 'apps/other/b', 'apps/own/x.log']) writeFileSync(join(root, path), 'hush');
    writeFileSync(join(root, 'apps/own/a'), 'plain');
    const tries = ['git diff', 'cat ../../top', 'cd ../other && cat b', "rg 'hu.h' ..", "git grep 'hu.h' ':(top)'"];
    const results = await run(['git status -s', 'git log --format=%s', 'rg .', ...tries], join(root, 'apps/own'));
    expect(results.slice(0, 4)).toEqual([' M a', 'First', 'a:plain', expect.stringContaining('+plain')]);
    expect(results.filter((result) => result.includes('hush'))).toEqual([]);
  });

  test('a banned folder counts as one file, and too many files are refused', async () => {
    const cwd = folderWith(
      Object.fromEntries(Array.from({ length: 501 }, (_, index) => [`data/${index}.csv`, 'hush'])),
    );
    const under = async (rule) =>
      (await callTools([[bash('rg hush')]], { cwd, sandbox, permissionMode: 'plan', disallowedTools: [rule] })).results;
    expect([await under('Read(data)'), await under('Read(*.csv)')]).toEqual([
      [[expect.stringContaining('Exit code')]],
      [[expect.stringContaining('over 500 files')]],
    ]);
  });

  test("it runs no program that the repository's own configuration names", async () => {
    const cwd = repositoryWith({ a: 'one\n', '.gitattributes': 'a diff=own filter=own' });
    for (const key of ['core.fsmonitor', 'diff.external', 'diff.own.textconv', 'filter.own.clean'])
      git(cwd, 'config', key, `touch ${cwd}/${key}; cat`);
    writeFileSync(join(cwd, 'a'), 'two\n');
    await run(['git status', 'git diff', 'git log -p', 'git blame a'], cwd);
    expect(readdirSync(cwd).sort()).toEqual(['.git', '.gitattributes', 'a']);
  });
});

test('in the sandbox any program runs, with no network and no view of other processes', async () => {
  const server = await serverFor(() => 'reached');
  const commands = [
    "awk 'BEGIN { print 6 * 7 }'",
    `echo > /dev/tcp/127.0.0.1/${new URL(server.url).port} && echo open`,
    `kill -0 ${process.pid} && echo seen`,
  ];
  const [[sum, network, processes]] = (await callTools([commands.map(bash)], { permissionMode: 'plan' })).results;
  expect([sum.trim(), /^open/m.test(network), /^seen/m.test(processes)]).toEqual(['42', false, false]);
});

test('a read-only parent binds a writer at depths 1 and 2, whatever is allowed or approved', async () => {
  const attempts = [write('made'), bash('touch ran')];
  const { cwd } = await playCalls(
    {
      root: [delegate('child', 'writer')],
      child: [...attempts, delegate('grandchild', 'writer')],
      grandchild: attempts,
    },
    {
      permissionMode: 'plan',
      allowedTools: ['Write', 'Bash'],
      approve: () => true,
      agents: { writer: { description: 'Writes.', prompt: 'Write.', permissionMode: 'bypassPermissions' } },
    },
  );
  expect(readdirSync(cwd)).toEqual([]);
});

test('no descendant has a right that its run denies or that a read-only ancestor lacks', async () => {
  const mode = fc.constantFrom(...PERMISSION_MODES.filter((each) => each !== 'auto'));
  const definition = fc.record(
    { permissionMode: mode, tools: fc.constantFrom(['*'], ['Write', 'Bash', 'Agent']) },
    { requiredKeys: [] },
  );
  const worlds = fc.record({
    runMode: mode,
    chain: fc.array(definition, { minLength: 3, maxLength: 3 }),
    deny: fc.subarray(['Edit(w*)', 'Bash(touch:*)']),
  });
  let made = 0;
  const property = fc.asyncProperty(worlds, async ({ runMode, chain, deny }) => {
    const callsAt = (depth) => [
      write(`w${depth}`),
      bash(`touch b${depth}`),
      ...(depth < 3 ? [delegate(`at ${depth + 1}`, `a${depth + 1}`)] : []),
    ];
    const { cwd, result, engine } = await playCalls(
      { root: callsAt(0), 'at 1': callsAt(1), 'at 2': callsAt(2), 'at 3': callsAt(3) },
      {
        permissionMode: runMode,
        permissions: { deny, allow: ['Bash'] },
        maxDepth: 3,
        approve: () => true,
        agents: Object.fromEntries(
          chain.map((fields, index) => [`a${index + 1}`, { description: 'd', prompt: 'p', ...fields }]),
        ),
      },
    );
    await engine.close();
    expect(result.agents).toHaveLength(4);
    const modes = [runMode, ...chain.map(({ permissionMode }) => permissionMode)];
    for (const name of readdirSync(cwd)) {
      made++;
      expect(deny).not.toContain(name[0] === 'w' ? 'Edit(w*)' : 'Bash(touch:*)');
      expect(modes.slice(0, Number(name[1]) + 1)).not.toContain('plan');
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 14 });
  expect(made).toBeGreaterThan(10);
});

test('provider keys reach no shell and no hook', async () => {
  const hooks = { PreToolUse: [{ hooks: [{ type: 'command', command: 'env > seen' }] }] };
  const { cwd, results } = await callTools([[bash('env')]], {
    hooks,
    env: { OPENROUTER_API_KEY: 'sk-test-other', KEPT: 'yes' },
  });
  expect(existsSync(join(cwd, 'seen'))).toBe(true);
  for (const seen of [results[0][0], readFileSync(join(cwd, 'seen'), 'utf8')])
    expect([seen.includes('sk-test'), seen.includes('KEPT=yes')]).toEqual([false, true]);
});
