import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import xterm from '@xterm/headless';
import { expect, onTestFinished, vi } from 'vitest';
import { TROUPE } from '../support/command.ts';
import { folderWith, serverFor } from '../support/scenario.ts';

const HOST = fileURLToPath(new URL('pty-host.py', import.meta.url));

export const [ENTER, ESC, TAB, UP, DOWN, LEFT] = ['\r', '\x1b', '\t', '\x1b[A', '\x1b[B', '\x1b[D'];
export const ctrl = (letter) => String.fromCharCode(letter.charCodeAt(0) - 96);
export const paste = (pasted) => `\x1b[200~${pasted}\x1b[201~`;
export const READY = 'Ask anything';
export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 });

/** The built command on a real pseudo-terminal of 80 by 24, with a scratch HOME, read through a terminal emulator. */
export function launch(args, { cwd = folderWith(), home = folderWith(), env } = {}) {
  const terminal = new xterm.Terminal({ cols: 80, rows: 24, scrollback: 50_000, allowProposedApi: true });
  const host = spawn('python3', [HOST, '80', '24', process.execPath, TROUPE, ...args], {
    cwd,
    env: { PATH: process.env.PATH, HOME: home, TERM: 'xterm-256color', LANG: 'C.UTF-8', ...env },
    stdio: ['pipe', 'pipe', 'inherit', 'pipe'],
  });
  const [chunks, report, closed] = [[], text(host.stdio[3]), once(host, 'close')];
  host.stdout.on('data', (chunk) => {
    chunks.push(chunk);
    terminal.write(chunk);
  });
  onTestFinished(async () => {
    host.kill();
    await closed;
  });
  const rowsFrom = (first) => {
    const { active } = terminal.buffer;
    const rows = Array.from({ length: active.length - first }, (_, y) =>
      active.getLine(first + y).translateToString(true),
    );
    return rows
      .map((row) => row.trimEnd())
      .join('\n')
      .trimEnd();
  };
  const user = {
    cwd,
    home,
    terminal,
    screen: () => rowsFrom(terminal.buffer.active.baseY),
    /** With the scrollback. */
    all: () => rowsFrom(0),
    raw: () => Buffer.concat(chunks).toString(),
    type: (keys) => host.stdin.write(keys),
    sees: (wanted) => eventually(() => expect(user.screen()).toMatch(wanted)),
    /** Types, and waits for what that should bring. */
    async press(keys, wanted) {
      user.type(keys);
      await user.sees(wanted);
    },
    order: (words) => host.stdio[3].write(words),
    resize(columns, rows) {
      terminal.resize(columns, rows);
      user.order(`resize ${columns} ${rows}`);
    },
    async ending() {
      await closed;
      await new Promise((resolve) => terminal.write('', resolve));
      return JSON.parse(await report);
    },
  };
  return user;
}

/** A trusted project and a scripted model, at the first prompt. */
export async function converse(respond, { files, args = [], env, ...places } = {}) {
  const server = await serverFor(respond);
  const user = launch(['--model', 'openai-compatible/m', '--trust', ...args], {
    cwd: folderWith(files),
    ...places,
    env: { ...server.env, ...env },
  });
  await user.sees(READY);
  return { user, server };
}
