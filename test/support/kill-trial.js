// One seed's nested run, played once in peace and once under kills, and the checks that the two must pass.
import assert from 'node:assert';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { startModelServer } from './model-server.js';
import { seeded } from './seeded.js';

const HOST = fileURLToPath(new URL('../fixtures/doomed-host.js', import.meta.url));
const PROCESS_KILLS = 3;

/** Resolves to how many threads and processes were killed, and how many calls were then marked unknown. */
export async function killTrial(seed) {
  const random = seeded(seed);
  const plans = new Map();
  addPlan(plans, 'root', 0, random);
  const options = {
    model: random.pick(['anthropic/claude-opus-5-6', 'openai-compatible/m']),
    maxThreads: random.pick([1, 3, 16]),
    maxConcurrent: random.pick([1, 4, 16]),
  };
  const moment = (target) => ({
    target,
    afterEvents: 1 + random.upTo(70),
    delayMs: random.upTo(8),
    choice: random.upTo(99),
  });
  const lives = Array.from({ length: PROCESS_KILLS }, () => [moment('thread'), moment('thread'), moment('process')]);
  const peace = await playLives(plans, options, []);
  const war = await playLives(plans, options, lives);

  assert.deepEqual(
    war.answers.map((answer) => answer.replaceAll('unknown', 'ok')),
    peace.answers,
  );
  assert.deepEqual([...new Set(war.effects)], war.effects, 'a side effect happened twice');
  const unknown = war.answers.flatMap((answer) => answer.match(/\S+(?==unknown)/g) ?? []);
  const certain = (effects) => effects.filter((effect) => !unknown.includes(effect));
  assert.deepEqual(certain(war.effects), certain(peace.effects));
  const count = (target) => war.kills.filter((each) => each === target).length;
  return { threads: count('thread'), processes: count('process'), unknown: unknown.length };
}

/** A plan is an agent's calls, turn by turn. */
function addPlan(plans, name, depth, random) {
  const turns = [];
  plans.set(name, turns);
  for (let turn = 0, count = 2 + random.upTo(1); turn < count; turn++) {
    turns.push(
      Array.from({ length: 1 + random.upTo(2) }, (_, position) => {
        const label = `${name}-${turn}${position}`;
        if (depth < 2 && (random.chance(0.35) || label === 'root-00')) {
          addPlan(plans, label, depth + 1, random);
          return ['Agent', { prompt: label, run_in_background: random.chance(0.4) }];
        }
        return random.pick([
          ['Bash', { command: `echo ${label} >> effects; sleep 0.005` }],
          ['Append', { line: label }],
          ['Write', { file_path: label, content: label }],
          ['Glob', { pattern: label }],
        ]);
      }),
    );
  }
}

/** An answer says how each of the agent's calls went, and names each report as often as the agent got it. */
function replyTo({ task, turn, results, raw }, plans) {
  const turns = plans.get(task);
  const outcomes =
    turn > turns.length ? [] : results.map((text, position) => `${task}-${turn - 1}${position}=${outcomeOf(text)}`);
  if (turn < turns.length)
    return {
      thinking: 'Next.',
      text: outcomes.map((each) => `«${each}»`).join('') || [],
      calls: turns[turn],
      delayMs: 2,
    };
  const earlier = [...raw.matchAll(/«(.*?)»/g)]
    .map(([, outcome]) => outcome)
    .filter((each) => each.startsWith(task) && each.indexOf('=') === task.length + 3);
  const reports = [...raw.matchAll(/REPORT (\S+) /g)].map(([, name]) => name).filter((name) => name !== task);
  const marked = [...new Set([...earlier, ...outcomes])].map((each) => `«${each}»`);
  return `REPORT ${task} after ${reports.sort().join()} ${marked.join(' ')}`;
}

function outcomeOf(text) {
  if (text.includes('outcome of this call is unknown')) return 'unknown';
  return text.startsWith('Error: ') ? text : 'ok';
}

async function playLives(plans, options, lives) {
  const cwd = mkdtempSync(join(tmpdir(), 'troupe-kills-'));
  const server = await startModelServer((request) => replyTo(request, plans));
  const all = { ...options, cwd, journalDir: join(cwd, '.runs'), permissionMode: 'bypassPermissions' };
  const kills = [];
  try {
    for (const life of [...lives, []]) {
      const { stdout, stderr, signal } = await execa(
        process.execPath,
        [HOST, JSON.stringify({ options: all, kills: life })],
        {
          extendEnv: false,
          env: { PATH: process.env.PATH, HOME: cwd, ...server.env },
          reject: false,
          timeout: 40_000,
        },
      );
      assert.match(stderr, /^(killed \w+\n?)*$/);
      kills.push(...(stderr.match(/thread|process/g) ?? []));
      if (signal === 'SIGKILL') continue;
      assert(stdout, 'the run did not end');
      checkRequests(server);
      const answers = JSON.parse(stdout).agents.map(
        ({ status, text, error }) => `${text.replace(/[«»]/g, '')} ${error ?? status}`,
      );
      const log = join(cwd, 'effects');
      return {
        kills,
        answers: answers.sort(),
        effects: existsSync(log) ? readFileSync(log, 'utf8').split('\n').filter(Boolean).sort() : [],
      };
    }
  } finally {
    server.close();
    rmSync(cwd, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Only a call that was out at the moment of a kill may be made again. */
function checkRequests({ violations, requests }) {
  assert.deepEqual(violations, []);
  const latest = new Map();
  for (const { task, turn } of requests) {
    assert(turn >= (latest.get(task) ?? 0), `${task} went back to turn ${turn}`);
    latest.set(task, turn);
  }
}
