import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Artifact,
  type Part,
  SendMessageRequest,
  type StreamResponse,
  TaskState,
  type TaskStatus,
} from '@a2a-js/sdk';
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
const AT_WORK = [TaskState.TASK_STATE_UNSPECIFIED, TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING];

/** Gives a remote agent a task, and resolves to its answer. An abort cancels the task there too. */
export async function askRemote(remote: Remote, task: string, exchange: Exchange): Promise<string> {
  const { signal, onText } = exchange;
  const client = await connect(remote, exchange);
  const progress = new Progress(onText);
  const request = SendMessageRequest.fromJSON({
    message: { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text: task }] },
    // A server that does not stream would otherwise give no id to cancel by.
    configuration: { returnImmediately: true },
  });
  signal.throwIfAborted();
  exchange.onSending();
  try {
    for await (const { payload } of client.sendMessageStream(request, { signal })) {
      progress.take(payload);
      if (!progress.isAtWork) break;
    }
    while (progress.isAtWork && progress.taskId) {
      await sleep(POLL_MS, undefined, { signal });
      progress.take({ $case: 'task', value: await client.getTask({ tenant: '', id: progress.taskId }, { signal }) });
    }
    return progress.answer();
  } finally {
    if (progress.isAtWork && progress.taskId) {
      const cancel = { tenant: '', id: progress.taskId, metadata: undefined };
      // The agent ends here whether or not the server takes it.
      await client.cancelTask(cancel, { signal: AbortSignal.timeout(CANCEL_MS) }).catch(() => undefined);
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

/** A task, as its events have told it so far. */
class Progress {
  taskId = '';
  readonly #onText: (text: string) => void;
  readonly #artifacts = new Map<string, string>();
  readonly #remarks = new Map<string, string>();
  #state = TaskState.TASK_STATE_SUBMITTED;
  /** The message that came with its present state, once it is no longer at work. */
  #lastWord = '';

  constructor(onText: (text: string) => void) {
    this.#onText = onText;
  }

  get isAtWork(): boolean {
    return AT_WORK.includes(this.#state);
  }

  take(payload: StreamResponse['payload']): void {
    this.#onText('');
    if (payload?.$case === 'message')
      this.#takeStatus({ state: TaskState.TASK_STATE_COMPLETED, message: payload.value, timestamp: undefined });
    if (payload?.$case === 'statusUpdate') this.#takeStatus(payload.value.status);
    if (payload?.$case === 'artifactUpdate') this.#takeArtifact(payload.value.artifact, payload.value.append);
    if (payload?.$case !== 'task') return;
    this.taskId = payload.value.id;
    for (const artifact of payload.value.artifacts ?? []) this.#takeArtifact(artifact, false);
    this.#takeStatus(payload.value.status);
  }

  answer(): string {
    if (this.#state === TaskState.TASK_STATE_COMPLETED) {
      // Beside artifacts, what it said while it worked was only progress.
      const said = this.#artifacts.size > 0 ? this.#lastWord : [...this.#remarks.values()].join('');
      return [...new Set([...this.#artifacts.values(), said])].filter(Boolean).join('\n\n');
    }
    const state = this.isAtWork
      ? 'no answer'
      : TaskState[this.#state].replace('TASK_STATE_', '').replace('_', ' ').toLowerCase();
    throw new Error(`it ended as "${state}"${this.#lastWord && `: ${this.#lastWord}`}`);
  }

  #takeStatus(status: TaskStatus | undefined): void {
    this.#state = status?.state ?? this.#state;
    const text = textOf(status?.message?.parts ?? []);
    if (!this.isAtWork) this.#lastWord = text;
    // Polling brings the same message again and again.
    const id = `${status?.message?.messageId} ${text}`;
    if (this.#remarks.has(id)) return;
    this.#remarks.set(id, text);
    this.#onText(text);
  }

  #takeArtifact(artifact: Artifact | undefined, appends: boolean): void {
    if (!artifact) return;
    const before = this.#artifacts.get(artifact.artifactId) ?? '';
    const text = textOf(artifact.parts);
    this.#artifacts.set(artifact.artifactId, appends ? before + text : text);
    this.#onText(appends || !text.startsWith(before) ? text : text.slice(before.length));
  }
}

function textOf(parts: Part[]): string {
  const pieces = parts.map(({ content }) => {
    if (content?.$case === 'data') return JSON.stringify(content.value);
    return content?.$case === 'raw' ? '[a file, which cannot be shown]' : (content?.value ?? '');
  });
  return pieces.join('');
}
