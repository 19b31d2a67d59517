import { messageOf } from '../../machines/text.ts';
import { withFallback } from '../gateway/fallback.ts';
import type { Gateway } from '../gateway/gateway.ts';
import type { Model } from '../gateway/model.ts';
import type { Tier } from '../gateway/providers.ts';

const TIERS: Record<Tier, string[]> = {
  fast: ['fast', 'haiku', 'flash', 'flash-lite', 'lite', 'efficient', 'secondary', 'mini', 'small'],
  balanced: ['balanced', 'sonnet'],
  strong: ['strong', 'opus', 'fable', 'pro', 'performance', 'ultimate', 'reasoning'],
};
const SAME_AS_PARENT = ['inherit', 'auto', 'default', 'primary'];
/** The providers that serve only their own models, and how the ids of those begin. */
const MAKERS = new Map([
  ['anthropic', /^claude/],
  ['openai', /^(?:gpt|o\d|codex)/],
  ['google', /^gem(?:ini|ma)/],
]);
const OTHER_MAKERS = /^(?:qwen|glm|composer)|\//;
/** Many hosts serve these under their maker's name. */
const OPEN_WEIGHTS = /^(?:openai\/gpt-oss|google\/gemma)/;

export interface ModelWish {
  /** Best first. */
  hints: string[];
  /** Only then may a hint name a provider that is not the parent's. */
  isTrusted: boolean;
  /** The run has a cap on its cost. */
  needsPrice: boolean;
}

/** Turns hints into a model. An alias, an untrusted file or a model's own choice never leads to a provider that the user did not pick. */
export class ModelChooser {
  readonly #gateway: Gateway;
  readonly #aliases: Map<string, string>;

  constructor(gateway: Gateway, aliases: Record<string, string> = {}) {
    this.#gateway = gateway;
    this.#aliases = new Map(Object.entries(aliases).map(([alias, model]) => [alias.toLowerCase(), model]));
  }

  /** `why` is set when no hint could be followed. A simulated run stays offline. */
  choose({ hints, isTrusted, needsPrice }: ModelWish, parent: Model): { model: Model; why?: string } {
    let why: string | undefined;
    for (const hint of parent.simulated ? [] : hints) {
      try {
        const name = this.#nameFor(hint, isTrusted, parent.name);
        if (name === parent.name) return { model: parent };
        const model = this.#gateway.model(name);
        if (needsPrice && !model.price) throw new Error(unknownPrice(name));
        return { model: withFallback(model, parent) };
      } catch (error) {
        why ??= messageOf(error);
      }
    }
    return { model: parent, why };
  }

  #nameFor(hint: string, isTrusted: boolean, parent: string): string {
    const word = hint.toLowerCase();
    if (SAME_AS_PARENT.includes(word)) return parent;
    const provider = parent.slice(0, parent.indexOf('/'));
    const tier = (Object.keys(TIERS) as Tier[]).find((each) => TIERS[each].includes(word));
    const mapped = this.#aliases.get(word) ?? this.#aliases.get(tier ?? '');
    if (mapped) return this.#fullName(mapped, true, provider);
    if (!tier) return this.#fullName(hint, isTrusted, provider);
    // Whoever picked one version of a family wants that version.
    if (
      parent
        .slice(provider.length)
        .toLowerCase()
        .split(/[^a-z]+/)
        .includes(word)
    )
      return parent;
    const id = this.#gateway.provider(provider)?.tiers?.[tier];
    if (!id) throw new Error(`No ${tier} model is known for ${provider}: name one in the modelAliases setting.`);
    return `${provider}/${id}`;
  }

  #fullName(hint: string, mayChangeProvider: boolean, provider: string): string {
    const [, prefix = '', rest = ''] = /^([\w-]+)[/:](.+)$/.exec(hint) ?? [];
    if (prefix === provider) return `${provider}/${rest}`;
    // OpenRouter's own ids start with a maker's name.
    const isHostsId =
      provider === 'openrouter' ? hint[prefix.length] === '/' : !MAKERS.has(provider) && OPEN_WEIGHTS.test(hint);
    if (this.#gateway.provider(prefix) && !isHostsId) {
      if (mayChangeProvider) return `${prefix}/${rest}`;
      throw new Error('Only a trusted definition may name another provider.');
    }
    // Copilot's files hold labels, such as "Claude Sonnet 4.5 (copilot)".
    const isLabel = /^(?:GPT|Gemini)|\s/.test(hint);
    const id = isLabel
      ? hint
          .replace(/\(.*\)/, '')
          .trim()
          .toLowerCase()
          .replace(/\s+/g, '-')
      : hint;
    return `${provider}/${idAt(provider, id)}`;
  }
}

export function unknownPrice(model: string): string {
  if (model.startsWith('a2a/')) return 'A remote agent has no known price.';
  return `The price of ${model} is unknown. Give it in settings: "models": { "${model}": { "input": 3, "output": 15 } }, in US dollars for a million tokens.`;
}

/** An id as this provider spells it. Throws when it is plainly another maker's. */
function idAt(provider: string, id: string): string {
  const maker = [...MAKERS].find(([, start]) => start.test(id))?.[0];
  if (provider === 'openrouter' && maker && !id.includes('/')) return `${maker}/${id}`;
  if (!MAKERS.has(provider)) return id;
  if ((maker ?? provider) !== provider || OTHER_MAKERS.test(id))
    throw new Error(`It is not one of ${provider}'s models.`);
  return maker === 'anthropic' ? id.replaceAll('.', '-') : id;
}
