import { callsOf, type Reply, textOf } from '../../machines/conversation.ts';
import type { Failure } from '../../machines/ending.ts';
import type { Objection } from '../../machines/protocol.ts';
import type { Pending } from '../../machines/steps.ts';
import { clip } from '../../machines/text.ts';
import { checkAnswer, schemaCheck } from './result-schema.ts';
import type { Seat } from './seat.ts';

export type Ruling = { objection?: Objection; failure?: Failure };

const MAX_INVALID_ANSWERS = 3;
const NOT_YET = 'Your last answer was not passed on. Once nothing is outstanding, give the whole of it.';
const GO_ON =
  'A limit stopped you, and the run has been resumed. Your tools are back. Go on with the task, and end with the whole of your answer.';

/** Decides whether an answer may be an agent's last. */
export class Answers {
  /** The last answer, if it has a schema and fits it. */
  accepted: { json: unknown; output: unknown } | undefined;
  readonly #seat: Seat;
  #invalid = 0;
  /** Kept so that hooks are not asked twice about an answer, when its actor is restarted. */
  #latest: { turn: number; ruling: Promise<Ruling> } | undefined;

  constructor(seat: Seat) {
    this.#seat = seat;
  }

  /** Undefined when there is nothing to decide, as on nearly every turn. */
  rule({
    reply,
    isWrapUp,
    since,
  }: Pick<Pending, 'reply' | 'isWrapUp' | 'since'>): Ruling | Promise<Ruling> | undefined {
    const { log, mailbox, hooks, jsonSchema, spec } = this.#seat;
    const turn = log.dossier.replies;
    if (callsOf(reply.parts).length > 0) return undefined;
    if (since === 'continued') return { objection: { note: '' } };
    const wasLimited = isWrapUp || reply.stop === 'output-limit';
    if (wasLimited && (since || isWrapUp) && turn < spec.maxTurns) return { objection: { note: GO_ON } };
    if (wasLimited || reply.stop !== 'finished') return undefined;
    if (mailbox.expectsMore) return { objection: { note: NOT_YET, awaitsMail: true } };
    if (!hooks && !jsonSchema) return undefined;
    if (this.#latest?.turn !== turn) this.#latest = { turn, ruling: this.#examine(reply) };
    return this.#latest.ruling;
  }

  async #examine({ parts }: Reply): Promise<Ruling> {
    const seat = this.#seat;
    // A zod schema's checks are the host program's code, and may never settle.
    const fault = await Promise.race([this.#faultIn(textOf(parts)), seat.stopped()]);
    if (seat.signal.aborted) return {};
    if (fault && ++this.#invalid >= MAX_INVALID_ANSWERS) {
      const error = `${MAX_INVALID_ANSWERS} answers did not fit the schema. In the last, ${fault}.`;
      return { failure: { reason: 'invalid-result', error } };
    }
    if (fault)
      return { objection: { note: `Your answer does not fit the schema: ${fault}. Give it again, as JSON alone.` } };
    seat.lendSlotFor('Stop', 'SubagentStop');
    const note = await seat.hooks?.stopping(textOf(parts));
    return note ? { objection: { note } } : {};
  }

  async #faultIn(text: string): Promise<string | undefined> {
    const { jsonSchema, run } = this.#seat;
    if (!jsonSchema) return undefined;
    const check = (jsonSchema === run.jsonSchema && run.zodCheck) || schemaCheck(jsonSchema, 'jsonSchema');
    const checked = await checkAnswer(text, check);
    this.accepted = 'output' in checked ? checked : undefined;
    return 'fault' in checked ? clip(checked.fault, 2000).replace(/\s+/g, ' ') : undefined;
  }
}
