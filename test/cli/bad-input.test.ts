import { expect, test } from 'vitest';
import { troupe } from '../support/command.ts';
import { folderWith, serverFor } from '../support/scenario.ts';

test.each([
  ['run x', 'No model is set. Pass --model'],
  ['run x --model anthropic/m', 'Set ANTHROPIC_API_KEY'],
  ['run x --model antropic/m', 'Did you mean "anthropic"?'],
  ['run x --model gpt-5', 'PROVIDER/ID'],
  ['run x --model openai-compatible/m', 'Set OPENAI_BASE_URL'],
  ['run x --model sim --agent explor', 'Did you mean "Explore"?'],
  ['run x --model sim --max-turn 3', 'Did you mean "--max-turns"?'],
  ['run x --model sim --max-concurrent 0', '--max-concurrent must be a whole number from 1 up.'],
  ['run x --model sim --max-depth two', '--max-depth must be a whole number'],
  ['run x --model sim --timeout 90', '--timeout must be a time with its unit'],
  ['run x --model sim --output-format xml', 'must be one of text, json, stream-json'],
  ['run x --model sim --permission-mode yes', '--permission-mode must be one of'],
  [
    'run x --model sim --disallowed-tools Bsh',
    '--disallowed-tools holds the rule "Bsh", which names an unknown tool. Did you mean "Bash"?',
  ],
  ['run x --model sim --agents {', '--agents is not valid JSON'],
  ['run x --model sim --agents [1]', '--agents must be an object'],
  ['run x --model sim --agents {"a":{}}', '--agents "a": It needs a description'],
  ['run x --model sim --policy best', 'Use fifo, depth-first'],
  ['run x --model --trust', '--model needs a value'],
  ['run --model sim', 'The task is empty'],
  ['run x --model sim --agent-file nowhere.md', '--agent-file names nowhere.md, which does not exist'],
  ['run x --model sim --json', 'Use --output-format json'],
  ['agents lsit', 'Did you mean "list"?'],
  ['agents show', 'Usage: troupe agents show NAME'],
  ['agents remove Explore', 'Disable it instead'],
  ['agents create ../x --description d', 'is no name for an agent'],
  ['agents create x --description d --tools Gerp', 'Did you mean "Grep"?'],
  ['agents import nowhere.md', 'nowhere.md'],
  ['rnu x', 'Did you mean "run"?'],
])('troupe %s: one line, and exit code 2', async (line, message) => {
  const { stdout, stderr, exitCode } = await troupe(line.split(' '));
  expect([stdout, exitCode]).toEqual(['', 2]);
  expect(stderr).toMatch(/^troupe: [^\n]+$/);
  expect(stderr).toContain(message);
});

test('a model that the server does not know gets one line, and exit code 2', async () => {
  const server = await serverFor(() => ({ status: 404, error: { message: 'model: nope' } }));
  const { stderr, exitCode } = await troupe(['run', 'x', '--model', 'anthropic/nope'], server);
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(/^[^\n]*Check the model id "nope"[^\n]*$/);
});

test('a broken agent file is a warning, unless it was asked for', async () => {
  const cwd = folderWith({ '.claude/agents/bad.md': '---\nname: bad\n' });
  const [other, asked] = await Promise.all(
    [[], ['--agent', 'bad']].map((flags) => troupe(['run', 'x', '--model', 'sim', ...flags], { cwd })),
  );
  expect([other.exitCode, asked.exitCode]).toEqual([0, 2]);
  expect(other.stderr).toMatch(/^.claude.agents.bad\.md:1: warning: The header is never closed/);
  expect(asked.stderr).toMatch(/^troupe: .*bad\.md:1: The header is never closed[^\n]*$/);
});
