import { cut, wrap } from '../cli/cells.ts';
import { notice } from '../cli/notices.ts';
import { WHERE_TO_LOOK } from '../cli/report.ts';
import {
  type AgentResult,
  describeEnding,
  formatDuration,
  labelOf,
  oneLine,
  plural,
  type RunEvent,
  type RunResult,
} from '../index.ts';
import { dotted } from '../presentation/phrases.ts';
import { describeWorktrees, unfinishedAmong } from '../presentation/results.ts';
import type { Activity } from './activity.ts';
import type { Display } from './display.ts';
import { MarkdownStream, markdownRows } from './markdown.ts';
import { dim, inAgentColour, tint } from './style.ts';

/** Of each kind, a turn gets this many lines. The tree has the rest. */
const MOST_LINES = 8;
/** The feed tells of these calls in other ways. */
const TOLD_ELSEWHERE = ['Agent', 'AgentSwarm', 'AskUserQuestion'];

/** Tells one turn in the feed. */
export class Narrator {
  readonly #display: Display;
  readonly #answer = new MarkdownStream();
  readonly #counts = new Map<string, number>();
  readonly #ended = new Map<string, AgentResult>();
  readonly #startedAt = Date.now();
  #streamed = '';
  #lastReply = '';

  /** `warnings` holds those that earlier turns have given. */
  constructor(
    display: Display,
    readonly warnings: Set<string>,
  ) {
    this.#display = display;
  }

  get tail(): string[] {
    return this.#answer.tail(this.#columns);
  }

  /** `activity` is that of the event's agent, before the event. */
  take(event: RunEvent, activity: Activity | undefined): void {
    if ('parentId' in event && event.parentId === null) this.#takeFromRoot(event, activity);
    else if (event.type === 'agent_ended') this.#announce(event.agent, activity?.inBackground ?? false);
    const line = event.type !== 'agent_ended' && notice(event, true);
    if (!line || this.warnings.has(line) || !this.#hasRoomFor(event.type)) return;
    if (event.type === 'warning') this.warnings.add(line);
    this.#display.say(line, 'yellow');
  }

  conclude(result: RunResult): void {
    const display = this.#display;
    this.#endReply();
    // An answer by schema, or from a remote agent, is not streamed.
    if (result.status === 'completed' && !this.#lastReply && result.text)
      display.print(markdownRows(display.redact(result.text), this.#columns));
    const below = [...this.#ended.values()];
    const unfinished = unfinishedAmong(below).length;
    display.gap();
    for (const line of describeWorktrees(below)) display.say(line);
    if (result.status === 'cancelled') display.say('Interrupted.', 'yellow');
    else if (result.status === 'failed') display.say(`The turn ${describeEnding(result)}`, 'red');
    else if (result.status === 'exhausted')
      display.say(`The turn ${describeEnding(result)} (see ${WHERE_TO_LOOK[result.reason]})`, 'yellow');
    const figures = [
      below.length > 0 && plural(below.length, 'subagent'),
      unfinished > 0 && `${unfinished} not completed`,
      formatDuration(Date.now() - this.#startedAt),
      result.simulated && 'simulated: no model was called',
      below.length > 0 && 'Ctrl-T to open',
    ];
    display.print([dim(`  ${dotted(figures)}`), '']);
  }

  get #columns(): number {
    return this.#display.size.columns;
  }

  #takeFromRoot(event: RunEvent, activity: Activity | undefined): void {
    const display = this.#display;
    if (event.type === 'text') {
      if (!this.#streamed) display.gap();
      this.#streamed += event.text;
      display.print(this.#answer.add(event.text, this.#columns));
    } else if (event.type === 'turn_ended') {
      this.#lastReply = this.#streamed;
      this.#endReply();
    } else if (event.type === 'retry') {
      const voided = this.#streamed ? ' The reply above is void.' : '';
      this.#endReply();
      display.say(`Retrying in ${formatDuration(event.delayMs)}: ${event.error}${voided}`, 'yellow');
    } else if (event.type === 'compacted') display.say('The context was summarised, to make room.', 'gray');
    else if (event.type === 'tool_ended') {
      if (TOLD_ELSEWHERE.includes(event.tool) && !(event.isError && this.#hasRoomFor('refusal'))) return;
      const [first = '', ...others] = display.safe(event.preview).trim().split('\n');
      const outcome = event.tool === 'Read' && !event.isError ? '' : first + (others.length > 0 ? ' …' : '');
      const room = this.#columns - 5;
      display.print([
        `${tint(event.isError ? 'red' : 'green', '●')} ${cut(activity?.openCalls.get(event.callId) ?? oneLine(event.tool), room)}`,
        ...(outcome ? [dim(`  └ ${cut(outcome.replaceAll(`${process.cwd()}/`, ''), room)}`)] : []),
      ]);
    }
  }

  #endReply(): void {
    this.#display.print(this.#answer.end(this.#columns));
    if (this.#streamed) this.#display.gap();
    this.#streamed = '';
  }

  #announce(agent: AgentResult, inBackground: boolean): void {
    const display = this.#display;
    this.#ended.set(agent.id, agent);
    const isCompleted = agent.status === 'completed';
    const isRoutine = agent.status === 'cancelled' || (isCompleted && agent.depth > 1);
    if (!inBackground && !agent.showOutput && (isRoutine || !this.#hasRoomFor(agent.status))) return;
    const name = inAgentColour(agent.color, oneLine(display.redact(labelOf(agent))));
    const ending = oneLine(`${inBackground ? '(background) ' : ''}${describeEnding(agent)}`);
    const mark = isCompleted ? tint('green', '✓ ') : tint('red', '✗ ');
    display.print(wrap(`${name} ${ending}`, this.#columns, mark, '  '));
    if (agent.showOutput && agent.text) display.print([...markdownRows(display.redact(agent.text), this.#columns), '']);
  }

  #hasRoomFor(kind: string): boolean {
    const count = (this.#counts.get(kind) ?? 0) + 1;
    this.#counts.set(kind, count);
    if (count === MOST_LINES + 1) this.#display.print([dim('  … and more like it')]);
    return count <= MOST_LINES;
  }
}
