import { crc32 } from 'node:zlib';

/**
 * By content, because two writes can fall within one tick of a file system's clock. It guards against accidents only,
 * and `node:crypto` takes longer to load, in every thread.
 */
export function fileVersion(content: Uint8Array | string): string {
  return `${Buffer.byteLength(content)}-${crc32(content)}`;
}
