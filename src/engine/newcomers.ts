import type { Workspace } from '../definitions/workspace.ts';
import { agentsOnOffer, describeAgents } from './offers.ts';
import type { Seat } from './seat.ts';

/** An agent's tool list does not change, so it hears of agent types that came later in a message. */
export class Newcomers {
  readonly #seat: Seat;
  #known: Set<string> | undefined;
  #workspace: Workspace;
  /** Whether a change to an agent file is likely to matter to this turn's calls. */
  #isWatchful = false;

  constructor(seat: Seat) {
    this.#seat = seat;
    this.#workspace = seat.role.workspace;
  }

  beforeCalls(calls: { name: string }[]): void {
    this.#isWatchful = this.#seat.role.depth === 0 || calls.some(({ name }) => name === 'Agent');
    this.#look(this.#isWatchful);
  }

  afterService(mayHaveWritten: boolean): void {
    this.#look(mayHaveWritten && this.#isWatchful);
  }

  /** A look costs a system call for each agent file, so one that is not urgent is taken only now and then. */
  #look(isUrgent: boolean): void {
    const { role, stage, mailbox } = this.#seat;
    if (!role.agentTypes && !isUrgent) return;
    const workspace = isUrgent ? stage.workspace.refresh() : stage.workspace.refreshIfDue();
    if (!role.agentTypes || workspace === this.#workspace) return;
    const known = this.#known ?? new Set(role.agentTypes);
    const added = agentsOnOffer(workspace, role.spec.scopes.Agent).filter(({ name }) => !known.has(name));
    for (const { name } of added) known.add(name);
    this.#known = known;
    this.#workspace = workspace;
    if (added.length > 0) mailbox.addNotice(`New types for the Agent tool:\n${describeAgents(added)}`);
  }
}
