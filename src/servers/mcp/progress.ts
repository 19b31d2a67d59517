import type { RequestHandlerExtra } from '@modelcontextprotocol/sdk/shared/protocol.js';
import type { ServerNotification, ServerRequest } from '@modelcontextprotocol/sdk/types.js';
import { formatCost, formatTokens, type Run, type RunEvent, totalTokens, totalUsage } from '../../index.ts';
import { dotted } from '../../presentation/phrases.ts';
import { shortId } from '../../presentation/results.ts';

export type Call = RequestHandlerExtra<ServerRequest, ServerNotification>;

const TICK_MS = 250;
/** Clients give up on a call that is silent for long. */
const LONGEST_SILENCE_MS = 5000;

/** Tells a caller that gave a progress token how far its call has got. */
export class Progress {
  readonly #call: Call;
  readonly #timer: NodeJS.Timeout;
  #run: Run | undefined;
  #items: number | undefined;
  #ended = 0;
  #last = { message: '', at: -Infinity, count: 0 };

  constructor(call: Call) {
    this.#call = call;
    this.#timer = setInterval(() => this.#report(), TICK_MS);
  }

  follow(run: Run): void {
    this.#run = run;
    this.#report();
  }

  take(event: RunEvent): void {
    if (event.type === 'items_added') this.#items = event.total;
    if (event.type === 'item_ended' && ++this.#ended === 1) this.#report();
  }

  close(): void {
    clearInterval(this.#timer);
  }

  #report(): void {
    const progressToken = this.#call._meta?.progressToken;
    if (progressToken === undefined) return;
    const [message, at] = [this.#describe(), performance.now()];
    if (message === this.#last.message && at - this.#last.at < LONGEST_SILENCE_MS) return;
    const count = this.#last.count + 1;
    this.#last = { message, at, count };
    // The protocol wants it to rise every time, so it creeps towards the next whole item.
    const progress = this.#ended + 1 - 1 / count;
    const total = this.#items && Math.max(this.#items, progress);
    const params = { progressToken, progress, total, message };
    this.#call.sendNotification({ method: 'notifications/progress', params }).catch(() => undefined);
  }

  #describe(): string {
    if (!this.#run) return 'Waiting to start';
    const { agents: byId, simulated } = this.#run.snapshot();
    const agents = Object.values(byId);
    const usage = totalUsage(agents);
    const asking = agents.filter(({ state }) => state === 'waitingForApproval').length;
    const parts = [
      `Run ${shortId(this.#run.id)}`,
      this.#items
        ? `${this.#ended}/${this.#items} items ended`
        : `${agents.filter(({ endedAt }) => endedAt).length}/${agents.length || 1} agents ended`,
      asking > 0 && `${asking} waiting for approval`,
      `${formatTokens(totalTokens(usage))} tokens`,
      simulated ? 'simulated' : usage.costUsd !== null && formatCost(usage.costUsd),
    ];
    return dotted(parts);
  }
}
