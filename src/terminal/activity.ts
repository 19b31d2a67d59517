import { clip, oneLine, type RunEvent } from '../index.ts';

type Input = Record<string, unknown>;

/** The fields that say most about a call, best first. */
const TELLING = ['command', 'pattern', 'file_path', 'url', 'query', 'description', 'name', 'skill', 'glob', 'prompt'];
const LONGEST_ARGUMENT = 300;

/** Such as `Read src/db.ts`. */
export function describeCall(tool: string, input: Input, redact: (text: string) => string): string {
  const values = [...TELLING.map((field) => input[field]), ...Object.values(input)];
  const telling = values.find((value) => typeof value === 'string') ?? '';
  return oneLine(`${tool} ${clip(redact(telling).replaceAll(`${process.cwd()}/`, ''), LONGEST_ARGUMENT)}`);
}

/** What a snapshot does not hold about an agent: its calls, and the reply that it is writing. */
export class Activity {
  calls = 0;
  inBackground = false;
  /** Goes up whenever its transcript may have grown. */
  revision = 0;
  reply = '';
  /** By call id. */
  readonly openCalls = new Map<string, string>();

  constructor(readonly redact: (text: string) => string) {}

  take(event: RunEvent): void {
    if (event.type === 'text') {
      this.reply += event.text;
      return;
    }
    this.revision++;
    if (event.type === 'agent_queued') this.inBackground = event.inBackground;
    if (event.type === 'turn_ended' || event.type === 'retry' || event.type === 'agent_ended') this.reply = '';
    if (event.type === 'tool_ended') this.openCalls.delete(event.callId);
    if (event.type === 'agent_ended') this.openCalls.clear();
    if (event.type !== 'tool_started') return;
    this.calls++;
    this.openCalls.set(event.callId, describeCall(event.tool, event.input, this.redact));
  }
}
