import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import type { ToolCall } from '../machines/conversation.ts';
import { foldersIn, harmIn, pathsIn } from '../machines/harmless-commands.ts';
import { type Access, type Decision, decide, type Place } from '../machines/permissions.ts';
import type { AgentSpec, Services } from '../machines/protocol.ts';
import { isControlPath, isSecret } from '../machines/sensitive-paths.ts';
import type { ShellLine } from '../machines/shell-line.ts';
import { type Scope, strictest, type Verdict } from '../machines/tool-filters.ts';
import type { CallHost } from './host-link.ts';
import { inMainTree, locate, withinProject } from './paths.ts';
import { domainOf, NAME_TOOLS, pathJudge, shellLineOf, verdictOnCall } from './scopes.ts';
import type { PreparedCall } from './tool.ts';

export interface Assessment {
  decision: Decision;
  /** Absolute, with links resolved. */
  path: string;
  /** The calls that an approval for the rest of the run would cover, in the syntax of rules. */
  rule: string;
  /** Whether a search may show a file that it found. */
  mayShow(path: string): boolean;
}

/** Gathers the facts about an agent's calls, and puts each call to `decide`. */
export class Gate {
  readonly #spec: AgentSpec;

  constructor(spec: AgentSpec) {
    this.#spec = spec;
  }

