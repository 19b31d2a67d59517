import { expect, test } from 'vitest';
import { bash, delegate, meeting, requestsOf, script } from '../support/scenario.ts';
import { converse, ctrl, DOWN, ENTER, ESC, eventually, paste, READY, UP } from './pty.ts';

const PAGE_DOWN = '\x1b[6~';
const CLERK = { '.troupe/agents/clerk.md': '---\ndescription: Asks.\ntools: AskUserQuestion\n---\nAsk.' };
const STORE = {
  question: 'Which store?',
  options: [
    { label: 'SQLite', description: 'One file.' },
    { label: 'Postgres', description: 'A server.' },
  ],
};
const PORT = { question: 'Which port?' };
const asking = (...questions) => ['AskUserQuestion', { questions }];

test('a question takes an option, typed words or no answer, and stays in the feed', async () => {
  const { user, server } = await converse(
    script({
      go: [[asking(STORE, { ...STORE, question: 'And for tests?' }, PORT, { question: 'Which user?' })], 'over'],
    }),
  );
  await user.press(
    `go${ENTER}`,
    /1 main asks\n {2}Which store\?\n\n❯ SQLite\n {4}One file\.\n {2}Postgres\n {4}A server\.\n {2}Type another answer\n.*\n.*Enter choose/,
  );
  await user.press(DOWN + ENTER, /And for tests\?[\s\S]*Enter choose/);
  // An empty answer is not taken, and typed words outlive a look at the options.
  await user.press(`${UP}${ENTER}in memory${UP}`, '❯ Postgres');
  await user.press(DOWN + ENTER, /Which port\?[\s\S]*Enter answer/);
  await user.press(`80${ctrl('c')}${paste('5432\nor 5433')}${ENTER}`, /Which user\?[\s\S]*Enter answer/);
  await user.press(ESC, READY);
  expect(server.requests[1].results[0]).toMatch(
    /answers: Postgres\n[\s\S]*answers: in memory\n[\s\S]*answers: 5432\nor 5433\n\nWhich user\?\nThe user gave no answer/,
  );
  expect(user.all()).toContain(
    [
      '1 main asks\n  Which store?\n> Postgres',
      '1 main asks\n  And for tests?\n> in memory',
      '1 main asks\n  Which port?\n> 5432\n  or 5433',
      '1 main asks\n  Which user?\n  You gave no answer.',
      '  over',
    ].join('\n\n'),
  );
});

test('a question queues with approvals, waits for a draft, and takes no key before it has settled', async () => {
  const [first, second] = [meeting(), meeting()];
  const { user, server } = await converse(
    script({
      go: [[delegate('port', 'clerk'), delegate('run')], 'settled'],
      port: [() => first.met.then(() => [asking(PORT)])],
      run: [() => second.met.then(() => [bash('touch made')])],
    }),
    { files: CLERK },
  );
  await user.press(`go${ENTER}hurry`, '> hurry');
  first.arrive();
  await user.sees('Waiting for your answer: 1');
  second.arrive();
  await user.sees('Waiting for your answer: 2');
  expect(user.screen()).not.toContain('Which port?');
  await user.press(`${ENTER}${ENTER}more`, /> more[\s\S]*tokens/);
  await user.press(ctrl('u'), /1\.1 main › clerk asks[\s\S]*Enter answer.*1 more waiting/);
  await user.press(`5432${ENTER}${ENTER}`, /\$ touch made[\s\S]*Enter choose/);
  await user.press(ESC, 'settled');
  expect(requestsOf(server, 'port')[1].results).toEqual(['Which port?\nThe user answers: 5432']);
  expect(requestsOf(server, 'run')[1].results[0]).toMatch(/denied|declined|refused|not allow/i);
});

test('a question is withdrawn when its agent is stopped, or the turn interrupted', async () => {
  const { user } = await converse(
    script({ go: [[delegate('store', 'clerk')], [asking(PORT)]], store: [[asking(STORE)]] }),
    { files: CLERK },
  );
  await user.press(`go${ENTER}`, 'Enter choose');
  await user.press(ctrl('t'), /Waiting for your answer: 1[\s\S]*1\.1 clerk.*asking/);
  await user.press(`${DOWN}x`, /1\.1 clerk.*cancelled/);
  await user.press(ESC, /Which store\?\n {2}The question was withdrawn\.[\s\S]*Which port\?[\s\S]*Enter answer/);
  await user.press(ctrl('c'), /Which port\?\n {2}The question was withdrawn\.[\s\S]*Interrupted\.[\s\S]*Ask anything/);
});

test('all of a long question and its options can be read, also in a small window', async () => {
  const options = Array.from({ length: 8 }, (_, index) => ({
    label: `option ${index}`,
    description: `${'word '.repeat(40)}end of ${index}`,
  }));
  const question = `${'line\n'.repeat(12)}Well?`;
  const { user, server } = await converse(script({ go: [[asking({ question, options })], 'over'] }));
  await user.press(`go${ENTER}`, /more lines: PgDn\n❯ option 0[\s\S]*option 7\n {2}Type another[\s\S]*Enter choose/);
  await user.press(PAGE_DOWN, /Well\?[\s\S]*end of 0/);
  await user.press(DOWN, /end of 1[\s\S]*❯ option 1/);
  user.resize(40, 12);
  await user.press(`${UP}${UP}none`, /1 main asks[\s\S]*❯ Type another answer\n> none/);
  user.type(ENTER);
  await eventually(() => expect(server.requests[1].results[0]).toMatch(/answers: none$/));
});

test('no escape sequence or key in a question reaches the terminal', async () => {
  const evil = 'sk-test-9876543210 \x1b]0;owned\x07\x1b[2J\x9b31m\u202e\n❯ Yes';
  const { user } = await converse(
    script({ go: [[asking({ question: evil, options: [{ label: evil, description: evil }] })], 'over'] }),
  );
  await user.press(`go${ENTER}`, 'Enter choose');
  expect(user.screen().match(/^❯/gm)).toHaveLength(1);
  await user.press(ENTER, READY);
  expect(user.all()).toMatch(/^> .*\\u001b\]0;owned/m);
  for (const piece of ['\x1b]', '\x07', '\x1b[2J', '\x9b', '\u202e', 'sk-test-9876543210'])
    expect(user.raw()).not.toContain(piece);
});
