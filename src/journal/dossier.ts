import { textOf } from '../../machines/conversation.ts';
import { type AgentFacts, type AgentResult, addUsage, type Usage } from '../engine/results.ts';
import type { AgentEntry, AgentEntryBody, Ended, Errand } from './entries.ts';
import { Lifetime } from './lifetime.ts';
import { itemAt, MAP_CALL, type OwnItem, type Plan, taskOf } from './plan.ts';

type Body<Type> = Extract<AgentEntryBody, { type: Type }>;

/** A child's result, until its parent's model has had it. */
export interface Report {
  child: Dossier;
  result: AgentResult;
}

/** What one agent's entries add up to, apart from its context. It is the same whether they are written or read back. */
export class Dossier {
  readonly facts: AgentFacts;
  readonly #task: string;
  readonly errand: Errand | undefined;
  readonly parent: Dossier | undefined;
  readonly children: Dossier[] = [];
  /** The child that each of its calls started or continued. */
  readonly byCall = new Map<string, Dossier>();
  /** By call. */
  readonly plans = new Map<string, Plan>();
  /** Set if it has one item of its parent's. */
  readonly item: { plan: Plan; own: OwnItem } | undefined;
  /** Those that wrote its history, which for a fork includes its parent's. */
  readonly models: Set<string>;
  readonly unreadMessages = new Map<string, string>();
  readonly unreadReports = new Map<string, Report>();
  /** Of every message, read or not. */
  readonly messageIds = new Set<string>();
  opening: Body<'opened'> | undefined;
  /** Undefined while it is at work, and after its process died. */
  result: AgentResult | undefined;
  entries = 0;
  replies = 0;
  /** The turns that it had taken when it was last continued. */
  earlierTurns = 0;
  inBackground: boolean;
  hasSavedOutputs: boolean;
  readonly isBuiltIn: boolean;
  readonly lifetime: Lifetime;
  /** Until it starts again. */
  lastEnded: Ended | undefined;
  /** The letters that joined its context since its last reply, and the call that brought each, if one did. */
  readonly #unanswered = new Map<string, { letter: Report | string; call: number | undefined }>();
  readonly #changedFiles = new Set<string>();
  readonly #earlierTexts: string[] = [];
  #said: string[] = [];
  #continuations = 0;
  #isCutShort = false;

  constructor(id: string, { facts, errand, isBuiltIn }: Body<'accepted'>, task: string, parent: Dossier | undefined) {
    const origin = errand?.isFork ? parent : undefined;
    this.facts = { id, ...facts, threadId: null, turns: 0 };
    this.#task = task;
    const plan = parent?.plans.get(errand?.item?.call ?? '');
    this.item = plan && { plan, own: itemAt(plan, errand?.item?.index ?? 0) };
    this.errand = errand;
    this.parent = parent;
    this.isBuiltIn = isBuiltIn;
    this.lifetime = new Lifetime(parent?.lifetime);
    this.inBackground = errand?.inBackground ?? false;
    this.models = new Set(origin?.models);
    this.hasSavedOutputs = origin?.hasSavedOutputs ?? false;
    parent?.children.push(this);
    if (errand) parent?.byCall.set(errand.call, this);
  }

  /** The task, with what the engine added to it. */
  get brief(): string {
    const task = this.item ? taskOf(this.item.plan, this.item.own) : this.#task;
    return [task, this.opening?.addition].filter(Boolean).join('\n\n');
  }

  /** The types of the agents from the root down to this one. */
  get ancestry(): string[] {
    return [...(this.parent?.ancestry ?? []), this.facts.type];
  }

  get hasRunsSchema(): boolean {
    return !this.parent || (this.errand?.item?.call === MAP_CALL && !this.item?.own.jsonSchema);
  }

  get reportId(): string {
    return `${this.facts.id}#${this.#continuations}`;
  }

