// Writes the catalogue of prices and windows from the data of pi-ai, which `node scripts/install.js bench/peers` installs.
// node scripts/update-catalogue.js YYYY-MM-DD, with the day on which that version was published.
import { readFileSync, writeFileSync } from 'node:fs';

const SOURCE = 'bench/peers/node_modules/@earendil-works/pi-ai';
const PROVIDERS = ['anthropic', 'openai', 'google', 'deepseek', 'kimi', 'groq', 'mistral', 'xai', 'openrouter'];
const FILE_NAMES = { kimi: 'moonshotai' };

const [date] = process.argv.slice(2);
if (!/^\d{4}-\d\d-\d\d$/.test(date)) throw new Error('Give the date of the data, as YYYY-MM-DD.');
const read = (path) => JSON.parse(readFileSync(`${SOURCE}/${path}`, 'utf8'));
// A zero for cached tokens means that they have no price of their own.
const ratesOf = ({ input, output, cacheRead, cacheWrite }) =>
  [input, output, cacheRead || input, cacheWrite || input].map((rate) => Number(rate.toPrecision(6)));

const rows = PROVIDERS.flatMap((provider) =>
  Object.values(read(`dist/providers/data/${FILE_NAMES[provider] ?? provider}.json`))
    .flatMap(Object.values)
    // A router's price depends on the model that it picks, and is listed as zero or less.
    .filter(({ type, id, cost }) => type === 'chat' && (cost.output > 0 || id.endsWith(':free')))
    .map(({ id, contextWindow, maxTokens, cost }) => {
      const tiers = (cost.tiers ?? []).flatMap((tier) => [tier.inputTokensAbove, ...ratesOf(tier)]);
      return `${provider}/${id} ${[contextWindow, maxTokens, ...ratesOf(cost), ...tiers].join(' ')}`;
    }),
);
const { name, version, license } = read('package.json');
const catalogue = {
  date,
  source: `${name} ${version} (${license})`,
  columns:
    'model window output-limit input output cache-read cache-write, then for each dearer tier: above input output cache-read cache-write',
  rows: rows.sort(),
};
writeFileSync('src/gateway/catalogue.json', `${JSON.stringify(catalogue, null, 2)}\n`);
