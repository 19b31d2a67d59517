import * as z from 'zod/mini';
import { tool } from '../tool.ts';

const domains = z.optional(z.array(z.string()));

export const webSearch = tool({
  name: 'WebSearch',
  description: 'Search the web, and get titles, addresses and short extracts. Use WebFetch to read a result.',
  input: z.object({ query: z.string(), allowed_domains: domains, blocked_domains: domains }),
  access: 'external',
  async run({ query, allowed_domains, blocked_domains = [] }, { host }): Promise<string> {
    const isUnder = (url: string, list: string[]): boolean =>
      list.some((domain) => `.${new URL(url).hostname}`.endsWith(`.${domain.toLowerCase()}`));
    const hits = (await host.ask('search', { query })).filter(
      ({ url }) =>
        URL.canParse(url) &&
        (!allowed_domains?.length || isUnder(url, allowed_domains)) &&
        !isUnder(url, blocked_domains),
    );
    return hits.map(({ title, url, extract }) => `${title}\n${url}\n${extract}`).join('\n\n') || 'No results.';
  },
});
