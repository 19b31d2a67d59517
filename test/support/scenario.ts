import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { createEngine } from '../../src/index.ts';
import { startModelServer } from './model-server.js';

export const MODELS = ['anthropic/m', 'openai-compatible/m', 'openai/m', 'google/m'];

/** A folder with these files, removed after the test. */
export function folderWith(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'troupe-test-')));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A model server that fails the test if it gets an invalid request. */
export async function serverFor(respond, options) {
  const server = await startModelServer(respond, options);
  onTestFinished(() => {
    server.close();
    expect(server.violations).toEqual([]);
  });
  return server;
}

/** A real engine in a scratch project, with nothing of this machine's environment but PATH. */
export async function stage(respond, { files, env, window, ...options } = {}) {
  const server = await serverFor(respond, { window });
  const cwd = options.cwd ?? folderWith(files);
  const engine = await createEngine({
    model: 'openai-compatible/m',
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd, ...server.env, ...env },
    ...options,
  });
  onTestFinished(() => engine.close());
  return { server, engine, cwd };
}

/** Runs the task "root" to its end. */
export async function play(respond, options) {
  const scene = await stage(respond, options);
  const run = scene.engine.run('root');
  const events = await collect(run.events());
  return { ...scene, events, result: await run.result };
}

/** Has the root make these calls, a list for each turn, and returns each turn's results. */
export async function callTools(turns, options) {
  const scene = await play(({ turn }) => (turns[turn] ? { calls: turns[turn] } : 'done'), {
    permissionMode: 'bypassPermissions',
    ...options,
  });
  return { ...scene, results: scene.server.requests.slice(1).map(({ results }) => results) };
}

export async function collect(events) {
  const all = [];
  for await (const event of events) all.push(event);
  return all;
}

export const delegate = (prompt, subagent_type) => ['Agent', { prompt, subagent_type }];
export const background = (prompt, subagent_type) => ['Agent', { prompt, subagent_type, run_in_background: true }];
export const fan = (count, prefix = 'child', type = undefined) =>
  Array.from({ length: count }, (_, index) => delegate(`${prefix} ${index}`, type));
export const BUSYWORK = ['TodoWrite', { todos: [] }];
/** A report without the line that the engine adds to it. */
export const bare = (report) => report.replace(/\n\n\[Subagent [^\n]*\]$/, '');
/** A reply that never comes. */
export const SILENCE = () => {};

/** A promise that resolves once `arrive` has been called `count` times. */
export function meeting(count = 1) {
  let left = count;
  let open = () => {};
  const met = new Promise((resolve) => {
    open = resolve;
  });
  const arrive = () => {
    if (--left === 0) open();
    return met;
  };
  return { met, arrive };
}

export const endings = ({ agents }) =>
  Object.fromEntries(agents.map(({ id, status, reason }) => [id, reason ? `${status}: ${reason}` : status]));

export const bash = (command) => ['Bash', { command }];
export const write = (file_path, content = 'x') => ['Write', { file_path, content }];
export const read = (file_path) => ['Read', { file_path }];

/**
 * Replies by the first line of the task, and then by turn. A reply may be a list of calls, or a function of the request.
 * After its last reply, a task answers "done".
 */
export const script = (repliesByTask) => async (request) => {
  const given = repliesByTask[request.task.split('\n')[0]]?.[request.turn] ?? 'done';
  const reply = typeof given === 'function' && given !== SILENCE ? await given(request) : given;
  return Array.isArray(reply) ? { calls: reply } : reply;
};

/** The requests that one task made. */
export const requestsOf = ({ requests }, name) => requests.filter(({ task }) => task.split('\n')[0] === name);

/** Resolves to the first event from now on that has these fields. */
export async function eventOf(run, fields) {
  for await (const event of run.events([fields.type])) {
    if (Object.entries(fields).every(([name, value]) => event[name] === value)) return event;
  }
  throw new Error(`The run ended without ${JSON.stringify(fields)}`);
}

/** Each task makes its calls in its first turn, and then answers. `got(task)` is the results of those calls. */
export async function playCalls(callsByTask, options) {
  const nameOf = (task) => task.split('\n')[0];
  const scene = await play(
    ({ task, turn }) => (turn === 0 && callsByTask[nameOf(task)] ? { calls: callsByTask[nameOf(task)] } : 'done'),
    options,
  );
  return {
    ...scene,
    got: (name) =>
      scene.server.requests.find(({ task, turn }) => nameOf(task) === name && turn === 1).results.map(bare),
  };
}
