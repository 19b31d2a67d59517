import type { Dispatcher } from 'undici';
import { TroupeError } from '../errors.ts';

export type Environment = Record<string, string | undefined>;

/** The connection pool, through any proxy. It loads on first use, which is while the first thread starts. */
export class Connections {
  readonly #proxies: { httpProxy: string; httpsProxy: string; noProxy: string };
  #dispatcher: Promise<Dispatcher> | undefined;

  constructor(env: Environment) {
    // An empty string, unlike undefined, keeps undici from falling back to the process's own environment.
    const variable = (name: string): string => env[name.toLowerCase()] || env[name] || '';
    const proxy = (name: string): string => {
      const value = variable(name);
      return value && httpUrl(value.includes('://') ? value : `http://${value}`, name, 'http://proxy:3128').href;
    };
    this.#proxies = { httpProxy: proxy('HTTP_PROXY'), httpsProxy: proxy('HTTPS_PROXY'), noProxy: variable('NO_PROXY') };
  }

  open(): Promise<Dispatcher> {
    // The package's index would also load fetch, WebSocket and the caches.
    this.#dispatcher ??= import('undici/lib/dispatcher/env-http-proxy-agent.js').then(
      ({ default: ProxyAwareAgent }) =>
        new ProxyAwareAgent({
          ...this.#proxies,
          // Proxies commonly refuse to tunnel plain HTTP.
          proxyTunnel: false,
          // The idle timeout replaces both, and is not fooled by keep-alives.
          headersTimeout: 0,
          bodyTimeout: 0,
        }),
    );
    return this.#dispatcher;
  }

  get hasProxy(): boolean {
    return Boolean(this.#proxies.httpProxy || this.#proxies.httpsProxy);
  }

  /** For all but model calls. The runtime's own fetch knows nothing of the proxy variables. */
  readonly fetch = (async (url: string | URL, init?: object): Promise<unknown> => {
    const [{ default: undici }, dispatcher] = await Promise.all([import('undici'), this.open()]);
    try {
      return await undici.fetch(url, { dispatcher, ...init });
    } catch (error) {
      // "fetch failed" says nothing, and its cause says it all.
      throw error instanceof TypeError && error.cause instanceof Error ? error.cause : error;
    }
  }) as typeof fetch;

  async close(): Promise<void> {
    await (await this.#dispatcher)?.destroy();
  }
}

/** The value is left out of the error, since a URL can hold a password. */
export function httpUrl(value: string | undefined, source: string, example: string): URL {
  if (value && /^https?:\/\//i.test(value) && URL.canParse(value)) return new URL(value);
  throw new TroupeError('INVALID_OPTION', `Set ${source} to an http or https URL, such as ${example}.`);
}
