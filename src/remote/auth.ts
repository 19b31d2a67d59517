import type { JsonObject } from '../../machines/conversation.ts';
import { fold } from '../definitions/definition.ts';
import type { Environment } from '../gateway/connections.ts';

/** The headers for a definition's `auth`. A value of the form `$NAME` or `${NAME}` comes from the environment. */
export async function authHeaders(
  auth: JsonObject | undefined,
  env: Environment,
  fetch: typeof globalThis.fetch,
): Promise<Record<string, string>> {
  if (!auth) return {};
  const fields = new Map(Object.entries(auth).map(([key, value]) => [fold(key), value]));
  const field = (name: string, fallback?: string): string => {
    const written = [fields.get(fold(name)) ?? fallback].flat().join(' ');
    const variable = /^\$\{?(\w+)\}?$/.exec(written)?.[1];
    const value = variable ? env[variable] : written;
    if (!value && fallback === undefined)
      throw new Error(variable ? `its auth needs the variable ${variable}` : `its auth needs "${name}"`);
    return value ?? '';
  };
  const basic = (user: string, password: string): string =>
    `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
  const type = fold(field('type'));
  if (type === 'apikey') return { [field('name', 'X-API-Key')]: field('key') };
  if (type === 'http') {
    const scheme = field('scheme', 'Bearer');
    return {
      authorization:
        fold(scheme) === 'basic'
          ? basic(field('username'), field('password'))
          : `${scheme} ${field(fields.has('value') ? 'value' : 'token')}`,
    };
  }
  if (!type.startsWith('oauth')) throw new Error('its auth type must be apiKey, http or oauth');

  // The client-credentials grant, since there is no person at a browser.
  const scope = field('scopes', '');
  const response = await fetch(field('token_url'), {
    method: 'POST',
    redirect: 'error',
    headers: {
      authorization: basic(encodeURIComponent(field('client_id')), encodeURIComponent(field('client_secret'))),
    },
    body: new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }) }),
  });
  const token = response.ok && ((await response.json().catch(() => ({}))) as JsonObject).access_token;
  if (typeof token !== 'string') throw new Error(`its token server answered HTTP ${response.status} without a token`);
  return { authorization: `Bearer ${token}` };
}
