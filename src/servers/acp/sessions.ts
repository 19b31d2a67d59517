import { existsSync, realpathSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import {
  type ListSessionsRequest,
  type ListSessionsResponse,
  type LoadSessionRequest,
  type McpServer,
  RequestError,
} from '@agentclientprotocol/sdk';
import { openRuns, type RunStore, TroupeError } from '../../index.ts';
import type { ServerOptions } from '../channel.ts';
import type { Editor } from './editor.ts';
import { replayOf } from './replay.ts';
import { serversOf } from './requests.ts';
import { Session } from './session.ts';

const PAGE_SIZE = 100;
const MAX_SESSIONS = 1000;

/** The sessions that an editor has open, and the recorded runs that it can open as such. */
export class Sessions {
  readonly #options: ServerOptions;
  readonly #editor: () => Editor;
  readonly #runs: RunStore;
  readonly #open = new Map<string, Session>();
  #opening = 0;
  /** By folder, since a project's settings can name providers. They outlast their sessions, whose last messages may be queued. */
  readonly #redactors = new Map<string, (text: string) => string>();

  constructor(options: ServerOptions, editor: () => Editor) {
    this.#options = options;
    this.#editor = editor;
    this.#runs = openRuns({ journalDir: options.journalDir });
  }

  redact(text: string): string {
    return [...this.#redactors.values()].reduce((hidden, redact) => redact(hidden), text);
  }

  get(id: string): Session {
    const session = this.#open.get(id);
    if (!session) throw RequestError.sessionNotFound(id);
    return session;
  }

  /** With `recordedId`, it goes on with that run. */
  async open(request: { cwd: string; mcpServers?: McpServer[] }, recordedId?: string): Promise<Session> {
    if (this.#open.size + this.#opening >= MAX_SESSIONS)
      throw new TroupeError('INVALID_TASK', `${MAX_SESSIONS} sessions are open. Close one first.`);
    const cwd = folderAt(request.cwd);
    if (recordedId !== undefined) this.#checkRecorded(recordedId, cwd);
    const options = { ...this.#options, cwd, mcpServers: serversOf(request.mcpServers ?? []) };
    this.#opening++;
    const session = await Session.open(options, this.#editor(), recordedId).finally(() => this.#opening--);
    const replaced = this.#open.get(session.id);
    this.#redactors.set(cwd, session.engine.redact);
    this.#open.set(session.id, session);
    await replaced?.engine.close();
    return session;
  }

  async load(request: LoadSessionRequest): Promise<Session> {
    const session = await this.open(request, request.sessionId);
    const { transcript } = this.#runs.get(session.id).agent('1');
    const editor = this.#editor();
    for (const update of replayOf(transcript, folderAt(request.cwd))) editor.update(session.id, update);
    return session;
  }

  list({ cwd, cursor }: ListSessionsRequest): ListSessionsResponse {
    const folder = cwd && folderAt(cwd);
    const runs = this.#runs.list().filter((run) => run.status !== 'unreadable' && (!folder || run.cwd === folder));
    const start = cursor ? runs.findIndex(({ runId }) => runId === cursor) : 0;
    if (start < 0) throw new TroupeError('INVALID_OPTION', 'That cursor is unknown. List the sessions from the start.');
    const sessions = runs.slice(start, start + PAGE_SIZE).map(({ runId, title, activeAt, ...run }) => ({
      sessionId: runId,
      cwd: cwd ?? run.cwd,
      title,
      updatedAt: new Date(activeAt).toISOString(),
    }));
    return { sessions, nextCursor: runs[start + PAGE_SIZE]?.runId };
  }

  /** The id may be a subagent's. */
  cancel(id: string): void {
    const [sessionId = '', agentId] = id.split('/');
    this.#open.get(sessionId)?.cancel(agentId);
  }

  async close(id: string): Promise<void> {
    const session = this.get(id);
    this.#open.delete(id);
    await session.engine.close();
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.#open.keys()].map((id) => this.close(id)));
  }

  #checkRecorded(id: string, cwd: string): void {
    const run = this.#runs.list().find(({ runId }) => runId === id);
    if (!run) throw RequestError.sessionNotFound(id);
    if (run.status === 'unreadable') throw new TroupeError('DAMAGED_JOURNAL', run.title);
    if (run.status === 'running') throw new TroupeError('RUN_IN_USE', 'That session is still at work. Stop it first.');
    if (run.cwd !== cwd) throw new TroupeError('INVALID_OPTION', `That session worked in ${run.cwd}. Open it there.`);
  }
}

function folderAt(path: string): string {
  if (isAbsolute(path) && existsSync(path)) return realpathSync.native(path);
  throw new TroupeError('INVALID_OPTION', `cwd must be the absolute path of a folder, and "${path}" is not one.`);
}
