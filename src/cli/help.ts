import { AGENTS_HELP } from './agents-command.ts';
import { flagsHelp } from './flags.ts';

const table = (rows: string[][]): string[] => rows.map(([usage = '', help]) => `  ${usage.padEnd(29)}${help}`);

export const HELP = [
  'Usage: troupe COMMAND [flags]',
  '',
  '  troupe review src --model sim',
  '  troupe run "Review src/, one subagent per file" --model sim',
  '',
  'Commands',
  ...table([
    ['(none)', 'talk to agents in the terminal'],
    ['review [PATH...]', "review these paths, or else the branch's changes"],
    ['run [TASK]', 'run one task; without TASK, or for "-", read input'],
    ['map PROMPT', 'one agent an item; {item} in PROMPT stands for it'],
    ['resume ID', 'go on with a recorded run; "last" is an ID'],
    ['runs [prune [ID...]]', 'list recorded runs; remove the completed ones'],
    ['show ID [AGENT]', "a run's agents and result, or one's transcript"],
    ['stats [ID...]', 'calls, success, time and tokens by agent and tool'],
    ['simulate', 'compare scheduling policies in virtual time'],
    ...AGENTS_HELP,
    ['worktrees [prune]', "list agents' worktrees; remove the spent ones"],
    ['trust', 'trust this project as it now is'],
    ['mcp', 'serve MCP clients on standard input and output'],
    ['acp', 'serve an editor over the Agent Client Protocol'],
  ]),
  '',
  'Flags',
  ...table(flagsHelp(false)),
  '',
  'Flags of the other commands',
  ...table(flagsHelp(true)),
  '',
  'Exit codes: 0 completed, 1 not completed or --fail-on, 2 wrong usage, 130 interrupted.',
].join('\n');
