import { type Readable, Writable } from 'node:stream';
import type { EngineOptions } from '../index.ts';

/** A server's line to its one client. */
export interface Channel {
  input: Readable;
  write(text: string): void;
  /** The client has gone, or the process has been told to stop. */
  ended: Promise<void>;
  /** Troupe's own. */
  version: string;
}

/** What a server was started with. Its runs are always journalled. */
export type ServerOptions = Omit<EngineOptions, 'approve' | 'tools'> & { journalDir: string };

/** Both SDKs write one whole message at a time, so no key can lie across two writes. */
export function redactedOutput(channel: Channel, redact: (text: string) => string): Writable {
  return new Writable({
    write(message, _, done) {
      channel.write(redact(String(message)));
      done();
    },
  });
}
