import { crc32 } from 'node:zlib';

/**
 * By content, because two writes can fall within one tick of a file system's clock. It guards against accidents only,
 * and loading `node:crypto` would add a sixth to the start of every thread.
 */
export function fileVersion(content: Uint8Array | string): string {
  return `${Buffer.byteLength(content)}-${crc32(content)}`;
}
