// `troupe mcp` and `troupe acp`. Each server is loaded only when it is used.

import manifest from '../../package.json' with { type: 'json' };
import { openRuns } from '../index.ts';
import type { CommandLine } from './flags.ts';
import { misuse } from './misuse.ts';

/** Resolves to the exit code, once the client has gone and its runs have ended. */
export async function serveCommand(
  protocol: 'mcp' | 'acp',
  words: string[],
  { options }: CommandLine,
): Promise<number> {
  if (words.length > 0) throw misuse(`troupe ${protocol} takes only flags. Its client gives the tasks.`);
  const { serve } = await (protocol === 'mcp' ? import('../servers/mcp/index.ts') : import('../servers/acp/index.ts'));
  const { stdin, stdout, stderr } = process;
  const write = batched(stdout);
  // Whatever else prints, such as a policy's module, would break the protocol.
  stdout.write = stderr.write.bind(stderr);
  stderr.on('error', () => undefined);
  const ended = new Promise<void>((resolve) => {
    stdin.on('close', resolve).on('end', resolve);
    stdout.on('error', () => resolve());
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => resolve());
  });
  try {
    const given = { ...options, discover: true, journalDir: openRuns().journalDir };
    await serve(given, { input: stdin, write, ended, version: manifest.version });
    return 0;
  } finally {
    stdin.destroy();
  }
}

/** The messages of one turn of the event loop go out in one system call. */
function batched(stream: NodeJS.WriteStream): (text: string) => void {
  const write = stream.write.bind(stream);
  return (text) => {
    if (!stream.writableCorked) {
      stream.cork();
      setImmediate(() => stream.uncork());
    }
    write(text);
  };
}
