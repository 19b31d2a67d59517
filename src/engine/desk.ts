import { callsOf } from '../../machines/conversation.ts';
import { MAX_RESULT_CHARACTERS } from '../../machines/excerpt.ts';
import type { Service, ServiceRequest, Settled } from '../../machines/protocol.ts';
import type { Pending } from '../../machines/steps.ts';
import { clip } from '../../machines/text.ts';
import type { Seat } from './seat.ts';
import { createServices, type ServiceHandlers } from './services.ts';

/** A restarted actor that asks for one of these again gets the first answer, so nothing is done or asked twice. */
const ANSWERED_ONCE: Service[] = [
  'shell',
  'tool',
  'approve',
  'question',
  'beforeTool',
  'afterTool',
  'delegate',
  'swarm',
  'manage',
  'message',
  'report',
];

const UNKNOWN =
  'The outcome of this call is unknown: the agent was interrupted while it ran. It was not run again, and may have had ' +
  'all, part or none of its effect. Check before you repeat it.';
const ABANDONED = 'You were stopped before this call ended, and it was not made again.';
const REDACTED =
  "This call was not run: you were interrupted, and it held a provider's key, which is not kept. [key] stands in its place.";

/** Takes an actor's service requests. The journal hears of a side effect before it happens. */
export class Desk {
  readonly #seat: Seat;
  readonly #answers = new Map<string, Promise<unknown>>();
  /** The calls of this turn that have had a side effect. */
  readonly #begun = new Set<number>();
  #services: ServiceHandlers | undefined;

  constructor(seat: Seat) {
    this.#seat = seat;
  }

  serve(request: ServiceRequest): Promise<unknown> {
    const key = `${request.call} ${request.service}`;
    const answer = this.#answers.get(key) ?? this.#perform(request);
    if (ANSWERED_ONCE.includes(request.service)) this.#answers.set(key, answer);
    return answer;
  }

  endTurn(): void {
    this.#answers.clear();
    this.#begun.clear();
  }

  /** The calls of a reply that a new actor must not make. */
  settle({ reply, results, begun, since, isRedacted }: Pending): Settled {
    const { byCall, plans, replies } = this.#seat.log.dossier;
    return callsOf(reply.parts).flatMap(({ input }, call): Settled[number] | Settled => {
      const result = results.get(call);
      if (result) return { call, text: result.text, isError: result.isError, isRecorded: true };
      if (this.#answers.has(`${call} shell`) || this.#answers.has(`${call} tool`)) return [];
      const ran = begun.get(call);
      if (ran) return { call, text: ran.text, isError: ran.isError, isRecorded: false, awaitsHooks: true };
      const hasChildren = byCall.has(`${replies}/${call}`) || plans.has(`${replies}/${call}`);
      const lostKey = isRedacted && !hasChildren && JSON.stringify(input).includes('[key]');
      const text = begun.has(call) ? UNKNOWN : since === 'continued' ? ABANDONED : lostKey && REDACTED;
      return text ? { call, text, isError: true, isRecorded: false } : [];
    });
  }

  async #perform<S extends Service>(request: ServiceRequest<S>): Promise<unknown> {
    const { log, run } = this.#seat;
    if (this.#hasEffect(request as ServiceRequest)) {
      this.#begun.add(request.call);
      log.record({ type: 'effect', call: request.call });
      if (!run.journal.flush()) throw new Error('It was not run, because the journal cannot be written.');
    }
    this.#noteOutcome(request as ServiceRequest);
    this.#services ??= createServices(this.#seat);
    return this.#services[request.service](request.input, request.call);
  }

  /** A hook can take long, and a stop or a crash in that time must not make the call's outcome unknown. */
  #noteOutcome({ service, call, input }: ServiceRequest): void {
    if (service !== 'afterTool' || !this.#begun.has(call)) return;
    this.#seat.log.record({ type: 'ran', call, text: clip(input.text, MAX_RESULT_CHARACTERS), isError: input.isError });
    this.#seat.run.journal.flush();
  }

  #hasEffect(request: ServiceRequest): boolean {
    const { permissions, customTools } = this.#seat.spec;
    if (request.service === 'tool') return !customTools.find(({ name }) => name === request.input.name)?.readOnly;
    return request.service === 'shell' ? permissions.mode !== 'plan' : ['write', 'begin'].includes(request.service);
  }
}
