import type { Preamble } from '../../machines/conversation.ts';
import { childMode, type PermissionMode } from '../../machines/permissions.ts';
import type { AgentSpec, Delegation } from '../../machines/protocol.ts';
import type { AgentBudget } from '../../machines/supervisor/signals.ts';
import { didYouMean, messageOf } from '../../machines/text.ts';
import { estimateTokens } from '../../machines/usage.ts';
import type { AgentDefinition } from '../definitions/definition.ts';
import { type Memory, memoryOf } from '../definitions/memory.ts';
import type { Skill } from '../definitions/skills.ts';
import { NO_TOOLS } from '../definitions/tool-lists.ts';
import type { Workspace } from '../definitions/workspace.ts';
import { TroupeError } from '../errors.ts';
import type { Gateway } from '../gateway/gateway.ts';
import type { Model, Tuning } from '../gateway/model.ts';
import { DEFAULTS, type RunSettings } from '../options.ts';
import { equip } from './equipment.ts';
import type { LiveWorkspace } from './live-workspace.ts';
import { ModelChooser } from './model-choice.ts';
import { pickAgent } from './offers.ts';
import { systemPrompt } from './system-prompt.ts';
import type { Toolbox } from './toolbox.ts';

/** A definition, resolved for one place in one run. Siblings of a type share it, and so share a cacheable prefix. */
export interface Role {
  definition: AgentDefinition;
  /** As it was when the role was cast. */
  workspace: Workspace;
  depth: number;
  model: Model;
  tuning: Tuning;
  preamble: Preamble;
  /** The types in its preamble; undefined when it cannot delegate. */
  agentTypes: string[] | undefined;
  /** The output limit that the user set. */
  outputTokens: number | undefined;
  budget: AgentBudget;
  spec: Omit<AgentSpec, 'id' | 'task' | 'maxTurns'>;
}

export interface CastingSources {
  workspace: LiveWorkspace;
  toolbox: Toolbox;
  gateway: Gateway;
}

/** What an agent inherits. */
type Parent = { depth: number; model: Model; mode: PermissionMode };

/** Fields that are read and kept, but that nothing acts on. Whoever relies on one must hear of that. */
const IDLE_TRAITS = ['hooks', 'mcpServers', 'isolation', 'background'] as const;

/** Turns definitions into roles, under one run's settings. */
export class Casting {
  readonly root: Role;
  readonly #sources: CastingSources;
  readonly #settings: RunSettings;
  readonly #mode: PermissionMode;
  readonly #warn: (message: string) => void;
  readonly #models: ModelChooser;
  /** By definition, so a reloaded file is cast anew. */
  readonly #roles = new WeakMap<AgentDefinition, Map<string, Role>>();

  constructor(
    sources: CastingSources,
    settings: RunSettings,
    definition: AgentDefinition,
    warn: (message: string) => void,
  ) {
    this.#sources = sources;
    this.#settings = settings;
    this.#mode = settings.permissionMode ?? DEFAULTS.permissionMode;
    this.#warn = warn;
    this.#models = new ModelChooser(sources.gateway, sources.workspace.current.settings.modelAliases);
    checkToolNames(settings, sources.toolbox);
    const role = this.#cast(definition, { depth: -1, model: sources.gateway.model(settings.model), mode: this.#mode });
    const maxTurns = settings.maxTurns ?? role.budget.maxTurns;
    this.root = { ...role, budget: { ...role.budget, maxTurns, timeoutMs: definition.timeoutMs ?? Infinity } };
  }

