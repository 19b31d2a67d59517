import { lookup } from 'node:dns/promises';
import { isIP, type LookupFunction } from 'node:net';
import sniffEncoding from 'html-encoding-sniffer';
import { Agent } from 'undici';
import type { Services } from '../../machines/protocol.ts';
import type { Connections } from '../gateway/connections.ts';
import { refusalOf } from './addresses.ts';
import { bounded } from './bounded-fetch.ts';

type Page = Services['fetch']['output'];

const MAX_PAGE_MIB = 5;
const TIMEOUT_MS = 30_000;
const MAX_REDIRECTS = 5;
const READABLE = /^$|^text\/|json|xml|javascript|yaml|toml/;

export interface FetchOptions {
  connections: Connections;
  allowPrivateHosts: string[];
  signal: AbortSignal;
}

/** Approval is by domain, so a redirect to another one is handed back to the model and not followed. */
export async function fetchPage(address: string, options: FetchOptions): Promise<Page> {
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

async function fetchOnce(url: URL, addresses: string[], { connections, signal }: FetchOptions): Promise<URL | Page> {
  // The connection goes to the addresses that were checked, whatever a second look-up would say.
  const pinned: LookupFunction = (_host, _options, done) =>
    done(
      null,
      addresses.map((address) => ({ address, family: isIP(address) })),
    );
  const own = connections.hasProxy ? undefined : new Agent({ connect: { lookup: pinned, autoSelectFamily: true } });
  try {
    const headers = { 'user-agent': 'troupe', accept: 'text/markdown, text/html, text/*;q=0.9, */*;q=0.5' };
    const init = { redirect: 'manual' as const, signal, headers, ...(own && { dispatcher: own }) };
    return await readResponse(url, await bounded(connections.fetch, MAX_PAGE_MIB)(url, init as RequestInit));
  } finally {
    await own?.destroy();
  }
}

async function readResponse(url: URL, response: Response): Promise<URL | Page> {
  const { status, headers } = response;
  const [type, location] = [headers.get('content-type')?.toLowerCase() ?? '', headers.get('location')];
  if (status >= 300 || !READABLE.test(type)) {
    await response.body?.cancel();
    if (status >= 300 && status < 400 && location) return new URL(location, url);
    throw new Error(status >= 300 ? `The server answered HTTP ${status}.` : `It is ${type}, which is not text.`);
  }
  const [bytes, isHtml] = [new Uint8Array(await response.arrayBuffer()), type.includes('html')];
  const label = /charset="?([\w-]+)/.exec(type)?.[1];
  const encoding = sniffEncoding(bytes, { xml: !isHtml, transportLayerEncodingLabel: label, defaultEncoding: 'utf-8' });
  // Unless it streams, Node 20 reads windows-1252 as Latin-1.
  return { text: new TextDecoder(encoding).decode(bytes, { stream: true }), isHtml };
}
