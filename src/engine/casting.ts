import type { Preamble, ToolSchema } from '../../machines/conversation.ts';
import { type PermissionMode, stricterMode } from '../../machines/permissions.ts';
import type { AgentSpec } from '../../machines/protocol.ts';
import type { AgentBudget } from '../../machines/supervisor/signals.ts';
import { didYouMean, messageOf } from '../../machines/text.ts';
import { estimateTokens } from '../../machines/usage.ts';
import { MAIN_AGENT } from '../definitions/built-in.ts';
import type { AgentDefinition } from '../definitions/definition.ts';
import type { Catalogue } from '../definitions/load.ts';
import { TroupeError } from '../errors.ts';
import type { Gateway } from '../gateway/gateway.ts';
import type { Model } from '../gateway/model.ts';
import { DEFAULTS, type RunSettings } from '../options.ts';
import type { Toolbox, ToolEntry } from './toolbox.ts';

/** A definition, resolved for one place in one run. Siblings of a type share it, and so share a cacheable prefix. */
export interface Role {
  type: string;
  depth: number;
  model: Model;
  preamble: Preamble;
  /** The output limit that the user set. */
  outputTokens: number | undefined;
  budget: AgentBudget;
  spec: Omit<AgentSpec, 'id' | 'task' | 'maxTurns'>;
}

export interface CastingSources {
  cwd: string;
  catalogue: Catalogue;
  toolbox: Toolbox;
  gateway: Gateway;
}

const SUBAGENT_TIMEOUT_MS = 30 * 60_000;
const MAX_LISTED_DESCRIPTION = 300;
const FOR_USER = 'Your last message is the result that the user gets.';
const FOR_PARENT = 'Your last message is your report, and it is all that the agent who sent you will see.';
const HONESTY = 'Say plainly what you could not do or check, and pass on any such gap that a subagent reports.';

/** Turns definitions into roles, under one run's settings. */
export class Casting {
  readonly root: Role;
  readonly #sources: CastingSources;
  readonly #settings: RunSettings;
  readonly #warn: (message: string) => void;
  readonly #roles = new Map<string, Role>();

  constructor(sources: CastingSources, settings: RunSettings, warn: (message: string) => void) {
    this.#sources = sources;
    this.#settings = settings;
    this.#warn = warn;
    checkToolNames(settings, sources.toolbox);
    const model = sources.gateway.model(settings.model);
    const definition = settings.agent === undefined ? MAIN_AGENT : sources.catalogue.require(settings.agent);
    const role = this.#cast(definition, 0, model, settings.permissionMode ?? DEFAULTS.permissionMode);
    const maxTurns = settings.maxTurns ?? role.budget.maxTurns;
    this.root = { ...role, budget: { ...role.budget, maxTurns, timeoutMs: definition.timeoutMs ?? Infinity } };
  }

  child({ depth, model, spec: { permissions } }: Role, type: string): Role {
    const definition = this.#sources.catalogue.find(type);
    const key = `${depth} ${permissions.mode} ${model.name} ${definition.name}`;
    const role = this.#roles.get(key) ?? this.#cast(definition, depth + 1, model, permissions.mode);
    this.#roles.set(key, role);
    return role;
  }

  #cast(definition: AgentDefinition, depth: number, parentModel: Model, parentMode: PermissionMode): Role {
    const { allowedTools = [], maxDepth = DEFAULTS.maxDepth, contextWindow = Infinity } = this.#settings;
    const mode = stricterMode(parentMode, definition.permissionMode);
    const model = this.#modelOf(definition, parentModel);
    const tools = this.#toolsOf(definition, mode);
    // At the depth limit `Agent` is not offered. It stays callable, so that the supervisor's refusal reaches the model.
    const offered = tools.filter(({ schema }) => schema.name !== 'Agent' || depth < maxDepth);
    const preamble = {
      system: this.#systemPrompt(definition, depth, mode),
      tools: offered.map(({ schema }) => (schema.name === 'Agent' ? this.#withAgentTypes(schema) : schema)),
    };
    return {
      type: definition.name,
      depth,
      model,
      preamble,
      outputTokens: this.#settings.maxOutputTokens,
      budget: {
        maxTurns: definition.maxTurns ?? DEFAULTS.maxTurns,
        maxTokens: definition.maxTokens ?? Infinity,
        timeoutMs: definition.timeoutMs ?? SUBAGENT_TIMEOUT_MS,
        replyTokens: this.#settings.maxOutputTokens ?? model.replyTokens,
        contextWindow,
      },
      spec: {
        cwd: this.#sources.cwd,
        tools: tools.map(({ schema }) => schema.name),
        customTools: tools.flatMap(({ custom }) => custom?.spec ?? []),
        permissions: { mode, allowedTools },
        preambleTokens: estimateTokens(JSON.stringify(preamble).length),
      },
    };
  }

  #toolsOf({ tools, disallowedTools = [] }: AgentDefinition, mode: PermissionMode): ToolEntry[] {
    const banned = [...disallowedTools, ...(this.#settings.disallowedTools ?? [])];
    return [...this.#sources.toolbox.values()].filter(
      ({ schema: { name }, readOnly }) =>
        (tools?.includes(name) ?? true) && !banned.includes(name) && (readOnly || mode !== 'plan'),
    );
  }

  /** A definition may pick another model, but never sends code to a provider that the user did not pick. */
  #modelOf({ name, model }: AgentDefinition, parent: Model): Model {
    if (!model || parent.simulated) return parent;
    const provider = parent.name.slice(0, parent.name.indexOf('/') + 1);
    try {
      if (!model.startsWith(provider)) throw new Error(`Write it as ${provider}ID.`);
      return this.#sources.gateway.model(model);
    } catch (error) {
      this.#warn(`The agent "${name}" asks for the model "${model}", and gets ${parent.name}. ${messageOf(error)}`);
      return parent;
    }
  }

  #systemPrompt({ prompt }: AgentDefinition, depth: number, mode: PermissionMode): string {
    const situation = [
      `The project is ${this.#sources.cwd}, on ${process.platform}. Relative paths start there.`,
      ...(mode === 'plan' ? ['You are read-only, and so is any subagent of yours.'] : []),
      `Nobody can answer questions. ${depth === 0 ? FOR_USER : FOR_PARENT} ${HONESTY}`,
    ];
    return [prompt, situation.join('\n'), this.#settings.appendSystemPrompt].filter(Boolean).join('\n\n');
  }

  #withAgentTypes(schema: ToolSchema): ToolSchema {
    const types = this.#sources.catalogue.definitions.map(
      ({ name, description }) => `- ${name}: ${description.replace(/\s+/g, ' ').slice(0, MAX_LISTED_DESCRIPTION)}`,
    );
    return { ...schema, description: `${schema.description} The types:\n${types.join('\n')}`.toWellFormed() };
  }
}

function checkToolNames(settings: RunSettings, toolbox: Toolbox): void {
  for (const option of ['allowedTools', 'disallowedTools'] as const) {
    const unknown = settings[option]?.find((name) => !toolbox.has(name));
    if (unknown === undefined) continue;
    const hint = didYouMean(unknown, toolbox.keys()) || ` Use whole tools: ${[...toolbox.keys()].join(', ')}.`;
    throw new TroupeError('INVALID_OPTION', `${option} names an unknown tool, "${unknown}".${hint}`, option);
  }
}
