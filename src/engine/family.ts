import type { Delegation, Handover } from '../../machines/protocol.ts';
import type { Job, Refusal } from '../../machines/supervisor/signals.ts';
import { messageOf } from '../../machines/text.ts';
import type { Dossier } from '../journal/dossier.ts';
import type { Errand } from '../journal/entries.ts';
import { callOfItem, itemAt, type Plan } from '../journal/plan.ts';
import { type Assignment, jobOf, refusalAdvice, revivalOf } from './delegation.ts';
import { reportText } from './reports.ts';
import { schemaCheck } from './result-schema.ts';
import type { AgentResult } from './results.ts';
import { roleToGoOn } from './revival.ts';
import type { Role } from './role.ts';
import type { Seat } from './seat.ts';

type Terms = Pick<Assignment, 'task' | 'errand' | 'isHelper' | 'past' | 'budget' | 'type' | 'model' | 'role' | 'item'>;

const LABEL_CHARACTERS = 100;

/** One agent's children: it starts them, starts them again, and hands over their reports. */
export class Family {
  /** Those that have not ended, by id. */
  readonly running = new Map<string, Promise<AgentResult>>();
  readonly #helpers = new Set<Promise<AgentResult>>();
  readonly #seat: Seat;

  constructor(seat: Seat) {
    this.#seat = seat;
  }

  /** A call that is made again, after a restart, gets the child that it got before. */
  async delegate({ task, ...asked }: Delegation, call: string): Promise<Handover> {
    const { run, log, role: own } = this.#seat;
    const earlier = log.dossier.byCall.get(call);
    if (earlier) return handoverOf(earlier);
    const role = run.casting.child(own, asked);
    if (asked.outputSchema) schemaCheck(asked.outputSchema, 'output_schema');
    const inBackground = Boolean(asked.inBackground || role.definition.background);
    const errand = { ...asked, inBackground, call, ...(asked.isFork && { forkAt: log.dossier.entries }) };
    const child = await this.#launch({ ...jobOf(role), task, errand });
    if (typeof child !== 'string') return handoverOf(child.dossier);
    if (child !== 'stopping') log.refused(child);
    throw new Error(refusalAdvice(child, run.budget));
  }

  /** Resolves, when the item has its agent, to undefined. `kind` is unset for an item that a model asked for. */
  async startItem(item: NonNullable<Errand['item']>, kind: Job['item']): Promise<Refusal | undefined> {
    const { run, log, role: own } = this.#seat;
    const plan = log.dossier.plans.get(item.call) as Plan;
    const { item: label, agent: type = plan.agent } = itemAt(plan, item.index);
    const description = label.slice(0, LABEL_CHARACTERS).toWellFormed();
    const errand = { type, description, call: callOfItem(item.call, item.index), item };
    const child = await this.#launch({ ...jobOf(run.casting.child(own, errand)), errand, item: kind });
    return typeof child === 'string' ? child : undefined;
  }

  /** Runs one of the engine's own agents to its end. */
  async consult(role: Role, task: string): Promise<AgentResult> {
    const helper = await this.#launch({ ...jobOf(role), task, isHelper: true });
    if (typeof helper === 'string') throw new Error('its agent is stopping');
    return helper.ended;
  }

  /** Starts the children that a stop or a crash of the run left unfinished. */
  reviveUnfinished(): void {
    for (const child of this.#seat.log.dossier.children)
      if (child.isUnfinished && !this.running.has(child.facts.id)) this.revive(child);
  }

  revive(child: Dossier): void {
    const { run } = this.#seat;
    try {
      const terms = revivalOf(this.#roleOf(child), child, child.earlierTurns);
      run.record({ type: 'revived', agent: child.facts.id, maxTurns: terms.budget.maxTurns });
      void this.#launch(terms);
    } catch (error) {
      const ending = { status: 'failed', reason: 'setup', error: messageOf(error) } as const;
      run.record({ type: 'ended', agent: child.facts.id, ending, turns: child.replies, workMs: 0, queuedMs: 0 });
      run.note(child, { type: 'agent_ended', agent: child.outcome });
    }
  }

  /** Starts a child that has ended, with its context and a fresh allowance of turns. */
  continueChild(child: Dossier, inBackground: boolean, call: string | undefined): void {
    const terms = revivalOf(this.#roleOf(child), child, child.replies);
    const { maxTurns } = terms.budget;
    this.#seat.run.record({ type: 'continued', agent: child.facts.id, maxTurns, inBackground, call });
    void this.#launch(terms);
  }

  async report(child: Dossier, call: number): Promise<string> {
    const { mailbox, log, outputs } = this.#seat;
    while (this.running.has(child.facts.id)) await this.running.get(child.facts.id);
    const report = log.dossier.unreadReports.get(child.reportId) ?? { child, result: child.outcome };
    const text = reportText(report);
    if (!mailbox.claim(child.reportId, call)) {
      const again = `To see it again: Read ${outputs.keep(text)}`;
      return `Subagent ${child.facts.id} has ended (${report.result.status}), and you have had its report. ${again}`;
    }
    if (report.result.status !== 'completed') throw new Error(text);
    return text;
  }

  allEnded(): Promise<unknown> | undefined {
    const lives = [...this.running.values(), ...this.#helpers];
    return lives.length > 0 ? Promise.all(lives) : undefined;
  }

  #roleOf(child: Dossier): Role {
    return roleToGoOn(child, this.#seat.role, this.#seat.run.casting);
  }

  /** Resolves when the supervisor has accepted or refused the child. */
  #launch(terms: Terms): Promise<{ dossier: Dossier; ended: Promise<AgentResult> } | Refusal> {
    const { stage, key, run, worktrees, signal: parentSignal, mailbox } = this.#seat;
    return new Promise((resolve) => {
      const onAccepted: Assignment['onAccepted'] = (dossier, life) => {
        const { id } = dossier.facts;
        const ended: Promise<AgentResult> = life.then((result) => {
          if (!this.#helpers.delete(ended)) this.running.delete(id);
          mailbox.ring(dossier.inBackground);
          return result;
        });
        if (terms.isHelper) this.#helpers.add(ended);
        else this.running.set(id, ended);
        resolve({ dossier, ended });
      };
      const job = { ...terms, run, worktrees, parentSignal, onAccepted, onRefused: resolve };
      stage.tell({ type: 'delegate', agent: key, job });
    });
  }
}

export function handoverOf({ facts: { id, type }, inBackground }: Dossier): Handover {
  if (!inBackground) return { awaits: id };
  return {
    text:
      `Subagent ${id} (${type}) runs in the background, with agent_id "${id}". Its report will come by itself. ` +
      'Go on with other work; if you have none, say so, and you will be woken.',
  };
}