  /** Throws what the parent's model should hear if it cannot have that child. */
  child({ depth, model, spec }: Role, delegation: Delegation): Role {
    const definition = pickAgent(this.#sources.workspace.current, spec.scopes.Agent, delegation.type);
    const { mode } = spec.permissions;
    const key = `${depth} ${mode} ${model.name} ${delegation.model}`;
    const roles = this.#roles.get(definition) ?? new Map<string, Role>();
    const role = roles.get(key) ?? this.#cast(asSubagent(definition, delegation.model), { depth, model, mode });
    // Memory changes from one agent to the next.
    if (!definition.memory) this.#roles.set(definition, roles.set(key, role));
    return role;
  }

  #cast(definition: AgentDefinition, parent: Parent): Role {
    const { allowedTools = [], disallowedTools = [], maxDepth = DEFAULTS.maxDepth, maxOutputTokens } = this.#settings;
    const {
      toolbox,
      workspace: { current: workspace },
    } = this.#sources;
    this.#checkRunnable(definition);
    const depth = parent.depth + 1;
    const mode = childMode(this.#mode, parent.mode, definition.permissionMode, definition.trusted);
    const isReadOnly = mode === 'plan';
    const model = this.#modelOf(definition, parent.model);
    const memory = this.#memoryOf(definition, workspace);
    const ownMemory = definition.trusted ? memory?.folder : undefined;
    const terms = { isReadOnly, mayDelegate: depth < maxDepth, disallowedTools, memoryFolder: ownMemory };
    const { schemas, agentTypes, ...tools } = equip(definition, terms, toolbox, workspace);
    const system = systemPrompt(definition, {
      workspace,
      isRoot: depth === 0,
      isReadOnly,
      preloaded: this.#skillsOf(definition, workspace),
      memory: memory && { ...memory, isWritable: definition.trusted && !isReadOnly },
      appended: this.#settings.appendSystemPrompt,
    });
    const preamble = { system, tools: schemas };
    const write = ownMemory ? [ownMemory] : [];
    return {
      definition,
      workspace,
      depth,
      model,
      tuning: { effort: definition.effort, temperature: definition.temperature },
      preamble,
      agentTypes,
      outputTokens: maxOutputTokens,
      budget: {
        maxTurns: definition.maxTurns ?? DEFAULTS.maxTurns,
        maxTokens: definition.maxTokens ?? Infinity,
        timeoutMs: definition.timeoutMs ?? DEFAULTS.subagentTimeoutMs,
        replyTokens: maxOutputTokens ?? model.replyTokens,
        contextWindow: Math.min(this.#settings.contextWindow ?? Infinity, definition.contextWindow ?? Infinity),
      },
      spec: {
        ...tools,
        cwd: workspace.site.cwd,
        permissions: { mode, allowedTools },
        scopeRoot: definition.root ?? workspace.site.cwd,
        ownFolders: { read: [...write, ...[...workspace.skills.values()].map(({ folder }) => folder)], write },
        preambleTokens: estimateTokens(JSON.stringify(preamble).length),
      },
    };
  }

  #checkRunnable(definition: AgentDefinition): void {
    const { name, remote, diagnostics } = definition;
    if (remote)
      throw new TroupeError('INVALID_AGENT', `"${name}" is a remote agent, and this version runs only local ones.`);
    if (definition.tools === NO_TOOLS)
      this.#warn(`The agent "${name}" lists no tools, and in ${definition.dialect} that means none.`);
    const idle = IDLE_TRAITS.filter((trait) => definition[trait]);
    if (idle.length > 0)
      this.#warn(`The agent "${name}" runs without its ${idle.join(', ')}, which this version does not act on.`);
    for (const { severity, path, line, message } of diagnostics)
      if (severity !== 'info') this.#warn(`${path}:${line}: ${message}`);
  }

  #modelOf({ name, model: hints = [], trusted, modelIsTrusted = trusted }: AgentDefinition, parent: Model): Model {
    const { model, why } = this.#models.choose({ hints, isTrusted: modelIsTrusted }, parent);
    if (why) this.#warn(`The agent "${name}" asks for the model "${hints[0]}", and gets ${parent.name}. ${why}`);
    return model;
  }

  #skillsOf({ name, skills = [] }: AgentDefinition, workspace: Workspace): Skill[] {
    return skills.flatMap((wanted) => {
      const skill = workspace.skills.get(wanted.toLowerCase().replace(/^.*[/:]/, ''));
      if (!skill) this.#warn(`The agent "${name}" names the skill "${wanted}", which was not found.`);
      return skill ?? [];
    });
  }

  #memoryOf(definition: AgentDefinition, { site }: Workspace): Memory | undefined {
    try {
      return memoryOf(definition, site);
    } catch (error) {
      this.#warn(`The agent "${definition.name}" runs without its MEMORY.md. ${messageOf(error)}`);
      return undefined;
    }
  }
}

/** The caller's choice of model comes first, then the definition's, then the settings' default. */
function asSubagent(definition: AgentDefinition, chosenModel: string | undefined): AgentDefinition {
  const said = Object.fromEntries(Object.entries(definition).filter(([, value]) => value !== undefined));
  const filled = { ...definition, ...definition.asSubagent, ...said };
  if (chosenModel) return { ...filled, model: [chosenModel], modelIsTrusted: false };
  return definition.model ? filled : { ...filled, modelIsTrusted: true };
}

function checkToolNames(settings: RunSettings, toolbox: Toolbox): void {
  for (const option of ['allowedTools', 'disallowedTools'] as const) {
    const unknown = settings[option]?.find((name) => !toolbox.has(name));
    if (unknown === undefined) continue;
    const hint = didYouMean(unknown, toolbox.keys()) || ` Use whole tools: ${[...toolbox.keys()].join(', ')}.`;
    throw new TroupeError('INVALID_OPTION', `${option} names an unknown tool, "${unknown}".${hint}`, option);
  }
}
