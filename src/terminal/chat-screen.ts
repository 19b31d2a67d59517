import { chooseRows } from '../cli/tree.ts';
import { formatDuration, oneLine, type PermissionMode } from '../index.ts';
import { dotted } from '../presentation/phrases.ts';
import { type Chat, obey, vocabularyOf } from './commands.ts';
import { Composer } from './composer.ts';
import type { Key } from './keyboard.ts';
import type { Close, Frame, Screen, Size } from './screen.ts';
import type { Session, Turn } from './session.ts';
import { dim, tint } from './style.ts';
import { describeStates, describeUsage, drawAgent } from './tree-rows.ts';
import { TreeScreen } from './tree-screen.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const MOST_TREE_ROWS = 12;
const MODES: PermissionMode[] = ['default', 'acceptEdits', 'plan'];

/** The lowest screen: the turn that is running, and the next message or the question that waits. */
export class ChatScreen implements Screen {
  readonly #composer: Composer;
  /** The key that leaves if it is pressed again. */
  #leavingKey = '';

  constructor(
    readonly session: Session,
    readonly leave: Close<void>,
  ) {
    this.#composer = new Composer(
      () => vocabularyOf(session),
      (message) => this.#send(message),
      (text) => session.display.redact(text),
    );
  }

  draw(size: Size): Frame {
    const { turn, questions } = this.session;
    const { columns, rows } = size;
    // A question waits for a draft, so that no key meant for a message can answer it.
    if (this.#hasDraft) questions.hide();
    const question = this.#hasDraft ? undefined : questions.draw(size);
    const placeholder = turn ? 'Steer the agent' : 'Ask anything, @ for an agent, / for commands';
    const frame = question ?? {
      panel: this.#composer.draw(columns, Math.max(rows >> 1, 2), placeholder),
      hints: this.#hints(),
    };
    const reminder = question ? [] : questions.reminder.map((row) => `${row}${dim(' (send or clear this first)')}`);
    const room = rows - frame.panel.length - reminder.length;
    return { ...frame, above: [...(turn ? this.#drawTurn(turn, columns, room) : []), ...reminder] };
  }

  press(key: Key): void {
    const { session } = this;
    const isRepeated = this.#leavingKey === key.name;
    this.#leavingKey = '';
    if (!this.#hasDraft && session.questions.press(key)) return;
    if (key.name === 'ctrl-c' && this.#hasDraft) this.#composer.clear();
    else if (key.name === 'ctrl-c' && session.turn && !session.turn.isStopping) session.interrupt();
    else if (key.name === 'ctrl-c' || (key.name === 'ctrl-d' && !this.#hasDraft)) {
      if (isRepeated || (key.name === 'ctrl-d' && !session.turn)) this.leave();
      this.#leavingKey = key.name;
    } else if (this.#composer.press(key)) return;
    else if (key.name === 'escape') session.interrupt();
    else if (key.name === 'ctrl-z') this.#suspend();
    else if (key.name === 'shift-tab') this.#nextMode();
    else if (key.name === 'ctrl-t') {
      session.questions.hide();
      void session.display.show((close) => new TreeScreen(session, close));
    }
  }

  get #hasDraft(): boolean {
    return this.#composer.editor.text !== '';
  }

  #send(message: string): void {
    const { display, questions } = this.session;
    display.gap();
    display.echo(message);
    questions.hide();
    const chat: Chat = { leave: this.leave, send: (next) => this.#composer.send(next) };
    void display.attempt(() => obey(message, this.session, chat));
  }

  #nextMode(): void {
    const { session } = this;
    const modes = [...new Set([...MODES, session.modeInSettings])];
    session.requireIdle();
    session.permissionMode = modes[(modes.indexOf(session.permissionMode) + 1) % modes.length] ?? 'default';
  }

  /** Not during a turn, whose streams and threads would time out meanwhile. */
  #suspend(): void {
    this.session.requireIdle();
    void this.session.display.lend(() => process.kill(0, 'SIGTSTP'));
  }

  #hints(): string {
    if (this.#leavingKey) return `Press Ctrl-${this.#leavingKey.slice(-1).toUpperCase()} again to leave.`;
    const { model, permissionMode, isSwarm, usage, runs } = this.session;
    return dotted([
      permissionMode !== 'default' && tint('yellow', permissionMode),
      isSwarm && tint('cyan', 'swarm'),
      oneLine(model),
      runs.size > 0 ? describeUsage(usage) : '/help',
    ]);
  }

  #drawTurn({ run, narrator, startedAt, agentIds, isStopping }: Turn, columns: number, room: number): string[] {
    const { agents } = run.snapshot();
    const cast = [...agentIds].flatMap((id) => agents[id] ?? []);
    const { tail } = narrator;
    const treeRoom = Math.min(MOST_TREE_ROWS, room - 2 - Math.min(tail.length, 3));
    const hasTree = cast.length > 1 || agents['1']?.state !== 'thinking';
    const shown = hasTree ? chooseRows(Object.fromEntries(cast.map((agent) => [agent.id, agent])), treeRoom) : [];
    const elapsedMs = Date.now() - startedAt;
    const status = dotted([
      isStopping ? 'Stopping' : formatDuration(elapsedMs),
      cast.length > 1 && describeStates(cast.slice(1)),
      'Esc interrupt',
      cast.length > 1 && 'Ctrl-T',
    ]);
    return [
      ...tail,
      ...(tail.length > 0 ? [''] : []),
      ...shown.map((agent) => `  ${drawAgent(agent, this.session.activityOf(run, agent.id), columns - 2)}`),
      `${tint('cyan', SPINNER.charAt(Math.floor(elapsedMs / 100) % SPINNER.length))} ${dim(status)}`,
    ];
  }
}
