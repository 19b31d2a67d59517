import { DEFAULT_AGENT_TYPE } from '../../actors/tools/agent.ts';
import { childMode, type PermissionMode } from '../../machines/permissions.ts';
import type { Delegation } from '../../machines/protocol.ts';
import { messageOf } from '../../machines/text.ts';
import { judge, MAP_ROOT } from '../definitions/built-in.ts';
import type { AgentDefinition } from '../definitions/definition.ts';
import { type Memory, memoryOf } from '../definitions/memory.ts';
import { parseRules, type Rules } from '../definitions/rules.ts';
import type { Skill } from '../definitions/skills.ts';
import { NO_TOOLS } from '../definitions/tool-lists.ts';
import type { Workspace } from '../definitions/workspace.ts';
import { TroupeError } from '../errors.ts';
import { ASSUMED_WINDOW } from '../gateway/catalogue.ts';
import type { Gateway } from '../gateway/gateway.ts';
import type { Model } from '../gateway/model.ts';
import { type Hook, parseHooks } from '../hooks/config.ts';
import { DEFAULTS, type RunSettings, type Settings } from '../options.ts';
import { remoteModel } from '../remote/remote-model.ts';
import { withoutUndefined } from '../without-undefined.ts';
import { equip } from './equipment.ts';
import { hooksOf, serversOf } from './extensions.ts';
import type { LiveWorkspace } from './live-workspace.ts';
import { ModelChooser, unknownPrice } from './model-choice.ts';
import { pickAgent } from './offers.ts';
import { checkEnabled } from './opening.ts';
import type { Role } from './role.ts';
import { systemPrompt } from './system-prompt.ts';
import type { Toolbox } from './toolbox.ts';

export interface CastingSources {
  workspace: LiveWorkspace;
  toolbox: Toolbox;
  gateway: Gateway;
}

/** What an agent inherits. A helper gets neither hooks, servers nor the project's instructions. */
type Parent = {
  depth: number;
  model: Model;
  mode: PermissionMode;
  isInWorktree: boolean;
  isHelper?: boolean;
  letsChildrenTalk?: boolean;
};

type Request = Omit<Delegation, 'task'>;

