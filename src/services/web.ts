import { lookup } from 'node:dns/promises';
import { isIP, type LookupFunction } from 'node:net';
import { Agent, type Dispatcher, request } from 'undici';
import type { Services } from '../../machines/protocol.ts';
import type { Connections } from '../gateway/connections.ts';
import { refusalOf } from './addresses.ts';

const MAX_PAGE_BYTES = 5 * 2 ** 20;
const TIMEOUT_MS = 30_000;
const MAX_REDIRECTS = 5;
const READABLE = /^$|^text\/|json|xml|javascript|yaml|toml/;

export interface FetchOptions {
  connections: Connections;
  allowPrivateHosts: string[];
  signal: AbortSignal;
}

/** Approval is by domain, so a redirect to another one is handed back to the model and not followed. */
export async function fetchPage(address: string, options: FetchOptions): Promise<Services['fetch']['output']> {
  if (!URL.canParse(address)) throw new Error(`"${address}" is not a URL. Start it with https://.`);
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const signal = AbortSignal.any([options.signal, timeout]);
  const first = new URL(address);
  let url = first;
  try {
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const addresses = await checkedAddresses(url, options);
      if (url.hostname !== first.hostname)
        return { text: `It redirects to another domain. Fetch this if you want it: ${url}`, isHtml: false };
      const step = await fetchOnce(url, addresses, { ...options, signal });
      if (!(step instanceof URL)) return step;
      url = step;
    }
  } catch (error) {
    throw timeout.aborted ? new Error(`The page did not arrive within ${TIMEOUT_MS / 1000} s.`) : error;
  }
  throw new Error(`It redirects more than ${MAX_REDIRECTS} times.`);
}

async function checkedAddresses(url: URL, { connections, allowPrivateHosts }: FetchOptions): Promise<string[]> {
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const refuse = (addresses: string[]): string[] => {
    const refusal = refusalOf(url, addresses, allowPrivateHosts);
    if (refusal) throw new Error(refusal);
    return addresses;
  };
  refuse([]);
  if (isIP(host)) return refuse([host]);
  const found = await lookup(host, { all: true }).catch((error) => {
    // Behind a proxy, only the proxy may know a name.
    if (connections.hasProxy) return [];
    throw new Error(`${host} was not found (${error.code}).`);
  });
  return refuse(found.map((entry) => entry.address));
}

async function fetchOnce(
  url: URL,
  addresses: string[],
  { connections, signal }: FetchOptions,
): Promise<URL | Services['fetch']['output']> {
  // The connection goes to the addresses that were checked, whatever a second look-up would say.
  const pinned: LookupFunction = (_host, _options, done) =>
    done(
      null,
      addresses.map((address) => ({ address, family: isIP(address) })),
    );
  const own = connections.hasProxy ? undefined : new Agent({ connect: { lookup: pinned, autoSelectFamily: true } });
  try {
    const headers = { 'user-agent': 'troupe', accept: 'text/markdown, text/html, text/*;q=0.9, */*;q=0.5' };
    const response = await request(url, { dispatcher: own ?? (await connections.open()), signal, headers });
    return await readResponse(url, response);
  } finally {
    await own?.destroy();
  }
}

async function readResponse(
  url: URL,
  { statusCode, headers, body }: Dispatcher.ResponseData,
): Promise<URL | Services['fetch']['output']> {
  const type = String(headers['content-type'] ?? '').toLowerCase();
  const isRedirect = statusCode >= 300 && statusCode < 400 && typeof headers.location === 'string';
  if (statusCode >= 300 || !READABLE.test(type)) {
    body.on('error', () => undefined).destroy();
    if (isRedirect) return new URL(String(headers.location), url);
    throw new Error(
      statusCode >= 300 ? `The server answered HTTP ${statusCode}.` : `It is ${type}, which is not text.`,
    );
  }
  const decoder = new TextDecoder(/charset="?([\w-]+)/.exec(type)?.[1]);
  let [text, bytes] = ['', 0];
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > MAX_PAGE_BYTES) throw new Error('The page is over the limit of 5 MiB.');
    text += decoder.decode(chunk, { stream: true });
  }
  return { text, isHtml: type.includes('html') };
}
