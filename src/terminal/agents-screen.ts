import { describeDiagnostic } from '../cli/agent-text.ts';
import { agentsCommand } from '../cli/agents-command.ts';
import { fit, wrap } from '../cli/cells.ts';
import { type AgentSummary, type Diagnostic, oneLine, plural, type Scope } from '../index.ts';
import { describeFault, dotted } from '../presentation/phrases.ts';
import { actOn, type Desk, importAgent, pathOf } from './agent-actions.ts';
import { createByHand, createFromWish } from './agent-wizard.ts';
import { read } from './dialogs.ts';
import type { Key } from './keyboard.ts';
import { Selection } from './lists.ts';
import type { Close, Frame, Screen, Size } from './screen.ts';
import type { Session } from './session.ts';
import { dim, inAgentColour, inverse, tint } from './style.ts';

interface Row {
  label: string;
  open(): Promise<unknown>;
}

const PROBLEMS = 'problems';
const ALWAYS_SHOWN = ['project', 'user', 'built-in'];
const NAME_WIDTH = 22;
const SHELL_WORD = /"[^"]*"|'[^']*'|(?:\\.|\S)+/g;

/** `/agents`. With words, it is `troupe agents`. */
export async function manageAgents(session: Session, rest: string, send: (message: string) => void): Promise<void> {
  const { display, options } = session;
  const voice = {
    print: (text: string): void => display.say(text),
    warn: (line: string): void => display.say(line, 'yellow'),
  };
  session.reload();
  const words = rest.match(SHELL_WORD)?.map(pathOf) ?? [];
  if (rest === '' || rest === 'manage') {
    const message = await display.show<string>((close) => new AgentsScreen(session, close));
    if (message) send(message);
  } else if (rest === 'reload') voice.print(describeLoad(session));
  else if (words[0] === 'create' && words.length <= 2) await createByHand({ session, ...voice }, 'project', words[1]);
  else await agentsCommand(words, { options, extras: {} }, voice);
  session.reload();
}

/** The definitions, a tab for each source. It closes with a message to send, if the user runs one. */
class AgentsScreen implements Screen {
  readonly #selection = new Selection();
  readonly #desk: Desk;
  #tab = 'project';
  /** What the last action had to say. */
  #notes: string[] = [];

  constructor(
    readonly session: Session,
    readonly close: Close<string>,
  ) {
    const { display } = session;
    this.#desk = {
      session,
      print: (text) => void this.#notes.push(display.safe(text.replace(`${process.cwd()}/`, ''))),
      warn: (line) => void this.#notes.push(tint('yellow', display.safe(line))),
    };
  }

  draw({ columns, rows }: Size): Frame {
    // The no-break space keeps a tab on one row.
    const tabs = this.#tabs.map((tab) => {
      const label = ` ${tab}\u00a0${tab === PROBLEMS ? problemsOf(this.session).length : this.#agentsIn(tab).length} `;
      return tab === this.#tab ? inverse(`[${label.trim()}]`) : tab === PROBLEMS ? tint('yellow', label) : label;
    });
    const head = [...wrap(`Agents  ${tabs.join(' ')}`, columns).map((row) => row.replaceAll('\u00a0', ' ')), ''];
    const notes = this.#notes.flatMap((note) => wrap(note, columns));
    const above = this.session.questions.reminder;
    const items = this.#rows;
    const room = rows - above.length - head.length - notes.length - 1;
    const list = this.#selection.draw(items, room, ({ label }) => label);
    return {
      above,
      panel: [...head, ...list, ...(notes.length > 0 ? ['', ...notes] : [])],
      hints: dotted([
        'Tab source · ↑↓ move · Enter open · r reload · Esc close',
        this.#selection.position(items.length),
      ]),
    };
  }

  press(key: Key): void {
    const step = { tab: 1, right: 1, 'shift-tab': -1, left: -1 }[key.name];
    const [tabs, rows] = [this.#tabs, this.#rows];
    this.#notes = [];
    if (step) {
      this.#tab = tabs.at((tabs.indexOf(this.#tab) + step) % tabs.length) ?? 'project';
      this.#selection.index = 0;
    } else if (key.name === 'escape') this.close();
    else if (key.name === 'enter') void this.#do(() => rows[this.#selection.index]?.open());
    else if (key.text === 'r') void this.#do(() => undefined).then(() => this.#desk.print(describeLoad(this.session)));
    else this.#selection.press(key, rows.length);
  }

  async #do(action: () => unknown): Promise<void> {
    try {
      await action();
      this.session.reload();
    } catch (error) {
      this.#desk.warn(describeFault(error));
    }
    if (!this.#tabs.includes(this.#tab)) this.#tab = 'project';
    this.session.display.refresh(true);
  }

  get #tabs(): string[] {
    const sources = this.session.agents.list().map(({ source }) => source);
    return [...new Set([...ALWAYS_SHOWN, ...sources]), ...(problemsOf(this.session).length > 0 ? [PROBLEMS] : [])];
  }

  get #rows(): Row[] {
    const [desk, tab] = [this.#desk, this.#tab];
    if (tab === PROBLEMS)
      return problemsOf(this.session)
        .map(describeDiagnostic)
        .map((text) => ({ label: oneLine(text), open: () => read(this.session.display, 'Problem', text) }));
    const agents = this.#agentsIn(tab).map((agent) => ({
      label: drawSummary(agent),
      open: () => actOn(agent, desk, this.close),
    }));
    return tab === 'project' || tab === 'user' ? [...this.#creators(tab), ...agents] : agents;
  }

  #creators(scope: Scope): Row[] {
    return [
      { label: '+ Create from a description', open: () => createFromWish(this.#desk, scope) },
      { label: '+ Create step by step', open: () => createByHand(this.#desk, scope) },
      { label: '+ Import a file', open: () => importAgent(this.#desk, scope) },
    ];
  }

  #agentsIn(tab: string): AgentSummary[] {
    return this.session.agents.list().filter(({ source }) => source === tab);
  }
}

function drawSummary({ name, color, description, enabled, shadowed, heldBack }: AgentSummary): string {
  const marks = [shadowed && '(shadowed) ', !enabled && '(disabled) ', heldBack.length > 0 && '(not trusted) '];
  return `${inAgentColour(color, fit(oneLine(name), NAME_WIDTH))} ${tint('yellow', marks.filter(Boolean).join(''))}${dim(oneLine(description.slice(0, 300)))}`;
}

function problemsOf({ agents }: Session): Diagnostic[] {
  return agents.diagnostics.filter(({ severity }) => severity !== 'info');
}

function describeLoad(session: Session): string {
  return `Loaded ${plural(session.agents.list().length, 'agent')}, with ${plural(problemsOf(session).length, 'problem')}.`;
}
