// Node gives a child sockets for its streams, and Linux cannot open a socket as /dev/stdin, /dev/stdout or /dev/stderr.
// Node cannot make a pipe either. So the child's shell makes three, as here-documents, and the parent opens them too.
import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { closeSync, constants, openSync } from 'node:fs';
import type { Duplex, Readable, Writable } from 'node:stream';

export interface Streams {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
}

/** The start of a script. It waits for `takePipes`, and keeps its sockets if the answer is empty. */
export const OFFER_PIPES =
  process.platform === 'linux'
    ? `exec 4<<. 5<<. 6<<.\n\n.\n\n.\n\n.
if [ -p /proc/$$/fd/4 ] && [ /proc/$$ -ef /proc/self ]; then
  read -r _ <&4; read -r _ <&5; read -r _ <&6
  exec 7>/proc/$$/fd/5 8>/proc/$$/fd/6
  echo y >&3; read -r troupe_taken <&3 || exit
  [ "$troupe_taken" ] && exec <&4 >&7 2>&8
else echo >&3; fi
exec 4<&- 5<&- 6<&- 7>&- 8>&-
`
    : undefined;

/** The streams of a child whose script starts with `OFFER_PIPES`. */
export async function takePipes(child: ChildProcessWithoutNullStreams): Promise<Streams> {
  const line = child.stdio[3] as Duplex;
  const offer = await new Promise((resolve) => line.on('data', resolve).on('error', resolve).on('close', resolve));
  if (String(offer) !== 'y\n') return child;
  const { O_RDONLY, O_WRONLY, O_NONBLOCK } = constants;
  const files: number[] = [];
  try {
    for (const [index, mode] of [O_WRONLY, O_RDONLY, O_RDONLY].entries())
      files.push(openSync(`/proc/${child.pid}/fd/${4 + index}`, mode | O_NONBLOCK));
  } catch {
    // The child has been killed, or this process has no files to spare.
    for (const file of files) closeSync(file);
    line.write('\n');
    return child;
  }
  line.write('y\n');
  for (const socket of [child.stdin, child.stdout, child.stderr]) socket.destroy();
  const { Socket } = process.getBuiltinModule('node:net');
  const pipe = (index: number): Duplex => new Socket({ fd: files[index], writable: index === 0, readable: index > 0 });
  return { stdin: pipe(0), stdout: pipe(1), stderr: pipe(2) };
}
