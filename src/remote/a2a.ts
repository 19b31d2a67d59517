import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { SendMessageRequest, type StreamResponse } from '@a2a-js/sdk';
import {
  type Client,
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from '@a2a-js/sdk/client';
import { messageOf } from '../../machines/text.ts';
import type { Traits } from '../definitions/definition.ts';
import type { Environment } from '../gateway/connections.ts';
import { authHeaders } from './auth.ts';
import { TaskProgress } from './task-progress.ts';

export type Remote = NonNullable<Traits['remote']>;

export interface Exchange {
  env: Environment;
  fetch: typeof fetch;
  signal: AbortSignal;
  /** The server is known, and the task is about to be sent. */
  onSending(): void;
  /** More of the answer. It is empty for any other sign of life. */
  onText(text: string): void;
}

const POLL_MS = 500;
const CANCEL_MS = 1500;
const MAX_FAILED_POLLS = 5;

/** Gives a remote agent a task, and resolves to its answer. An abort cancels the task there too. */
export async function askRemote(remote: Remote, task: string, exchange: Exchange): Promise<string> {
  const { signal, onText } = exchange;
  const client = await connect(remote, exchange);
  const progress = new TaskProgress(onText);
  const request = SendMessageRequest.fromJSON({
    message: { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text: task }] },
    // A server that does not stream would otherwise give no id to cancel by.
    configuration: { returnImmediately: true },
  });
  signal.throwIfAborted();
  exchange.onSending();
  try {
    await follow(client.sendMessageStream(request, { signal }), progress);
    await poll(client, progress, signal);
    return progress.answer();
  } finally {
    if (progress.isAtWork && progress.taskId) {
      const cancel = { tenant: '', id: progress.taskId, metadata: undefined };
      // The agent ends here whether or not the server takes it.
      await client.cancelTask(cancel, { signal: AbortSignal.timeout(CANCEL_MS) }).catch(() => undefined);
    }
  }
}

/** A task goes on at the server when its stream is cut, so that is no failure once the task is known. */
async function follow(stream: AsyncIterable<StreamResponse>, progress: TaskProgress): Promise<void> {
  try {
    for await (const { payload } of stream) {
      progress.take(payload);
      if (!progress.isAtWork) break;
    }
  } catch (error) {
    if (!progress.taskId) throw error;
  }
}

async function poll(client: Client, progress: TaskProgress, signal: AbortSignal): Promise<void> {
  for (let failures = 0; progress.isAtWork && progress.taskId; ) {
    await sleep(POLL_MS, undefined, { signal });
    try {
      progress.take({ $case: 'task', value: await client.getTask({ tenant: '', id: progress.taskId }, { signal }) });
      failures = 0;
    } catch (error) {
      if (++failures === MAX_FAILED_POLLS) throw error;
    }
  }
}

async function connect({ cardUrl, card, auth }: Remote, { env, fetch, signal }: Exchange): Promise<Client> {
  const headers = await authHeaders(auth, env, (url, init) => fetch(url, { ...init, signal }));
  const fetchImpl: typeof fetch = async (url, init) => {
    // A card that is fetched can change, and must not be able to send the credentials elsewhere.
    if (auth && cardUrl && new URL(String(url)).origin !== new URL(cardUrl).origin) {
      throw new Error(`its card points to ${new URL(String(url)).origin}, where its credentials are not sent`);
    }
    const given = Object.fromEntries(new Headers(init?.headers));
    return fetch(url, { signal, ...init, redirect: auth ? 'error' : 'follow', headers: { ...given, ...headers } });
  };
  const options = { fetchImpl, legacyCompat: { enabled: true } };
  const cardResolver = new DefaultAgentCardResolver(options);
  const factory = new ClientFactory({
    transports: [new JsonRpcTransportFactory(options), new RestTransportFactory(options)],
    cardResolver,
  });
  try {
    if (!cardUrl) return await factory.createFromAgentCard(typeof card === 'string' ? JSON.parse(card) : card);
    return await factory.createFromUrl(cardUrl, new URL(cardUrl).pathname === '/' ? undefined : '');
  } catch (error) {
    throw new Error(`its agent card cannot be used: ${messageOf(error)}`);
  }
}
