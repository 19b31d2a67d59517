import { fstatSync } from 'node:fs';
import manifest from '../../package.json' with { type: 'json' };
import { didYouMean, TroupeError } from '../index.ts';
import { describeFault } from '../presentation/phrases.ts';
import { agentsCommand, trustCommand } from './agents-command.ts';
import { type CommandLine, checkFlagsOf, inFlagTerms, parseCommandLine } from './flags.ts';
import { HELP } from './help.ts';
import { readText } from './input.ts';
import { watchOutput } from './lost-output.ts';
import { mapCommand, resumeCommand, runCommand } from './run-command.ts';
import { runsCommand, showCommand, statsCommand } from './runs-command.ts';
import { oneLine } from './terminal-text.ts';
import { worktreesCommand } from './worktrees-command.ts';

const COMMANDS = [
  'review',
  'run',
  'map',
  'resume',
  'runs',
  'show',
  'stats',
  'simulate',
  'agents',
  'trust',
  'worktrees',
  'mcp',
  'acp',
];
const MAX_TASK_MIB = 10;
const UNREAD_INPUT = 'warning: Standard input is not read. To add it to the task, put "-" after the task.';

watchOutput();

try {
  process.exitCode = await main(parseCommandLine(process.argv.slice(2)));
} catch (error) {
  const isMisuse = error instanceof TroupeError;
  process.stderr.write(`troupe: ${oneLine(isMisuse ? inFlagTerms(error) : describeFault(error))}\n`);
  process.exitCode = isMisuse ? 2 : 1;
}

async function main(line: CommandLine): Promise<number> {
  const [command, ...words] = line.extras.print ? ['run', ...line.words] : line.words;
  if (line.extras.version) return print(manifest.version);
  if (command === undefined && !line.extras.help && isInteractive()) {
    checkFlagsOf('run', line);
    return (await import('../terminal/index.ts')).openTerminal(line.options);
  }
  if (line.extras.help || command === undefined || command === 'help') return print(HELP);
  if (!COMMANDS.includes(command)) {
    const hint = didYouMean(command, COMMANDS) || ' Start a task with: troupe run "TASK".';
    throw new TroupeError('INVALID_OPTION', `Unknown command "${command}".${hint}`);
  }
  checkFlagsOf(command, line);
  if (command === 'agents') return agentsCommand(words, line);
  if (command === 'worktrees') return worktreesCommand(words);
  if (command === 'run') return run(words, line);
  if (command === 'review') return (await import('./review-command.ts')).reviewCommand(words, line);
  if (command === 'simulate') return (await import('./simulate-command.ts')).simulateCommand(words, line);
  if (command === 'mcp' || command === 'acp')
    return (await import('./serve-command.ts')).serveCommand(command, words, line);
  if (command === 'map') return mapCommand(words, line);
  if (command === 'resume') return resumeCommand(words, line);
  if (command === 'runs') return runsCommand(words, line);
  if (command === 'show') return showCommand(words, line);
  if (command === 'stats') return statsCommand(words, line);
  if (words.length > 0)
    throw new TroupeError('INVALID_OPTION', 'troupe trust takes no path. Run it inside the project.');
  return trustCommand(line);
}

async function run(words: string[], line: CommandLine): Promise<number> {
  // An agent's initialPrompt can be the whole task.
  if (words.length === 0 && process.stdin.isTTY) return runCommand('', line, []);
  if (words.length > 0 && !words.includes('-'))
    return runCommand(words.join(' '), line, isPiped() ? [UNREAD_INPUT] : []);
  const input = await readText(undefined, MAX_TASK_MIB);
  return runCommand(
    words.length > 0 ? words.map((word) => (word === '-' ? `\n\n${input}\n` : word)).join(' ') : input,
    line,
    [],
  );
}

function isInteractive(): boolean {
  return process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== 'dumb';
}

/** Input is not read unasked: it may never end, or belong to a loop around this command. */
function isPiped(): boolean {
  const stats = fstatSync(0);
  return stats.isFIFO() || (stats.isFile() && stats.size > 0);
}

function print(message: string): number {
  process.stdout.write(`${message}\n`);
  return 0;
}
