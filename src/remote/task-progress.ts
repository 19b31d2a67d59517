import {
  type Artifact,
  type Message,
  type Part,
  Role,
  type StreamResponse,
  TaskState,
  type TaskStatus,
} from '@a2a-js/sdk';

const AT_WORK = [TaskState.TASK_STATE_UNSPECIFIED, TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING];

/** A task, as its events have told it so far. */
export class TaskProgress {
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
    if (payload?.$case !== 'task') {
      this.taskId ||= payload?.value.taskId ?? '';
      return;
    }
    this.taskId = payload.value.id;
    // What it said between two polls, or after a cut, is only here.
    for (const message of payload.value.history ?? []) if (message.role === Role.ROLE_AGENT) this.#takeRemark(message);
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
    if (!this.isAtWork) this.#lastWord = textOf(status?.message?.parts ?? []);
    if (status?.message) this.#takeRemark(status.message);
  }

  #takeRemark({ messageId, parts }: Message): void {
    const text = textOf(parts ?? []);
    // Polling brings the same message again and again.
    const id = `${messageId} ${text}`;
    if (!text || this.#remarks.has(id)) return;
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
