import { FREE, type Price, type Rates } from '../../machines/prices.ts';
import catalogue from './catalogue.json' with { type: 'json' };

/** A setting's word on one model. Cached tokens cost what input does, unless it says otherwise. */
export interface ModelSetting extends Partial<Rates> {
  contextWindow?: number;
  maxOutputTokens?: number;
}

export interface ModelFacts extends Pick<ModelSetting, 'contextWindow' | 'maxOutputTokens'> {
  price?: Price;
}

export const CATALOGUE_DATE: string = catalogue.date;
/** For a model that nobody has said anything about. Its server corrects this at the first overflow. */
export const ASSUMED_WINDOW = 1_000_000;

/** In US dollars for a million tokens; undefined when it is unknown. `models` is the setting of that name. */
export function priceOf(model: string, models?: Record<string, ModelSetting>): Price | undefined {
  return factsOf(model, models).price;
}

export function factsOf(model: string, models: Record<string, ModelSetting> = {}): ModelFacts {
  const listed = model === 'sim' ? { price: FREE } : listedFacts(model);
  const { input, output, cacheRead = input, cacheWrite = input, ...sizes } = models[model] ?? {};
  const price = input === undefined ? listed.price : ({ input, output, cacheRead, cacheWrite } as Price);
  return { ...listed, ...sizes, price };
}

/** A dated snapshot is priced as its model is. */
function listedFacts(model: string): ModelFacts {
  const rowOf = (name: string): string | undefined => catalogue.rows.find((row) => row.startsWith(`${name} `));
  const row = rowOf(model) ?? rowOf(model.replace(/-20\d\d-?\d\d-?\d\d$/, ''));
  if (!row) return {};
  const [contextWindow, maxOutputTokens, ...figures] = row.split(' ').slice(1).map(Number);
  const takeRates = (): Rates => {
    const [input = 0, output = 0, cacheRead = 0, cacheWrite = 0] = figures.splice(0, 4);
    return { input, output, cacheRead, cacheWrite };
  };
  const price: Price = takeRates();
  while (figures.length > 0)
    price.tiers = [...(price.tiers ?? []), { aboveTokens: figures.shift() ?? 0, ...takeRates() }];
  return { contextWindow, maxOutputTokens, price };
}
