import {
  formatCost,
  formatDuration,
  formatTokens,
  type RunEvent,
  type RunSnapshot,
  totalTokens,
  totalUsage,
} from '../index.ts';
import { dotted } from '../presentation/phrases.ts';

const BAR_WIDTH = 24;
const NARROWEST_WITH_BAR = 80;
/** Without a terminal, there is a line for each tenth of the items. */
const MILESTONES = 10;

/** How far a map has got. */
export class Progress {
  readonly #startedAt = Date.now();
  #total = 0;
  #before = 0;
  #ended = 0;
  #failed = 0;
  #milestone = 0;

  get hasItems(): boolean {
    return this.#total > 0;
  }

  /** Returns whether the event reaches a milestone. */
  take(event: RunEvent): boolean {
    if (event.type === 'items_added') [this.#total, this.#before] = [event.total, this.#before + event.completedBefore];
    if (event.type !== 'item_ended' || event.result.status === 'cancelled') return false;
    this.#ended++;
    if (event.result.status !== 'completed') this.#failed++;
    const [last, reached] = [this.#milestone, Math.floor(this.#share * MILESTONES)];
    this.#milestone = Math.max(last, reached);
    return reached > last && event.result.status === 'completed';
  }

  draw(snapshot: RunSnapshot, columns: number): string {
    const filled = Math.floor(this.#share * BAR_WIDTH);
    const bar = columns < NARROWEST_WITH_BAR ? '' : `${'█'.repeat(filled)}${'░'.repeat(BAR_WIDTH - filled)} `;
    return bar + this.describe(snapshot);
  }

  describe({ agents, simulated }: RunSnapshot): string {
    const usage = totalUsage(Object.values(agents));
    const left = this.#total - this.#before - this.#ended;
    const parts = [
      `${this.#before + this.#ended - this.#failed}/${this.#total} items`,
      this.#failed > 0 && `${this.#failed} not completed`,
      usage.costUsd === null || simulated ? `${formatTokens(totalTokens(usage))} tokens` : formatCost(usage.costUsd),
      left > 0 && this.#ended > 0 && `${formatDuration(((Date.now() - this.#startedAt) / this.#ended) * left)} left`,
      simulated && 'simulated',
    ];
    return dotted(parts);
  }

  get #share(): number {
    return (this.#before + this.#ended) / this.#total;
  }
}