  /** What PreToolUse hooks say never overrides a deny or an ask rule. */
  async assess(
    call: ToolCall,
    prepared: PreparedCall,
    host: CallHost,
    { decision: hookSays, question }: Services['beforeTool']['output'] = {},
  ): Promise<Assessment> {
    const { cwd, scopes, grants, scopeRoot, permissions } = this.#spec;
    const { name: tool, input } = call;
    const { path } = locate(cwd, prepared.path);
    const named = resolve(cwd, prepared.path ?? '.');
    const access =
      prepared.access === 'execute' ? await this.#execution(call, host) : this.#accessOf(prepared, path, named);
    const subject = { tool, input, path: this.#inMainTree(path) };
    const [limits, grant] = prepared.isAlwaysAllowed ? [] : [scopes[tool], grants[tool]];
    // A restriction holds for a link's own name, and for where it leads.
    const names = new Set([subject.path, this.#inMainTree(named)]);
    const onCall = limits
      ? strictest(
          await Promise.all([...names].map((each) => verdictOnCall(limits, { ...subject, path: each }, scopeRoot))),
        )
      : 'allow';
    // A search may start anywhere, since what it finds is judged file by file. The host judges agents' and skills' names.
    const isJudgedLater = onCall === 'deny' && ['Glob', 'Grep', ...NAME_TOOLS].includes(tool);
    const limit = strictest([isJudgedLater ? 'allow' : onCall, hookSays === 'ask' ? 'ask' : 'allow']);
    const isGranted = grant && (await verdictOnCall([narrowed(grant, access)], subject, scopeRoot)) === 'allow';
    const isApproved = Boolean(isGranted) || hookSays === 'allow';
    const hookAsks = hookSays === 'ask' ? (question ?? '') : undefined;
    const decision = decide(permissions, { access, limit, isApproved, hookAsks });

    const judge = limits && (tool === 'Glob' || tool === 'Grep') ? await pathJudge(limits, scopeRoot) : undefined;
    const mayShow = (found: string): boolean => {
      if (tool === 'Grep' && found !== path && isSecret(found)) return false;
      const verdict: Verdict = judge?.(this.#inMainTree(found)) ?? 'allow';
      // A search that was approved for a folder is not asked about again for each file in it.
      return verdict === 'allow' || (verdict === 'ask' && onCall === 'ask');
    };
    return {
      decision,
      path,
      rule: decision.verdict === 'ask' ? ruleFor(call, access, limit, subject.path) : '',
      mayShow,
    };
  }

  #inMainTree(path: string): string {
    return inMainTree(this.#spec.worktree, path);
  }

  #accessOf({ access: kind, isReadOnly }: PreparedCall, path: string, named: string): Access {
    if (kind === 'external') return { kind, isReadOnly: isReadOnly ?? false };
    if (kind !== 'read' && kind !== 'write') return { kind: 'none' };
    const place = this.#placeOf(kind, path);
    // A link with a harmless target can still be what other programs read as a secret or as configuration.
    const byName = named === path ? place : this.#placeOf(kind, named);
    const isSensitive = byName === 'secret' || byName === 'control';
    return { kind, place: isSensitive && place !== 'off-limits' && place !== 'own' ? byName : place };
  }

  #placeOf(kind: 'read' | 'write', path: string): Place {
    const { cwd, ownFolders, worktree, controlPaths } = this.#spec;
    const isUnder = (folder: string): boolean => withinProject(folder, path) !== null;
    const inProject = withinProject(worktree?.root ?? cwd, path);
    if (ownFolders[kind].some(isUnder) && !isSecret(path)) return 'own';
    if (inProject === null && worktree && [worktree.mainRoot, ...worktree.ancestors].some(isUnder)) return 'off-limits';
    if (isSecret(path)) return 'secret';
    if (inProject === null) return 'outside';
    if (kind === 'read') return 'project';
    const isControl =
      isControlPath(inProject) || controlPaths.some((each) => withinProject(each, this.#inMainTree(path)) !== null);
    return isControl ? 'control' : 'project';
  }

  async #execution({ name, input }: ToolCall, host: CallHost): Promise<Access> {
    if (name !== 'Bash' || this.#spec.permissions.mode !== 'plan')
      return { kind: 'execute', harm: 'this tool can change things' };
    if (await host.ask('isSandboxed', null)) return { kind: 'execute', harm: undefined };
    const line = await shellLineOf(input);
    return { kind: 'execute', harm: harmIn(line) ?? (await this.#forbiddenIn(line)) };
  }

  /** A shell must not read what the Read tool would ask about, from any folder that the line might be in. */
  async #forbiddenIn(line: ShellLine): Promise<string | undefined> {
    const { cwd, readBans, scopeRoot } = this.#spec;
    const judge = await pathJudge(readBans, scopeRoot);
    const folders = new Set([cwd]);
    // Not resolve(): that would fold a ".." before the link ahead of it is followed.
    const targetsOf = (word: string): string[] =>
      (word.startsWith('/') ? [word] : [...folders].map((folder) => `${folder}/${word}`))
        .filter((written) => existsSync(written))
        .map((written) => realpathSync.native(written));
    for (const word of foldersIn(line)) for (const folder of targetsOf(word)) folders.add(folder);
    const isForbidden = (path: string): boolean =>
      !['project', 'own'].includes(this.#placeOf('read', path)) || judge(this.#inMainTree(path)) !== 'allow';
    const culprit = pathsIn(line).find(
      (word) =>
        isSecret(word) ||
        /^\/dev\/(?:tcp|udp)\//.test(word) ||
        (word !== '/dev/null' && targetsOf(word).some(isForbidden)),
    );
    return culprit && `${culprit} is outside the project, secret or forbidden`;
  }
}

/** A wide rule, such as `Edit(./**)`, is not meant for secrets and configuration. One that names them is. */
function narrowed(grant: Scope, access: Access): Scope {
  const isNamedIn = 'place' in access && { secret: isSecret, control: isControlPath }[access.place as string];
  if (!isNamedIn) return grant;
  const isDeliberate = (specifier: string): boolean =>
    !specifier.includes('*') || isNamedIn(specifier.replace(/\*+$/, ''));
  return { otherwise: 'deny', exceptions: grant.exceptions.filter(({ specifier }) => isDeliberate(specifier)) };
}

function ruleFor({ name, input }: ToolCall, access: Access, limit: Verdict, path: string): string {
  if (name === 'Bash') return `Bash(${input.command})`;
  if (name === 'WebFetch') return `WebFetch(domain:${domainOf(input)})`;
  if (!('place' in access)) return name;
  const tool = access.kind === 'read' ? 'Read' : 'Edit';
  return access.place === 'project' && limit === 'allow' ? `${tool}(./**)` : `${tool}(/${path})`;
}
