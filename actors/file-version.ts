import { hash } from 'node:crypto';

/** By content, because two writes can fall within one tick of a file system's clock. */
export function fileVersion(content: Uint8Array | string): string {
  return hash('sha1', content, 'base64');
}
