// `troupe` without a command. docs/terminal.md describes it.
import { startingNotes } from '../cli/follow.ts';
import { createEngine, type Engine, oneLine, openAgents, openRuns, type WorkspaceOptions } from '../index.ts';
import { ChatScreen } from './chat-screen.ts';
import { createAgentTool } from './create-agent-tool.ts';
import { Display } from './display.ts';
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
  let engine: Engine | undefined;
  let session: Session | undefined;

  async function converse(): Promise<number> {
    display.print([`${bold('Troupe')} ${dim(oneLine(process.cwd()))}`]);
    const model = await setUp(display, options);
    if (!model) return INTERRUPTED;
    const questions = new Questions(display);
    engine = await createEngine({
      ...options,
      model,
      discover: true,
      journalDir: openRuns().journalDir,
      tools: [createAgentTool(options)],
      approve: (request, { signal }) => questions.ask(request, signal),
    });
    display.redact = engine.redact;
    for (const note of startingNotes(engine.diagnostics)) display.say(note, 'yellow');
    const opened = new Session(display, engine, questions, options, model);
    session = opened;
    if (root?.fields.initialPrompt) void display.attempt(() => opened.say(''));
    await display.show((leave) => new ChatScreen(opened, leave));
    return 0;
  }

  try {
    return await Promise.race([converse(), interruption(display)]);
  } finally {
    await engine?.close();
    const id = session?.conversationId;
    if (id) display.say(`To go on, start troupe and enter: /resume ${id.slice(0, 8)}`, 'gray');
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
