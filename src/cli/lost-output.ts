// Output that cannot be written is named as the command ends, and makes it fail.
import { fstatSync, writeFileSync } from 'node:fs';
import { reasonOf } from '../presentation/phrases.ts';
import { oneLine } from './terminal-text.ts';

const losses = new Map<string, unknown>();
let remedy = '';

export function watchOutput(): void {
  // Node's own stream drops the rest of a write that only partly fits on the disk.
  if (fstatSync(1).isFile()) process.stdout._write = writeWhole;
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    // A reader such as head may leave before the output ends.
    if (error.code !== 'EPIPE') losses.set('Standard output', error);
  });
  // A write may fail after the command has returned.
  process.on('exit', () => {
    for (const [place, error] of losses) {
      process.stderr.write(`${oneLine(`troupe: ${place} cannot be written: ${reasonOf(error)}. ${remedy}`.trim())}\n`);
      process.exitCode ||= 1;
    }
  });
}

/** A file that fails does not cost the command its other outputs. */
export function writeOutputFile(flag: string, path: string, text: string, mode?: number): void {
  try {
    writeFileSync(path, text, { mode });
  } catch (error) {
    losses.set(`${flag} ${path}`, error);
  }
}

/** How to get the output again, should it be lost. */
export function setRemedy(sentence: string): void {
  remedy = sentence;
}

function writeWhole(chunk: Buffer, _: BufferEncoding, done: (error?: Error) => void): void {
  try {
    writeFileSync(1, chunk);
  } catch (error) {
    done(error as Error);
    return;
  }
  done();
}