  /** Its parent still expects it to finish. */
  get isUnfinished(): boolean {
    return this.errand !== undefined && (!this.result || this.#isCutShort);
  }

  get outcome(): AgentResult {
    const ending = { status: 'cancelled', reason: 'interrupted' } as const;
    return this.result ?? this.#resultOf({ ending, turns: this.facts.turns });
  }

  /** Undefined once its model has replied to the child's report. Until then, the call that brought it, if one did. */
  unansweredReportOf(child: Dossier): { call: number | undefined } | undefined {
    if (this.unreadReports.has(child.reportId)) return { call: undefined };
    if (!child.item || child.#continuations > 0) return this.#unanswered.get(child.reportId);
    const [turn, call] = (child.errand?.item?.call ?? '').split('/').map(Number);
    return turn === this.replies ? { call } : undefined;
  }

  /** Parents first. */
  resultsBelow(results: AgentResult[] = []): AgentResult[] {
    for (const child of this.children) {
      results.push(child.outcome);
      child.resultsBelow(results);
    }
    return results;
  }

  apply(entry: AgentEntry & { at: number }): void {
    this.entries++;
    switch (entry.type) {
      case 'opened':
        this.opening = entry;
        break;
      case 'started':
        this.facts.threadId = entry.threadId;
        this.lifetime.start(entry.at);
        this.lastEnded = undefined;
        break;
      case 'reply':
        this.facts.turns = ++this.replies;
        this.facts.model = entry.model;
        this.models.add(entry.model);
        if (this.#unanswered.size > 0) this.#unanswered.clear();
        this.#spend(entry.usage, textOf(entry.reply.parts));
        break;
      case 'spent':
        this.#spend(entry.usage, entry.text);
        break;
      case 'result':
      case 'exchange':
        for (const id of entry.read ?? []) this.#read(id, entry.type === 'result' ? entry.call : undefined);
        break;
      case 'rewound':
        this.#rewind(entry);
        break;
      case 'planned':
        this.plans.set(entry.call, { ...entry.plan, items: [...entry.plan.items] });
        break;
      case 'items':
        for (const item of entry.items) this.plans.get(entry.call)?.items.push(item);
        break;
      case 'changed':
        this.#changedFiles.add(entry.path);
        break;
      case 'saved':
        this.hasSavedOutputs = true;
        break;
      case 'message':
        this.messageIds.add(entry.id);
        this.unreadMessages.set(entry.id, entry.text);
        break;
      case 'ended':
        this.#end(entry, entry.at);
        break;
      case 'continued':
        this.#continue(entry, entry.at);
        break;
      case 'revived':
        this.#reopen(entry.maxTurns, entry.at);
        break;
      case 'accepted':
        this.lifetime.open(entry.at);
        break;
      case 'effect':
      case 'ran':
      case 'cut':
      case 'compacted':
      case 'refused':
        break;
    }
  }

  #read(id: string, call: number | undefined): void {
    const letter = this.unreadReports.get(id) ?? this.unreadMessages.get(id);
    if (letter !== undefined) this.#unanswered.set(id, { letter, call });
    if (!this.unreadReports.delete(id)) this.unreadMessages.delete(id);
  }

  /** What came as mail leaves its context, and so has to be read again. */
  #rewind({ children }: Body<'rewound'>): void {
    const later = [...this.unreadMessages];
    for (const [id, { letter, call }] of this.#unanswered) {
      if (call !== undefined) continue;
      this.#unanswered.delete(id);
      if (typeof letter === 'string') this.unreadMessages.set(id, letter);
      else this.unreadReports.set(id, letter);
    }
    for (const [id, text] of later) if (this.unreadMessages.delete(id)) this.unreadMessages.set(id, text);
    const retried = new Set(children);
    for (const child of this.children.filter(({ facts }) => retried.has(facts.id))) {
      this.unreadReports.delete(child.reportId);
      this.#unanswered.delete(child.reportId);
      child.#isCutShort = true;
    }
  }

  /** Text without a reply is kept too: it was paid for. */
  #spend(usage: Usage, text: string | undefined): void {
    this.facts.usage = addUsage(this.facts.usage, usage);
    if (text !== undefined) this.#said.push(text);
  }

  #end(ended: Ended, at: number): void {
    this.lifetime.end(at, ended);
    this.lastEnded = ended;
    this.result = this.#resultOf(ended);
    this.facts.turns = ended.turns;
    this.#isCutShort = ended.isCutShort ?? false;
    if (!this.#isCutShort) this.#report();
    if (ended.ending.status === 'completed') this.#said = [];
  }

  #report(): void {
    this.result = this.outcome;
    this.#isCutShort = false;
    // An item's first report goes with the rest of its swarm's.
    if (this.errand && (!this.item || this.#continuations > 0))
      this.parent?.unreadReports.set(this.reportId, { child: this, result: this.result });
  }

  /** It may be told to do something else, so the children that stopped with it stay stopped. It hears what they had. */
  #continue({ maxTurns, inBackground, call }: Body<'continued'>, at: number): void {
    for (const child of this.children) if (child.isUnfinished) child.#report();
    if (this.outcome.text) this.#earlierTexts.push(this.outcome.text);
    this.#continuations++;
    this.earlierTurns = this.replies;
    this.inBackground = inBackground;
    this.#said = [];
    if (call) this.parent?.byCall.set(call, this);
    this.#reopen(maxTurns, at);
  }

  #reopen(maxTurns: number, at: number): void {
    this.facts.maxTurns = maxTurns;
    this.facts.turns = this.replies;
    this.result = undefined;
    this.lifetime.open(at);
  }

  #resultOf({ ending, turns, output, worktree }: Omit<Ended, 'workMs' | 'queuedMs'>): AgentResult {
    const said = ending.status === 'completed' ? this.#said.slice(-1) : this.#said;
    return {
      ...this.facts,
      turns,
      ...ending,
      text: said.filter((part) => part.trim()).join('\n\n'),
      ...(this.#earlierTexts.length > 0 && { earlierTexts: [...this.#earlierTexts] }),
      ...(this.unreadMessages.size > 0 && { unreadMessages: this.unreadMessages.size }),
      ...(output !== undefined && { output }),
      ...(worktree && { worktree }),
      changedFiles: [...this.#changedFiles],
      workMs: this.lifetime.workMs,
      queuedMs: this.lifetime.queuedMs,
    };
  }
}
