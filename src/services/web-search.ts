import { isJsonObject, type JsonObject } from '../../machines/conversation.ts';
import type { Services } from '../../machines/protocol.ts';
import type { Connections, Environment } from '../gateway/connections.ts';
import { parseJson } from '../json.ts';
import { bounded } from './bounded-fetch.ts';

export interface WebSearchSetting {
  service: 'searxng' | 'brave' | 'tavily';
  /** Required for SearXNG, which has no public address. */
  url?: string;
}

interface SearchService {
  url?: string;
  keyVariable?: string;
  request(url: string, query: string, key: string): [string, RequestInit];
  results(answer: JsonObject): unknown;
}

const MAX_RESULTS = 10;
const MAX_EXTRACT_CHARACTERS = 500;
const TIMEOUT_MS = 30_000;

const SEARCH_SERVICES: Record<WebSearchSetting['service'], SearchService> = {
  searxng: {
    request: (url, q) => [`${url}/search?${new URLSearchParams({ q, format: 'json' })}`, {}],
    results: ({ results }) => results,
  },
  brave: {
    url: 'https://api.search.brave.com',
    keyVariable: 'BRAVE_API_KEY',
    request: (url, q, key) => [
      `${url}/res/v1/web/search?${new URLSearchParams({ q })}`,
      { headers: { 'x-subscription-token': key } },
    ],
    results: ({ web }) => (isJsonObject(web) ? web.results : []),
  },
  tavily: {
    url: 'https://api.tavily.com',
    keyVariable: 'TAVILY_API_KEY',
    request: (url, query, key) => [
      `${url}/search`,
      {
        method: 'POST',
        headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
        body: JSON.stringify({ query }),
      },
    ],
    results: ({ results }) => results,
  },
};

export async function searchWeb(
  query: string,
  setting: WebSearchSetting,
  { env, connections, signal }: { env: Environment; connections: Connections; signal: AbortSignal },
): Promise<Services['search']['output']> {
  const { url: usual, keyVariable, request, results } = SEARCH_SERVICES[setting.service];
  const [base, key = ''] = [setting.url ?? usual, env[keyVariable ?? '']];
  if (!base || (keyVariable && !key))
    throw new Error(`Search is not set up: the user must set ${base ? keyVariable : 'webSearch.url'}.`);
  const [url, init] = request(base.replace(/\/+$/, ''), query, key);
  const response = await bounded(connections.fetch)(url, {
    ...init,
    redirect: 'error',
    signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
  });
  if (!response.ok) throw new Error(`The search service answered HTTP ${response.status}.`);
  const answer = parseJson(await response.text());
  const hits = isJsonObject(answer) && results(answer);
  if (!Array.isArray(hits)) throw new Error("The search service's answer holds no list of results.");
  return hits
    .filter(isJsonObject)
    .slice(0, MAX_RESULTS)
    .map((hit) => ({
      title: extractOf(hit.title),
      url: String(hit.url),
      extract: extractOf(hit.content ?? hit.description),
    }));
}

/** A cut can split a surrogate pair, and providers reject half of one. */
function extractOf(text: unknown): string {
  return String(text ?? '')
    .slice(0, MAX_EXTRACT_CHARACTERS)
    .toWellFormed();
}
