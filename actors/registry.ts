import type { ToolCall } from '../machines/conversation.ts';
import type { AgentSpec, CustomToolSpec } from '../machines/protocol.ts';
import { didYouMean } from '../machines/text.ts';
import { type CustomTool, runCustomTool } from './custom-tool.ts';
import { isOutputPath } from './output-paths.ts';
import { type PreparedCall, parseInput, type Tool } from './tool.ts';
import { agent } from './tools/agent.ts';
import { agentOutput } from './tools/agent-output.ts';
import { agentSwarm } from './tools/agent-swarm.ts';
import { askUserQuestion } from './tools/ask-user-question.ts';
import { bash } from './tools/bash.ts';
import { edit } from './tools/edit.ts';
import { glob } from './tools/glob.ts';
import { grep } from './tools/grep.ts';
import { read } from './tools/read.ts';
import { readSaved } from './tools/read-saved.ts';
import { sendMessage } from './tools/send-message.ts';
import { skill } from './tools/skill.ts';
import { todoWrite } from './tools/todo-write.ts';
import { webFetch } from './tools/web-fetch.ts';
import { webSearch } from './tools/web-search.ts';
import { write } from './tools/write.ts';

export const BUILT_IN_TOOLS: readonly Tool[] = [
  read,
  write,
  edit,
  glob,
  grep,
  bash,
  webFetch,
  webSearch,
  todoWrite,
  skill,
  askUserQuestion,
  agent,
  agentSwarm,
  agentOutput,
  sendMessage,
];

export type ImportModule = (url: string) => Promise<{ default: CustomTool }>;

/** One agent's tools. */
export class ToolRegistry {
  readonly #spec: AgentSpec;
  readonly #importModule: ImportModule;

  constructor(spec: AgentSpec, importModule: ImportModule) {
    this.#spec = spec;
    this.#importModule = importModule;
  }

  /** Finds a call's tool and checks its arguments. A bad call becomes one that says what is wrong. */
  prepare(call: ToolCall): PreparedCall {
    try {
      if (call.name === readSaved.name && isOutputPath(this.#spec.outputsFolder, call.input.file_path))
        return { ...prepareBuiltIn(call, readSaved), isAlwaysAllowed: true };
      checkCall(call, this.#spec.tools);
      const custom = this.#spec.customTools.find(({ name }) => name === call.name);
      return custom ? prepareCustom(call, custom, this.#importModule) : prepareBuiltIn(call);
    } catch (error) {
      return { access: 'none', path: undefined, order: 'together', fault: error, run: () => '' };
    }
  }
}

function checkCall({ name, malformed }: ToolCall, tools: string[]): void {
  if (!tools.includes(name)) {
    const choices = tools.length > 0 ? `Use one of: ${tools.join(', ')}.` : 'Answer without tools.';
    throw new Error(
      `The tool "${name}" is not available to you.${didYouMean(name === 'Task' ? 'Agent' : name, tools)} ${choices}`,
    );
  }
  if (malformed !== undefined) {
    throw new Error(
      `${name} was not run, because its arguments were not a complete JSON object, or were nested too deep. They began: ${malformed}\n` +
        'Call it again with valid JSON. If the call was very long, do the work in smaller pieces.',
    );
  }
}

function prepareBuiltIn(call: ToolCall, tool = BUILT_IN_TOOLS.find(({ name }) => name === call.name)): PreparedCall {
  if (!tool) throw new Error(`The tool "${call.name}" has no implementation.`);
  // Models often send null for an option that they mean to leave out.
  const given = Object.fromEntries(Object.entries(call.input).filter(([, value]) => value !== null));
  const input = parseInput(tool.name, tool.input, given);
  return {
    access: tool.access,
    isReadOnly: true,
    path: tool.path?.(input),
    order: tool.order?.(input) ?? 'together',
    run: (context) => tool.run(input, context),
  };
}

function prepareCustom(
  { name, input }: ToolCall,
  { readOnly, module, isExternal }: CustomToolSpec,
  importModule: ImportModule,
): PreparedCall {
  return {
    access: isExternal ? 'external' : readOnly ? 'none' : 'execute',
    isReadOnly: readOnly,
    path: undefined,
    order: readOnly ? 'together' : 'alone',
    async run({ host, agentId, cwd, signal }): Promise<string> {
      if (!module) return host.ask('tool', { name, input });
      if (!readOnly) await host.ask('begin', null);
      // If this code kills the thread, the host should know which call it was.
      host.flush();
      const loaded = await importModule(module);
      return runCustomTool(loaded.default, input, { agentId, cwd, signal });
    },
  };
}
