#!/usr/bin/env node
import { fstatSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import manifest from '../../package.json' with { type: 'json' };
import { didYouMean, TroupeError } from '../index.ts';
import { type CommandLine, HELP, inFlagTerms, parseCommandLine } from './flags.ts';
import { runCommand } from './run-command.ts';
import { oneLine } from './terminal-text.ts';

const UNREAD_INPUT = 'warning: Standard input is not read. To add it to the task, put "-" after the task.';

try {
  process.exitCode = await main(parseCommandLine(process.argv.slice(2)));
} catch (error) {
  const isMisuse = error instanceof TroupeError;
  process.stderr.write(`troupe: ${oneLine(isMisuse ? inFlagTerms(error) : String(error))}\n`);
  process.exitCode = isMisuse ? 2 : 1;
}

async function main(line: CommandLine): Promise<number> {
  const [command, ...words] = line.print ? ['run', ...line.words] : line.words;
  if (line.version) return print(manifest.version);
  if (line.help || command === undefined || command === 'help') return print(HELP);
  if (command !== 'run') {
    const hint = didYouMean(command, ['run', 'help']) || ' Start a task with: troupe run "TASK".';
    throw new TroupeError('INVALID_OPTION', `Unknown command "${command}".${hint}`);
  }
  if (words.length === 0 && process.stdin.isTTY) {
    throw new TroupeError('INVALID_TASK', 'There is no task. Give one as an argument, or on standard input.');
  }
  if (words.length > 0 && !words.includes('-'))
    return runCommand(words.join(' '), line, isPiped() ? [UNREAD_INPUT] : []);
  const input = await text(process.stdin);
  return runCommand(
    words.length > 0 ? words.map((word) => (word === '-' ? `\n\n${input}\n` : word)).join(' ') : input,
    line,
    [],
  );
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
