import type { Clock } from '../../machines/calls/clock.ts';
import { didYouMean } from '../../machines/text.ts';
import { TroupeError } from '../errors.ts';
import { factsOf, type ModelSetting } from './catalogue.ts';
import { Connections, type Environment, httpUrl } from './connections.ts';
import { formatOf } from './formats.ts';
import { HostModel, type HostProvider } from './host-model.ts';
import { type Endpoint, HttpModel } from './http-model.ts';
import type { Model } from './model.ts';
import { PROVIDERS, type Provider } from './providers.ts';
import { Secrets } from './secrets.ts';
import { simModel } from './sim.ts';

export interface GatewayOptions {
  env: Environment;
  providers: Record<string, Provider | HostProvider>;
  models: Record<string, ModelSetting>;
  idleTimeoutMs: number;
  clock: Clock;
}

/** Keys of providers that Troupe does not call, which commands should not see either. */
const OTHER_KEY_VARIABLES = ['ANTHROPIC_AUTH_TOKEN', 'GOOGLE_API_KEY', 'BRAVE_API_KEY', 'TAVILY_API_KEY'];

/** The one way to a model. It holds the keys and the connections, outside the agents' threads. */
export class Gateway {
  /** The environment with no provider's key in it. */
  readonly keylessEnv: Environment;
  readonly secrets: Secrets;
  readonly clock: Clock;
  readonly #env: Environment;
  readonly #modelSettings: GatewayOptions['models'];
  readonly #providers: Map<string, Provider | HostProvider>;
  readonly #models = new Map<string, Model>([[simModel.name, simModel]]);
  readonly idleTimeoutMs: number;
  #connections: Connections | undefined;

  constructor({ env, providers, models, idleTimeoutMs, clock }: GatewayOptions) {
    this.clock = clock;
    this.#modelSettings = models;
    this.#env = env;
    this.#providers = new Map(Object.entries({ ...PROVIDERS, ...providers }));
    this.idleTimeoutMs = idleTimeoutMs;
    const everyProvider = [...Object.values(PROVIDERS), ...Object.values(providers)];
    const keyVariables = [
      ...OTHER_KEY_VARIABLES,
      ...everyProvider.flatMap((provider) => ('reply' in provider ? [] : (provider.keyVariable ?? []))),
    ];
    this.secrets = new Secrets(keyVariables.map((name) => env[name]?.trim() ?? ''));
    this.keylessEnv = Object.fromEntries(Object.entries(env).filter(([name]) => !keyVariables.includes(name)));
  }

  /** Throws a `TroupeError` when the model cannot be used. */
  model(name: string | undefined): Model {
    if (!name) {
      throw new TroupeError('NO_MODEL', `No model is set. Pass --model or set TROUPE_MODEL: ${this.#choices()}.`);
    }
    const model = this.#models.get(name) ?? this.#create(name);
    this.#models.set(name, model);
    return model;
  }

  provider(name: string): Provider | HostProvider | undefined {
    return this.#providers.get(name);
  }

  async close(): Promise<void> {
    await this.#connections?.close();
  }

  #create(name: string): Model {
    const [, prefix = '', id = ''] = /^([^/]*)\/?(.*)$/s.exec(name) ?? [];
    const provider = this.#providers.get(prefix);
    if (!provider || !id) {
      const hint = provider ? '' : didYouMean(prefix, ['sim', ...this.#providers.keys()]);
      throw new TroupeError('UNKNOWN_MODEL', `Unknown model "${name}".${hint} Use ${this.#choices()}.`);
    }
    const transport = { clock: this.clock, idleTimeoutMs: this.idleTimeoutMs, redact: this.secrets.redact };
    if ('reply' in provider) return new HostModel(name, provider, factsOf(name, this.#modelSettings), transport);
    return new HttpModel(this.#endpointOf(prefix, id, provider), { ...transport, connections: this.connections });
  }

  #endpointOf(prefix: string, id: string, provider: Provider): Endpoint {
    const [name, { keyVariable, baseUrlVariable }] = [`${prefix}/${id}`, provider];
    const key = this.#env[keyVariable ?? '']?.trim() || undefined;
    if (keyVariable && !key && !provider.keyIsOptional) {
      throw new TroupeError('MISSING_KEY', `${name} needs a key. Set ${keyVariable}, or try --model sim.`);
    }
    if (key && /[^!-~]/.test(key)) {
      throw new TroupeError(
        'MISSING_KEY',
        `${keyVariable} holds a space or a character that no key has. Set it again.`,
      );
    }
    const baseUrl = this.#env[baseUrlVariable ?? '']?.trim() || provider.baseUrl;
    const url = httpUrl(baseUrl, baseUrlVariable ?? `providers.${prefix}.baseUrl`, 'http://127.0.0.1:8080/v1');
    const facts = factsOf(name, this.#modelSettings);
    // The makers' own APIs all discount it, also for models that are newer than the catalogue.
    const hasDiscount = facts.price ? facts.price.cacheRead < facts.price.input : provider.wire !== 'chat';
    return { name, id, url, key, keyVariable, hasDiscount, ...facts, ...formatOf(provider, id) };
  }

  get connections(): Connections {
    this.#connections ??= new Connections(this.#env);
    return this.#connections;
  }

  #choices(): string {
    return `sim (offline), or PROVIDER/ID with one of ${[...this.#providers.keys()].join(', ')}`;
  }
}
