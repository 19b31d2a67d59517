import { fold } from './definition.ts';

/** Troupe's name for each tool, and the other spellings of it that agent files use. */
const SPELLINGS: Record<string, string> = {
  Read: 'read_file read_many_files read_multiple_files ReadMediaFile view_file NotebookRead',
  Write: 'write_file write_to_file create_file',
  Edit: 'MultiEdit edit_file replace replace_file_content multi_replace_file_content replace_in_file search_replace StrReplace patch patch_file apply_patch',
  Glob: 'LS list list_dir list_directory list_files read_directory ReadFolder find_by_name FindFiles search_file glob_path',
  Grep: 'ripgrep grep_search grep_code grep_content search_grep search_content search_file_content search_files SearchText codebase_search search_codebase',
  Bash: 'Shell PowerShell shell_command run_command run_shell_command execute_command run_in_terminal terminalCommand',
  WebFetch: 'fetch FetchURL read_url_content',
  WebSearch: 'google_web_search search_web',
  TodoWrite: 'todo todos TodoList todoread write_todos task_create task_update task_list task_get',
  Skill: 'activate_skill',
  AskUserQuestion: 'ask_user question',
  Agent: 'Task invoke_subagent spawn_agent',
  AgentSwarm: '',
  AgentOutput: 'wait_agent close_agent task_output task_stop',
  SendMessage: 'send_input resume_agent',
};

export const STANDARD_TOOLS = Object.keys(SPELLINGS);

/** An agent that may use every tool gets these only along with `Agent`. */
export const FOR_PARENTS = ['AgentSwarm', 'AgentOutput', 'SendMessage'];

/** A subagent gets this only by name, or a fan-out could bury its user in questions. */
export const ASKS_USER = 'AskUserQuestion';

/** Real tools of other products that have no counterpart here. They grant nothing, and are no mistake. */
const ELSEWHERE = `lsp taste sleep get_diagnostics cron_create cron_list cron_delete kill_shell BashOutput NotebookEdit
  enter_plan_mode exit_plan_mode enter_worktree exit_worktree TeamCreate TeamDelete
  read_lints delete_file create_rule save_memory`;

/** Folded spellings, each with the tools that it stands for. */
export type Vocabulary = ReadonlyMap<string, string[]>;

/** `groups` pairs Troupe's names with spellings, both between spaces. */
export function vocabulary(groups: Record<string, string>): Vocabulary {
  const words = (text: string): string[] => text.match(/\S+/g) ?? [];
  return new Map(
    Object.entries(groups).flatMap(([names, spellings]) => words(spellings).map((word) => [fold(word), words(names)])),
  );
}

export const COMMON_VOCABULARY = vocabulary({
  '': ELSEWHERE,
  ...Object.fromEntries(Object.entries(SPELLINGS).map(([name, others]) => [name, `${name} ${others}`])),
  'Read Write Edit Glob Grep': 'fs',
  'mcp__*': 'mcp_tool',
});

/** `mcp__server` means the whole server. */
export function mcpPattern(server: string, tool = '*'): string {
  return server === '*' ? 'mcp__*' : `mcp__${server}__${tool || '*'}`;
}

/** The pattern for a name that starts with `mcp__`. */
export function mcpToolsNamed(name: string): string | undefined {
  const [, server, tool] = /^mcp__(.+?)(?:__(.*))?$/.exec(name) ?? [];
  return server ? mcpPattern(server, tool) : undefined;
}
