import * as z from 'zod/mini';
import { IN_ENGLISH } from '../../actors/tool.ts';
import type { JsonObject } from '../../machines/conversation.ts';
import { didYouMean } from '../../machines/text.ts';
import { fold } from '../definitions/definition.ts';
import type { Connections, Environment } from '../gateway/connections.ts';

const text = z.optional(z.string());
const texts = z.optional(z.array(z.string()));
const table = z.optional(z.record(z.string(), z.coerce.string()));

/** Keys are folded, so that `http_url` and `httpUrl` are one. */
const schema = z.object({
  command: text,
  args: z.optional(z.array(z.coerce.string())),
  env: table,
  cwd: text,
  url: text,
  httpurl: text,
  headers: table,
  tcp: text,
  type: text,
  timeout: z.optional(z.number().check(z.gt(0), z.lt(2 ** 31))),
  trust: z.optional(z.boolean()),
  description: text,
  includetools: texts,
  excludetools: texts,
});

/** Codex's and Copilot's names for the same things. */
const SPELLINGS: Record<string, string> = {
  enabledtools: 'includetools',
  tools: 'includetools',
  disabledtools: 'excludetools',
  httpheaders: 'headers',
};

export type ServerConfig = z.infer<typeof schema>;

/** Fills in `${NAME}` and `${NAME:-default}`. Throws what is wrong with the configuration. */
export function parseServer(given: JsonObject, env: Environment): ServerConfig {
  const fill = (_: string, value: unknown): unknown =>
    typeof value !== 'string'
      ? value
      : value.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_match, name, fallback) => {
          const found = env[name] ?? fallback;
          if (found === undefined)
            throw new Error(`it needs the variable ${name}, which is not set or is a provider's key`);
          return found;
        });
  const entries = Object.entries(given).map(([key, value]) => [SPELLINGS[fold(key)] ?? fold(key), value]);
  for (const [key] of entries) {
    // Other products have keys of their own, but a slip in one of these would drop a restriction.
    const meant = ['includetools', 'excludetools'];
    if (!meant.includes(String(key)) && didYouMean(String(key), meant))
      throw new Error(`"${key}" is not includeTools or excludeTools`);
  }
  const { data, error } = z.safeParse(
    schema,
    JSON.parse(JSON.stringify(Object.fromEntries(entries)), fill),
    IN_ENGLISH,
  );
  if (!data) throw new Error(`${error.issues[0]?.path.join('.')}: ${error.issues[0]?.message}`);
  if (!(data.command || data.url || data.httpurl || data.tcp))
    throw new Error('it needs a command, a url or a tcp address');
  return data;
}

export interface Surroundings {
  cwd: string;
  env: Environment;
  connections: Connections;
  /** Hears what the server writes to standard error, which often says why it died. */
  onStderr(text: string): void;
}

export interface CallOptions {
  signal: AbortSignal;
  onProgress(message: string): void;
}
