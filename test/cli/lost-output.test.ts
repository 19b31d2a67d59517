import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { TROUPE } from '../support/command.ts';
import { desk } from '../support/recorded.ts';

const FULL = 'troupe: Standard output cannot be written: no space left on device.';
const FILES = {
  'a.js': 'export const a = 1;\n',
  items: 'a\nb',
  '.claude/agents/long.md': `---\nname: long\ndescription: d\n---\n${'word '.repeat(50_000)}`,
};

/** `line` is a shell's command line, in which `"$@"` stands for the command. */
async function shellDesk(respond = () => 'The answer') {
  const made = await desk(respond, { files: FILES });
  const env = { PATH: process.env.PATH, HOME: made.HOME, ...made.server.env };
  const options = { cwd: made.cwd, env, extendEnv: false, reject: false, input: '' };
  return { ...made, shell: (line) => execa('bash', ['-c', line, '-', process.execPath, TROUPE], options) };
}

describe.skipIf(!existsSync('/dev/full'))('on a full disk', () => {
  test.each([
    '--version',
    'review a.js --model sim --output-format sarif',
    'review a.js --model sim --dry-run',
    'map {item} --items items --model sim',
    'agents export long',
    'runs',
    'simulate --seeds 1',
  ])('troupe %s says so once, and fails', async (words) => {
    const { shell } = await shellDesk();
    const { stderr, exitCode } = await shell(`"$@" ${words} > /dev/full`);
    expect(stderr.split(FULL)).toHaveLength(2);
    expect(exitCode).toBe(1);
  });

  test.each(['text', 'json', 'stream-json'])('a run in %s names the command that gives its result', async (format) => {
    const { shell, command } = await shellDesk();
    const lost = await shell(`"$@" run root --model anthropic/m --output-format ${format} > /dev/full`);
    const [, id] = /"troupe resume (\S+)"/.exec(lost.stderr);
    const again = format === 'stream-json' ? 'goes on with the run, and prints its result' : 'prints the result again';
    expect(lost.stderr.split('\n').at(-1)).toBe(`${FULL} "troupe resume ${id}" ${again}.`);
    expect(lost.exitCode).toBe(1);
    expect(await command('resume', id, '--output-format', 'text')).toMatchObject({ stdout: 'The answer', exitCode: 0 });
    for (const words of ['show last', 'show last --html'])
      expect(await shell(`"$@" ${words} > /dev/full`)).toMatchObject({ stderr: FULL, exitCode: 1 });
  });
});

describe('where only a part fits', () => {
  test('standard output is not cut short in silence', async () => {
    const { shell } = await shellDesk();
    expect(await shell('ulimit -f 100; "$@" agents export long > out')).toMatchObject({
      stderr: 'troupe: Standard output cannot be written: file too large.',
      exitCode: 1,
    });
  });

  test('an exported agent is not left half written', async () => {
    const { shell, cwd } = await shellDesk();
    const { stderr, exitCode } = await shell('ulimit -f 100; "$@" agents export long out.md');
    expect(stderr).toContain('out.md cannot be written: file too large.');
    expect([exitCode, existsSync(join(cwd, 'out.md'))]).toEqual([2, false]);
  });

  test('a page is named, and the table is still printed', async () => {
    const { shell } = await shellDesk();
    const { stdout, stderr, exitCode } = await shell('ulimit -f 1; "$@" simulate --seeds 1 --html page.html');
    expect(stderr).toBe('troupe: --html page.html cannot be written: file too large.');
    expect(stdout).toMatch(/policy/i);
    expect(exitCode).toBe(1);
  });
});

test('a report that fails does not cost the review its other reports', async () => {
  const { shell, cwd } = await shellDesk();
  // The first report's folder is there when it is checked, and gone when it is written.
  const hooks = { SubagentStart: [{ hooks: [{ type: 'command', command: 'rm -rf gone' }] }] };
  const { stderr, exitCode } = await shell(
    `mkdir -p gone ~/.troupe; echo '${JSON.stringify({ hooks })}' > ~/.troupe/settings.json
    "$@" review a.js --model sim --report gone/r.md --report r.json`,
  );
  expect(stderr).toContain('troupe: --report gone/r.md cannot be written: no such file or directory.');
  expect(JSON.parse(readFileSync(join(cwd, 'r.json'), 'utf8')).status).toBe('completed');
  expect(exitCode).toBe(1);
});

test('a reader that leaves is no failure', async () => {
  const { shell } = await shellDesk();
  const ended = await shell('set -o pipefail; "$@" agents export long | head -c 3');
  expect(ended).toMatchObject({ stdout: '---', stderr: '', exitCode: 0 });
});
