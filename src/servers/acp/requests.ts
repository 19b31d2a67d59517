// What an editor sends, in the engine's terms.
import { fileURLToPath } from 'node:url';
import type { ContentBlock, McpServer } from '@agentclientprotocol/sdk';
import { type Settings, TroupeError } from '../../index.ts';

/** Mentions stay in their sentence, and the files that came with them follow it. */
export function taskOf(blocks: ContentBlock[]): string {
  const attached: string[] = [];
  const pieces = blocks.map((block) => {
    if (block.type === 'text') return block.text;
    if (block.type === 'resource_link') return placeOf(block.uri);
    if (block.type !== 'resource' || !('text' in block.resource))
      throw new TroupeError('INVALID_TASK', 'Troupe reads only text. Remove the image, sound or binary file.');
    const place = placeOf(block.resource.uri);
    attached.push(`<attached from=${JSON.stringify(place)}>\n${block.resource.text}\n</attached>`);
    return place;
  });
  const spaced = pieces.map((piece, index) =>
    /\S/.test(pieces[index - 1]?.at(-1) ?? '') && /^\S/.test(piece) ? ` ${piece}` : piece,
  );
  return [spaced.join(''), ...attached].join('\n\n');
}

export function serversOf(servers: McpServer[]): NonNullable<Settings['mcpServers']> {
  return Object.fromEntries(
    servers.map((server) => [
      server.name,
      'url' in server
        ? { type: server.type, url: server.url, headers: tableOf(server.headers) }
        : { command: server.command, args: server.args, env: tableOf(server.env) },
    ]),
  );
}

/** A file's path, with any mark of the lines that are meant; or else the address as it is. */
function placeOf(uri: string): string {
  try {
    return fileURLToPath(uri) + new URL(uri).hash;
  } catch {
    return uri;
  }
}

function tableOf(pairs: { name: string; value: string }[]): Record<string, string> {
  return Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
}
