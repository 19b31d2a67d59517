import type { MailWait } from '../../machines/protocol.ts';
import type { AgentLog } from './agent-log.ts';
import { reportText } from './reports.ts';

export const MAX_UNREAD_MESSAGES = 32;
export const MAX_MESSAGE_CHARACTERS = 100_000;
/** Each waking costs a turn, so a parent of many sleeps until it has one report for this many children that still run. */
const RUNNING_PER_REPORT = 4;

export interface MailboxOwner {
  log: AgentLog;
  signal: AbortSignal;
  runningChildren(): number;
  /** Tells the actor that there is mail. */
  alert(): void;
}

/**
 * Hands an agent its messages and its children's reports. A letter counts as read only once the journal has it in the
 * agent's context, so it arrives exactly once, whatever dies in between.
 */
export class Mailbox {
  /** Set once the agent can no longer be made to read. */
  isClosed = false;
  readonly #owner: MailboxOwner;
  /** From the engine. They wake nobody, and may be lost. */
  readonly #notices: string[] = [];
  /** The reports that are on their way as the results of calls. */
  readonly #claims = new Map<string, number>();
  #handedOut: string[] = [];
  #waiting: { wait: MailWait; deliver(letters: string[]): void } | undefined;

  constructor(owner: MailboxOwner) {
    this.#owner = owner;
  }

  get isOpen(): boolean {
    return !this.isClosed && !this.#owner.signal.aborted;
  }

  get hasLetters(): boolean {
    const { unreadMessages, unreadReports } = this.#owner.log.dossier;
    return unreadMessages.size + unreadReports.size > 0;
  }

  /** An agent does not end while this holds. */
  get expectsMore(): boolean {
    return this.hasLetters || this.#owner.runningChildren() > 0;
  }

  addNotice(text: string): void {
    this.#notices.push(text);
    this.#owner.alert();
  }

  /** To be called when a letter has come. One that a call is about to claim is no news to an actor that is busy. */
  ring(isNews = true): void {
    const waiting = this.#waiting;
    if (waiting) this.collect(waiting.wait, waiting.deliver);
    else if (isNews) this.#owner.alert();
  }

  /** Returns false if the agent has to wait. */
  collect(wait: MailWait, deliver: (letters: string[]) => void): boolean {
    this.#waiting = this.#isDue(wait) ? undefined : { wait, deliver };
    if (this.#waiting) return false;
    const { unreadMessages, unreadReports } = this.#owner.log.dossier;
    const reports = [...unreadReports.values()].map(
      (report) => `Subagent ${report.result.id} reports:\n${reportText(report)}`,
    );
    this.#handedOut = [...unreadReports.keys(), ...unreadMessages.keys()];
    deliver([...this.#notices.splice(0), ...reports, ...unreadMessages.values()]);
    return true;
  }

  /** Sets a report aside for one call, unless it has been read or another call has it. */
  claim(reportId: string, call: number): boolean {
    const isFree = this.#owner.log.dossier.unreadReports.has(reportId) && !this.#claims.has(reportId);
    if (isFree) this.#claims.set(reportId, call);
    return isFree;
  }

  readWithResult(call: number): string[] | undefined {
    for (const [reportId, claimant] of this.#claims) {
      if (claimant === call && this.#claims.delete(reportId)) return [reportId];
    }
    return undefined;
  }

  readWithExchange(): string[] | undefined {
    return this.#handedOut.length > 0 ? this.#handedOut.splice(0) : undefined;
  }

  /** What an actor that died was given, it never got to pass on. */
  forgetActor(): void {
    this.#handedOut = [];
    this.#waiting = undefined;
  }

  #isDue(wait: MailWait): boolean {
    const { unreadMessages, unreadReports } = this.#owner.log.dossier;
    const running = this.#owner.runningChildren();
    if (wait === 'none' || running === 0) return true;
    return wait === 'some' && (unreadMessages.size > 0 || unreadReports.size * RUNNING_PER_REPORT >= running);
  }
}