/** Turns definitions into roles, under one run's settings. */
export class Casting {
  readonly root: Role;
  readonly #sources: CastingSources;
  readonly #settings: RunSettings;
  readonly #mode: PermissionMode;
  readonly #warn: (message: string) => void;
  readonly #rules: Rules;
  /** From settings, as they were when the run began. */
  readonly #shared: { hooks: Hook[]; servers: Settings['mcpServers'] };
  readonly #models: ModelChooser;
  /** By definition, so a reloaded file is cast anew. */
  readonly #roles = new WeakMap<AgentDefinition, Map<string, Role>>();
  /** All items of a type get the same prompt, which keeps it in the provider's cache. */
  readonly #items = new Map<string, Role>();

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
    const { site, settings: shared } = sources.workspace.current;
    this.#rules = parseRules(settings, [...sources.toolbox.keys()], site.cwd);
    this.#shared = { hooks: parseHooks(shared.hooks), servers: shared.mcpServers };
    const role = this.#cast(definition, {
      depth: -1,
      model: sources.gateway.model(settings.model),
      mode: this.#mode,
      isInWorktree: false,
    });
    const maxTurns = settings.maxTurns ?? role.budget.maxTurns;
    this.root = { ...role, budget: { ...role.budget, maxTurns, timeoutMs: definition.timeoutMs ?? Infinity } };
  }

  /** Throws what the parent's model should hear if it cannot have that child. */
  child(parent: Role, request: Request): Role {
    if (parent.definition === MAP_ROOT) return this.item(request.type, request.isolation);
    return this.#below(
      parent,
      pickAgent(this.#sources.workspace.current, parent.spec.scopes.Agent, request.type),
      request,
    );
  }

  /** For an item of a map. The user chose its type, so it may be one that models cannot start. */
  item(type: string, isolation?: Request['isolation']): Role {
    const key = `${type} ${isolation}`;
    const known = this.#items.get(key);
    if (known) return known;
    const role = this.#below(this.root, checkEnabled(this.#sources.workspace.current.require(type)), {
      type,
      description: '',
      isolation,
    });
    const { maxTurns = role.budget.maxTurns } = this.#settings;
    this.#items.set(key, { ...role, budget: { ...role.budget, maxTurns } });
    return this.item(type, isolation);
  }

  #below(parent: Role, named: AgentDefinition, request: Request): Role {
    const { depth, model, spec, isInWorktree } = parent;
    if (request.isFork && named.remote) throw new Error(`"${named.name}" is a remote agent, and cannot be a fork.`);
    const { mode } = spec.permissions;
    const letsChildrenTalk = parent.definition.allowSubagentCommunication;
    const inherited = { depth, model, mode, isInWorktree, letsChildrenTalk };
    if (request.isFork && named.name === DEFAULT_AGENT_TYPE) return this.#twin(parent, inherited, request);
    const key = [depth, mode, model.name, isInWorktree, letsChildrenTalk, request.model, request.isolation].join(' ');
    const roles = this.#roles.get(named) ?? new Map<string, Role>();
    const role = roles.get(key) ?? this.#cast(asSubagent(named, request), inherited);
    // Memory changes from one agent to the next.
    if (!named.memory) this.#roles.set(named, roles.set(key, role));
    return role;
  }

  /** A fork of no other type is its parent again. It is shown the same prompt and tools, so it reads the parent's cache. */
  #twin({ definition, preamble, spec }: Role, inherited: Parent, request: Request): Role {
    const same = {
      ...definition,
      model: ['inherit'],
      isolation: undefined,
      background: undefined,
      asSubagent: undefined,
    };
    const role = this.#cast(asSubagent(same, request), inherited);
    return {
      ...role,
      preamble,
      spec: { ...role.spec, tools: spec.tools, preambleCharacters: spec.preambleCharacters },
    };
  }

  helper({ depth, model, isInWorktree }: Role, terms: { model?: string; hasTools: boolean; timeoutMs: number }): Role {
    const definition = judge(terms.hasTools, terms.timeoutMs, terms.model);
    return this.#cast(definition, { depth, model, mode: 'plan', isInWorktree, isHelper: true });
  }

  #cast(given: AgentDefinition, parent: Parent): Role {
    const { maxDepth = DEFAULTS.maxDepth, maxOutputTokens } = this.#settings;
    const { toolbox, gateway } = this.#sources;
    const workspace = this.#sources.workspace.current;
    const depth = parent.depth + 1;
    const mode = childMode(this.#mode, parent.mode, given.permissionMode, given.trusted);
    const isReadOnly = mode === 'plan';
    this.#checkRunnable(given, isReadOnly, parent.model);
    const definition = given.remote
      ? { ...given, tools: [...NO_TOOLS], isolation: undefined, memory: undefined }
      : given;
    const model = given.remote
      ? remoteModel(given.name, given.remote, gateway)
      : this.#modelOf(definition, parent.model);
    if (this.#settings.maxCost !== undefined && !model.price) {
      throw new TroupeError('INVALID_OPTION', `maxCost cannot hold. ${unknownPrice(model.name)}`, 'maxCost');
    }
    const memory = this.#memoryOf(definition, workspace);
    const ownMemory = definition.trusted ? memory?.folder : undefined;
    const messagesSiblings =
      depth > 0 && !given.remote && Boolean(given.allowSubagentCommunication || parent.letsChildrenTalk);
    const terms = {
      isRoot: depth === 0,
      isReadOnly,
      mayDelegate: depth < maxDepth,
      messagesSiblings,
      rules: this.#rules,
      memoryFolder: ownMemory,
    };
    const { schemas, agentTypes, limits, ...tools } = equip(definition, terms, toolbox, workspace);
    const hooks = parent.isHelper ? [] : hooksOf(definition, this.#shared.hooks, depth === 0);
    const servers = serversOf(definition, this.#shared.servers, limits);
    const isolates = definition.isolation === 'worktree';
    const isInWorktree = isolates || parent.isInWorktree;
    const situation = {
      workspace,
      isRoot: depth === 0,
      isReadOnly,
      isInWorktree,
      preloaded: this.#skillsOf(definition, workspace),
      memory: memory && { ...memory, isWritable: definition.trusted && !isReadOnly },
      appended: this.#settings.appendSystemPrompt,
    };
    const preamble = {
      system: parent.isHelper ? definition.prompt : systemPrompt(definition, situation),
      tools: schemas,
    };
    const windows = [this.#settings.contextWindow, definition.contextWindow, model.contextWindow].filter(
      (each) => each !== undefined,
    );
    const write = ownMemory ? [ownMemory] : [];
    const aroundTools = hooks.filter(({ event }) => event.includes('ToolUse'));
    return {
      definition,
      workspace,
      depth,
      model,
      tuning: { effort: definition.effort, temperature: definition.temperature },
      preamble,
      agentTypes,
      outputTokens: maxOutputTokens,
      messagesSiblings: messagesSiblings && tools.tools.includes('SendMessage'),
      isolates,
      isInWorktree,
      hooks,
      servers,
      rules: { limits, approvals: this.#rules.approvals },
      budget: {
        maxTurns: definition.maxTurns ?? DEFAULTS.maxTurns,
        maxTokens: definition.maxTokens ?? Infinity,
        timeoutMs: definition.timeoutMs ?? DEFAULTS.subagentTimeoutMs,
        replyTokens: maxOutputTokens ?? model.replyTokens,
        contextWindow: windows.length > 0 ? Math.min(...windows) : ASSUMED_WINDOW,
      },
      spec: {
        ...tools,
        cwd: workspace.site.cwd,
        permissions: { mode, neverAsks: this.#mode === 'dontAsk' },
        scopeRoot: definition.root ?? workspace.site.cwd,
        ownFolders: { read: [...write, ...[...workspace.skills.values()].map(({ folder }) => folder)], write },
        controlPaths: workspace.controlPaths,
        hooks: {
          before: aroundTools.some(({ event }) => event === 'PreToolUse'),
          after: aroundTools.some(({ event }) => event !== 'PreToolUse'),
          useModels: aroundTools.some((hook) => 'prompt' in hook),
        },
        preambleCharacters: JSON.stringify(preamble).length,
      },
    };
  }

  #checkRunnable(
    { name, dialect, remote, tools, diagnostics }: AgentDefinition,
    isReadOnly: boolean,
    parentModel: Model,
  ): void {
    // Nothing here can bind what it does.
    if (remote && (isReadOnly || parentModel.simulated)) {
      throw new TroupeError(
        'INVALID_AGENT',
        `"${name}" is a remote agent, which no ${isReadOnly ? 'read-only agent' : 'simulated run'} may call.`,
      );
    }
    if (tools === NO_TOOLS && !remote)
      this.#warn(`The agent "${name}" lists no tools, and in ${dialect} that means none.`);
    for (const { severity, path, line, message } of diagnostics) {
      if (severity !== 'info') this.#warn(`${path}:${line}: ${message}`);
    }
  }

  #modelOf({ name, model: hints = [], trusted, modelIsTrusted = trusted }: AgentDefinition, parent: Model): Model {
    const needsPrice = this.#settings.maxCost !== undefined;
    const { model, why } = this.#models.choose({ hints, isTrusted: modelIsTrusted, needsPrice }, parent);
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
function asSubagent(definition: AgentDefinition, { model: chosenModel, isolation }: Request): AgentDefinition {
  const filled = {
    ...definition,
    ...definition.asSubagent,
    ...withoutUndefined(definition),
    ...(isolation && { isolation }),
  };
  if (chosenModel) return { ...filled, model: [chosenModel], modelIsTrusted: false };
  return definition.model ? filled : { ...filled, modelIsTrusted: true };
}
