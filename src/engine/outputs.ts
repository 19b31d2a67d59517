import { digestOf, isOutputPath, outputPath } from '../../actors/output-paths.ts';
import { resultRoom } from '../../machines/compaction.ts';
import type { Services } from '../../machines/protocol.ts';
import { pageOf } from '../journal/paging.ts';
import { Spool } from '../journal/spool.ts';
import type { Seat } from './seat.ts';

const PAGE_CHARACTERS = 60_000;

/** One agent's outputs that are too long for its context. */
export class Outputs {
  /** The actor can learn from a server that it is smaller than its role says. */
  window: number;
  readonly #seat: Seat;

  constructor(seat: Seat) {
    this.#seat = seat;
    this.window = seat.role.budget.contextWindow;
  }

  /** Runs work that writes an output piece by piece. Resolves to its value, and to the output or an excerpt of it. */
  async gather<T>(most: number, work: (write: (text: string) => void) => Promise<T>): Promise<[T, string]> {
    const { run, stage, id } = this.#seat;
    const spool = new Spool(run.shelf, stage.gateway.secrets, id, Math.min(most, resultRoom(this.window)));
    const value = await work((text) => spool.write(text));
    if (spool.hasSaved) this.#noteSaved();
    return [value, spool.finish()];
  }

  /** Returns the path. */
  keep(text: string): string {
    const path = outputPath(this.#seat.spec, digestOf().update(text));
    this.save(path, text);
    return path;
  }

  save(path: string, text: string): void {
    const { run, stage } = this.#seat;
    const draft = run.shelf.draft();
    draft.write(stage.gateway.secrets.redact(text));
    draft.keepAs(path);
    this.#noteSaved();
  }

  page({ path, offset, limit }: Services['savedOutput']['input']): string {
    const { shelf } = this.#seat.run;
    const output = isOutputPath(shelf.folder, path) ? shelf.read(path) : undefined;
    if (!output) throw new Error(`${path} is not kept any more, or never was. Check the path, or make the call again.`);
    return pageOf(output, offset, limit, Math.min(PAGE_CHARACTERS, resultRoom(this.window) / 2));
  }

  #noteSaved(): void {
    const { log } = this.#seat;
    if (!log.dossier.hasSavedOutputs) log.record({ type: 'saved' });
  }
}
