// `troupe` without a command. docs/terminal.md describes it.

import { oneLine, openAgents, type WorkspaceOptions } from '../index.ts';
import { shortId } from '../presentation/results.ts';
import { ChatScreen } from './chat-screen.ts';
import { Display } from './display.ts';
import { LiveEngine } from './live-engine.ts';
import { Questions } from './questions.ts';
import { Session } from './session.ts';
import { setUp } from './setup.ts';
import { bold, dim } from './style.ts';

const INTERRUPTED = 130;

/** Resolves to the exit code. */
export async function openTerminal(options: WorkspaceOptions): Promise<number> {
  // Wrong flags and settings are refused before the screen is touched.
  const store = openAgents(options);
  const root = store.settings.agent === undefined ? undefined : store.show(store.settings.agent);
  const display = new Display();
  const questions = new Questions(display);
  const engines = new LiveEngine(display, questions);
  let session: Session | undefined;

  async function converse(): Promise<number> {
    display.print([`${bold('Troupe')} ${dim(oneLine(process.cwd()))}`]);
    const model = await setUp(display, options);
    if (!model) return INTERRUPTED;
    const opened = new Session(engines, await engines.open(options, model), options, model);
    session = opened;
    if (root?.fields.initialPrompt) void display.attempt(() => opened.say(''));
    await display.show((leave) => new ChatScreen(opened, leave));
    return 0;
  }

  try {
    return await Promise.race([converse(), interruption(display)]);
  } finally {
    await engines.close();
    const id = session?.conversationId;
    if (id) display.say(`To go on, start troupe and enter: /resume ${shortId(id)}`, 'gray');
    display.close();
  }
}

/** Resolves at the first signal, or when the terminal goes away. A second signal leaves at once. */
function interruption(display: Display): Promise<number> {
  return new Promise((resolve) => {
    let count = 0;
    const onSignal = (signal: string): void => {
      // That Ctrl-C was for the program that has the terminal.
      if (signal === 'SIGINT' && display.isLent) return;
      if (++count > 1 && signal !== 'SIGHUP') process.exit(INTERRUPTED);
      resolve(INTERRUPTED);
    };
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, onSignal);
    process.stdin.on('end', () => resolve(INTERRUPTED)).on('error', () => resolve(INTERRUPTED));
  });
}
