import type { Workspace } from '../definitions/workspace.ts';
import { agentsOnOffer, describeAgents } from './offers.ts';
import type { Role } from './role.ts';

/** An agent's tool list never changes, so it hears of agent types that came later in a message. */
export class Newcomers {
  readonly #role: Role;
  #known: Set<string> | undefined;
  #workspace: Workspace;

  constructor(role: Role) {
    this.#role = role;
    this.#workspace = role.workspace;
  }

  /** The message, if there is anything new. */
  in(workspace: Workspace): string | undefined {
    if (workspace === this.#workspace) return undefined;
    const known = this.#known ?? new Set(this.#role.agentTypes);
    const added = agentsOnOffer(workspace, this.#role.spec.scopes.Agent).filter(({ name }) => !known.has(name));
    for (const { name } of added) known.add(name);
    this.#known = known;
    this.#workspace = workspace;
    return added.length > 0 ? `New types for the Agent tool:\n${describeAgents(added)}` : undefined;
  }
}
