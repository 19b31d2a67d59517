import { inTreeOrder } from '../cli/terminal-text.ts';
import type { AgentSnapshot } from '../index.ts';
import { dotted } from '../presentation/phrases.ts';
import type { Key } from './keyboard.ts';
import { Selection } from './lists.ts';
import type { Close, Frame, Screen, Size } from './screen.ts';
import type { Session } from './session.ts';
import { bold, dim } from './style.ts';
import { type Member, steer, TranscriptScreen } from './transcript-screen.ts';
import { describeStates, drawAgent } from './tree-rows.ts';

type Row = Member & { agent: AgentSnapshot };

const FILTERS: { name: string; keeps(agent: AgentSnapshot): boolean }[] = [
  { name: 'All agents', keeps: () => true },
  { name: 'At work', keeps: ({ state, endedAt }) => endedAt === null && state !== 'queued' },
  { name: 'Not completed', keeps: ({ state, endedAt }) => endedAt !== null && state !== 'completed' },
];

/** Every agent of the conversation, to open, message or stop. */
export class TreeScreen implements Screen {
  readonly #selection = new Selection();
  #filter = 0;
  #note = '';
  /** As last drawn, so that a key acts on the agent that the user saw. */
  #rows: Row[];

  constructor(
    readonly session: Session,
    readonly close: Close<void>,
  ) {
    this.#rows = this.#everyone();
  }

  draw({ columns, rows }: Size): Frame {
    const [everyone, filter, selection] = [this.#everyone(), FILTERS[this.#filter], this.#selection];
    const chosen = this.#rows[selection.index];
    this.#rows = everyone.filter(({ agent }) => filter?.keeps(agent));
    const moved = this.#rows.findIndex(({ run, id }) => run.id === chosen?.run.id && id === chosen.id);
    if (moved >= 0) selection.index = moved;
    const above = [...this.session.questions.reminder, ...(this.#note ? [this.#note] : [])];
    const list = selection.draw(this.#rows, rows - above.length - 1, ({ run, id, agent }) =>
      drawAgent(agent, this.session.activityOf(run, id), columns - 2),
    );
    const counts = dotted([describeStates(everyone.map(({ agent }) => agent)), selection.position(this.#rows.length)]);
    return {
      above,
      panel: [`${bold(filter?.name ?? '')}  ${dim(counts)}`, ...(list.length > 0 ? list : [dim('  None.')])],
      hints: '↑↓ move · Enter open · m message · x stop · Tab filter · Esc back',
    };
  }

  press(key: Key): void {
    const { session } = this;
    const row = this.#rows[this.#selection.index];
    this.#note = '';
    if (key.name === 'escape' || key.name === 'ctrl-t') this.close();
    else if (key.name === 'tab') this.#filter = (this.#filter + 1) % FILTERS.length;
    else if (!row || this.#selection.press(key, this.#rows.length)) return;
    else if (key.name === 'enter') void session.display.show((close) => new TranscriptScreen(session, row, close));
    else steer(session, row, key, (note) => (this.#note = note));
  }

  #everyone(): Row[] {
    return [...this.session.runs.values()].flatMap((run) =>
      Object.values(run.snapshot().agents)
        .sort((a, b) => inTreeOrder(a.id, b.id))
        .map((agent) => ({ run, id: agent.id, agent })),
    );
  }
}
