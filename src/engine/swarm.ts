import type { Ending, Failure } from '../../machines/ending.ts';
import type { Services } from '../../machines/protocol.ts';
import type { Job, Refusal } from '../../machines/supervisor/signals.ts';
import { messageOf } from '../../machines/text.ts';
import type { Dossier } from '../journal/dossier.ts';
import { callOfItem, type Item, itemAt, MAP_CALL, type Plan } from '../journal/plan.ts';
import { filesMatching } from '../services/glob.ts';
import { refusalAdvice } from './delegation.ts';
import { checkItems, checkPlan, itemResultOf, itemsText, tally } from './items.ts';
import type { ItemResult } from './results.ts';
import type { Seat } from './seat.ts';

const NOT_STARTED: Ending = { status: 'cancelled', reason: 'parent' };
/** After this many items in a row have failed for one reason, the rest would too. */
const MAX_FAILURES_IN_A_ROW = 20;

/** Carries out one plan under one agent. An item gets its agent only when one of the agents before it has ended. */
class Swarm {
  /** Why it gave up before its last item. */
  refusal: Refusal | undefined;
  failure: Failure | undefined;
  readonly #seat: Seat;
  readonly #call: string;
  readonly #plan: Plan;
  #failures: Failure[] = [];

  constructor(seat: Seat, call: string) {
    [this.#seat, this.#call] = [seat, call];
    this.#plan = seat.log.dossier.plans.get(call) as Plan;
  }

  async run(): Promise<ItemResult[]> {
    const positions = [...this.#plan.items.keys()];
    const statusAt = (index: number): string | undefined => this.#childAt(index)?.result?.status;
    // Those that have failed go last, or a run of them would keep a resume from ever reaching the rest.
    const waiting = [
      ...positions.filter((index) => statusAt(index) !== 'completed' && statusAt(index) !== 'failed'),
      ...positions.filter((index) => statusAt(index) === 'failed'),
    ];
    this.#announce(positions.length - waiting.length);
    await Promise.all(this.#byModel(waiting).map((line) => this.#runLine(line)));
    return this.#plan.items.map((_, index) => this.#resultAt(index));
  }

  /** So that the items of a throttled model hold up no others. */
  #byModel(waiting: number[]): number[][] {
    const { run, role } = this.#seat;
    const [modelOf, lines] = [new Map<string, string>(), new Map<string, number[]>()];
    for (const index of waiting) {
      const { agent: type = this.#plan.agent } = itemAt(this.#plan, index);
      const model = modelOf.get(type) ?? run.casting.child(role, { type, description: '' }).model.name;
      modelOf.set(type, model);
      if (!lines.get(model)?.push(index)) lines.set(model, [index]);
    }
    return [...lines.values()];
  }

  async #runLine(line: number[]): Promise<void> {
    const next = line.values();
    const work = async (): Promise<void> => {
      for (const index of next) await this.#runItem(index, 'given');
    };
    // One more than the slots, so that an agent is ready whenever one comes free.
    await Promise.all(Array.from({ length: Math.min(line.length, this.#seat.stage.maxConcurrent + 1) }, work));
  }

  get #isMap(): boolean {
    return this.#call === MAP_CALL;
  }

  async #runItem(index: number, kind: Job['item']): Promise<void> {
    const { family, run, signal } = this.#seat;
    if (signal.aborted || this.refusal || this.failure) return;
    const earlier = this.#childAt(index);
    // A map that is resumed tries again whatever did not complete.
    if (earlier && this.#isMap) family.revive(earlier);
    if (!earlier) this.refusal ??= await family.startItem({ call: this.#call, index }, this.#isMap ? kind : undefined);
    const child = this.#childAt(index);
    if (!child) return;
    await family.running.get(child.facts.id);
    const result = this.#resultAt(index);
    this.#count(result);
    if (!this.#isMap) return;
    run.events.emit({ type: 'item_ended', index, result });
    await Promise.all(this.#addFollowUps(result).map((added) => this.#runItem(added, 'follow-up')));
  }

  /** Returns their positions. */
  #addFollowUps(result: ItemResult): number[] {
    const { run, log } = this.#seat;
    try {
      const items: Item[] = run.followUp?.(result) ?? [];
      if (!Array.isArray(items)) throw new Error('it must return a list of items, at once.');
      if (items.length === 0) return [];
      checkItems(this.#plan.prompt, items);
      checkPlan({ ...this.#plan, items }, run.casting);
      const first = this.#plan.items.length;
      log.record({ type: 'items', call: this.#call, items });
      this.#announce(0);
      return items.map((_, index) => first + index);
    } catch (error) {
      this.failure ??= { reason: 'crash', error: `followUp failed: ${messageOf(error)}` };
      return [];
    }
  }

  #count(result: ItemResult): void {
    const failure = result.status === 'failed' ? { reason: result.reason, error: result.error } : undefined;
    this.#failures = failure ? [...this.#failures.filter(({ reason }) => reason === failure.reason), failure] : [];
    if (this.#failures.length >= Math.min(MAX_FAILURES_IN_A_ROW, this.#plan.items.length)) this.failure ??= failure;
  }

  #announce(completedBefore: number): void {
    if (this.#isMap)
      this.#seat.run.events.emit({ type: 'items_added', total: this.#plan.items.length, completedBefore });
  }

  #childAt(index: number): Dossier | undefined {
    return this.#seat.log.dossier.byCall.get(callOfItem(this.#call, index));
  }

  #resultAt(index: number): ItemResult {
    return itemResultOf(itemAt(this.#plan, index).item, this.#childAt(index), NOT_STARTED);
  }
}

/** The whole life of a map's root, which has neither an actor nor a model. */
export async function runMap(seat: Seat): Promise<Ending> {
  seat.mailbox.isClosed = true;
  seat.lendSlot('waitingForChildren');
  const swarm = new Swarm(seat, MAP_CALL);
  const items = await swarm.run();
  const unfinished = items.filter(({ status }) => status !== 'completed').length;
  if (swarm.failure) return { status: 'failed', ...swarm.failure };
  const error = `${unfinished} of ${items.length} items did not complete.`;
  return unfinished === 0 ? { status: 'completed' } : { status: 'failed', reason: 'items', error };
}

/** AgentSwarm. A call that is made again, after a restart, has the items and the agents that it had before. */
export async function runSwarmCall(seat: Seat, asked: Services['swarm']['input'], call: string): Promise<string> {
  const { log, run, role, spec, stage, signal } = seat;
  if (!log.dossier.plans.has(call)) {
    const { prompt, type: agent, glob } = asked;
    if (glob !== undefined && /^[/~]|(?:^|\/)\.\.(?:\/|$)/.test(glob))
      throw new Error('glob must be relative, and stay inside the project.');
    const items =
      glob === undefined
        ? (asked.items ?? [])
        : await filesMatching(glob, { cwd: spec.cwd, env: stage.gateway.keylessEnv });
    checkItems(prompt, items);
    run.casting.child(role, { type: agent, description: '' });
    log.record({ type: 'planned', call, plan: { prompt, agent, items } });
  }
  const swarm = new Swarm(seat, call);
  const items = await swarm.run();
  if (swarm.refusal && swarm.refusal !== 'stopping') log.refused(swarm.refusal);
  const advice = swarm.refusal
    ? ` ${refusalAdvice(swarm.refusal, run.budget).replace('No subagent', 'No further subagent')}`
    : '';
  const text = `${tally(items)}${advice}\n\n${itemsText(items)}`;
  if (signal.aborted || !items.some(({ status }) => status === 'completed')) throw new Error(text);
  return text;
}
