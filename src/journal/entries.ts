// The journal's format. Stored runs depend on it: add to it freely, but change it only with a new version and a migration.
import type { Ending } from '../../machines/ending.ts';
import type { Delegation } from '../../machines/protocol.ts';
import type { Step } from '../../machines/steps.ts';
import type { AgentFacts, RunSummary, Usage } from '../engine/results.ts';
import type { RunSettings, WorkspaceOptions } from '../options.ts';
import type { KeptWorktree, Worktree } from '../services/worktrees.ts';
import type { Item, Plan } from './plan.ts';

export const JOURNAL_VERSION = 1;

/** The first line. It is short, so that a list of runs need read no more. */
export interface Header {
  type: 'run';
  version: number;
  id: string;
  cwd: string;
  /** The start of the task. */
  title: string;
  simulated: boolean;
}

/** What a run was given, as opposed to what it found in settings files, which are read again. */
export interface Given {
  settings: RunSettings;
  engine: WorkspaceOptions;
  /** The agents that were given as options, and are left out because they may hold credentials. */
  withheld: string[];
  /** The other options that were left out, and that a run must not quietly go on without. */
  withheldOptions: string[];
}

/** Why a subagent exists. */
export interface Errand extends Omit<Delegation, 'task'> {
  /** The parent's call, as `turn/position`. */
  call: string;
  /** For a fork: how many of its parent's entries come before it. */
  forkAt?: number;
  /** For an item of one of its parent's plans, where its task is. */
  item?: { call: string; index: number };
}

export interface Begun {
  type: 'begun';
  task: string;
  /** Absent for the usual root agent. */
  root?: string;
  /** Set for a map. */
  plan?: Plan;
  given: Given;
}

export interface Ended {
  ending: Ending;
  turns: number;
  workMs: number;
  queuedMs: number;
  output?: unknown;
  worktree?: KeptWorktree;
  /** It ended only because its parent did, so it goes on when its parent does. */
  isCutShort?: boolean;
  /** A cap of the run's ended its last reply early. */
  isCutByCap?: boolean;
}

export interface Attempt {
  usage: Usage;
  /** Before it was sent, for a slot or for its model. */
  waitedMs?: number;
}

type StepOf<Type> = Extract<Step, { type: Type }>;

export type AgentEntryBody =
  /** The root's task is the run's. An agent without an errand is the root or one of the engine's helpers. */
  | {
      type: 'accepted';
      facts: Omit<AgentFacts, 'id' | 'threadId' | 'turns'>;
      isBuiltIn: boolean;
      task?: string;
      errand?: Errand;
    }
  /** `addition` follows the task. It comes again if the agent gets a new worktree. */
  | { type: 'opened'; addition: string; worktree?: Worktree }
  | { type: 'started'; threadId: number }
  | (StepOf<'reply'> & Attempt & { model: string })
  /** A call for a summary, an attempt that broke off, or a call that brought no reply but for this text. */
  | ({ type: 'spent'; text?: string } & Attempt)
  /** `read` names the letters that have reached the model with it. */
  | (StepOf<'result'> & { tool: string; durationMs: number; read?: string[] })
  | (StepOf<'exchange'> & { read?: string[] })
  | StepOf<'effect' | 'ran' | 'cut' | 'compacted'>
  /** These `children` get another try, so it has not heard from them after all. */
  | (StepOf<'rewound'> & { children: string[] })
  | { type: 'planned'; call: string; plan: Plan }
  /** They join the plan of that call. */
  | { type: 'items'; call: string; items: Item[] }
  | { type: 'changed'; path: string }
  /** It has an output that was cut and saved. */
  | { type: 'saved' }
  | { type: 'message'; id: string; text: string }
  /** One of its delegations was over a limit. */
  | { type: 'refused' }
  | ({ type: 'ended' } & Ended)
  /** It goes on because its run does. */
  | { type: 'revived'; maxTurns: number }
  | { type: 'continued'; maxTurns: number; inBackground: boolean; call?: string };

export type AgentEntry = AgentEntryBody & { agent: string };

export type RunEntry =
  /** More of the items that a map began with. */
  | { type: 'listed'; items: Item[] }
  | Header
  | Begun
  | { type: 'resumed'; given: Given }
  /** Repeats what the lines before it add up to, for a list of runs. */
  | ({ type: 'finished' } & Pick<RunSummary, 'status' | 'agents' | 'usage' | 'durationMs'>);

/** `at` is in milliseconds since 1970. */
export type Entry = (RunEntry | AgentEntry) & { at: number };

const STEPS = new Set<string>([
  'reply',
  'effect',
  'ran',
  'rewound',
  'result',
  'exchange',
  'cut',
  'compacted',
  'ended',
  'message',
  'continued',
] satisfies Step['type'][]);

export function stepsIn(entries: Entry[]): Step[] {
  return entries.filter(({ type }) => STEPS.has(type)) as Step[];
}
