import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { TROUPE } from '../support/command.ts';
import { desk } from '../support/recorded.ts';
import { bash, delegate, script } from '../support/scenario.ts';

const small = script({ root: [[delegate('child')], 'The end.'], child: ['A finding.'] });

test('a torn last line is dropped, and the run goes on from the line before', async () => {
  const { server, start, command, lastJournal } = await desk(small);
  await start();
  const path = await lastJournal();
  const text = readFileSync(path, 'utf8');
  writeFileSync(path, text.slice(0, text.indexOf('The end.')));
  expect(await command('resume', 'last')).toMatchObject({ stdout: 'The end.', exitCode: 0 });
  expect(server.requests.map(({ task }) => task)).toEqual(['root', 'child', 'root', 'root']);
  expect((await command('show', 'last')).stdout).toContain('completed.');
});

test.each([
  ['a changed letter', (text) => text.replace('A finding', 'A binding'), /damaged at line \d+/],
  ['a missing line', (text) => text.split('\n').toSpliced(4, 1).join('\n'), /damaged at line 5/],
  ['a broken last line that is whole', (text) => `${text.slice(0, -5)}\n`, /damaged at line \d+/],
  ['a newer format', (text) => text.replace('"version":1', '"version":2'), /version 2.*Upgrade Troupe/],
])('%s is refused, and nothing changes', async (_, spoil, message) => {
  const { server, start, command, lastJournal } = await desk(small);
  await start();
  const path = await lastJournal();
  const spoilt = spoil(readFileSync(path, 'utf8'));
  writeFileSync(path, spoilt);
  const files = readdirSync(dirname(path));
  for (const action of ['resume', 'show', 'stats']) {
    expect(await command(action, 'last')).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(message) });
  }
  expect([readFileSync(path, 'utf8'), readdirSync(dirname(path)), server.requests.length]).toEqual([spoilt, files, 3]);
});

test('when the journal can grow no more, the run stops, prints its results, and can be resumed', async () => {
  const { server, cwd, HOME, json, effects } = await desk(
    script({
      root: [[delegate('child')], { text: 'x'.repeat(200_000), calls: [bash('echo once >> effects')] }],
      child: ['A finding.'],
    }),
  );
  const limited = ['-c', 'trap "" XFSZ; ulimit -f 100; exec "$@"', 'sh', process.execPath, TROUPE];
  const { stdout, stderr, exitCode } = await execa(
    'sh',
    [...limited, 'run', 'root', '--model', 'anthropic/m', '--allowed-tools', 'Bash'],
    {
      cwd,
      extendEnv: false,
      env: { PATH: process.env.PATH, HOME, ...server.env },
      reject: false,
    },
  );
  expect([exitCode, stdout.includes('A finding.'), readdirSync(cwd)]).toEqual([1, true, []]);
  expect(stderr).toMatch(/failed \(journal\).*cannot be written/);
  expect([(await json('runs')).runs[0].status, (await json('show', 'last')).reason]).toEqual(['failed', 'journal']);
  expect([(await json('resume', 'last')).status, effects()]).toEqual(['completed', ['once']]);
  expect((await json('show', 'last')).status).toBe('completed');
});

test('only the owner can read what a run stores, and no key is in it', async () => {
  const { server, start, HOME, cwd } = await desk(
    script({
      root: [
        [bash('cat key'), bash('for i in $(seq 9000); do cat key; done')],
        () => `It is ${server.env.ANTHROPIC_API_KEY}`,
      ],
    }),
  );
  writeFileSync(join(cwd, 'key'), server.env.ANTHROPIC_API_KEY);
  await start();
  const runs = join(HOME, '.troupe/runs');
  const paths = readdirSync(runs, { recursive: true })
    .filter((name) => !name.includes('lock.'))
    .map((name) => join(runs, name));
  const files = paths.filter((path) => statSync(path).isFile());
  expect([runs, ...paths].filter((path) => statSync(path).mode & 0o077)).toEqual([]);
  expect(files.map((path) => readFileSync(path, 'utf8').includes(server.env.ANTHROPIC_API_KEY))).toEqual([
    false,
    false,
  ]);
});
