import { hash } from 'node:crypto';

const LONGEST_NAME = 64;

/** With only the characters that every provider accepts. Stars stay, so that it serves for patterns too. */
export function portable(name: string): string {
  return name.replace(/[^\w*-]/g, '_');
}

/** A name that is too long, or taken by another tool, gets a mark of its original so that it stays the same from run to run. */
export function uniqueName(server: string, tool: string, taken: Set<string>): string {
  const plain = portable(`mcp__${server}__${tool}`).replaceAll('*', '_');
  const mark = hash('sha1', `${server}\0${tool}`).slice(0, 8);
  const name =
    plain.length <= LONGEST_NAME && !taken.has(plain) ? plain : `${plain.slice(0, LONGEST_NAME - 9)}_${mark}`;
  taken.add(name);
  return name;
}
