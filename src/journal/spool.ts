import { digestOf, outputPath } from '../../actors/output-paths.ts';
import { excerpt } from '../../machines/excerpt.ts';
import type { Secrets } from '../gateway/secrets.ts';
import type { Shelf } from './shelves.ts';

/** Takes an output as it comes. What outgrows `room` goes to the shelf, so that no large output stays in memory. */
export class Spool {
  readonly #digest = digestOf();
  #draft: ReturnType<Shelf['draft']> | undefined;
  #start = '';
  #end = '';
  #characters = 0;
  /** It may be the start of a key. */
  #heldBack = '';

  constructor(
    private readonly shelf: Shelf,
    private readonly secrets: Secrets,
    private readonly agentId: string,
    private readonly room: number,
  ) {}

  get hasSaved(): boolean {
    return this.#draft !== undefined;
  }

  write(text: string): void {
    if (!this.#draft && this.#start.length + text.length <= this.room) {
      this.#start += text;
      return;
    }
    const fresh = this.#draft ? text : this.#start + text;
    if (!this.#draft) this.#start = fresh.slice(0, this.room);
    this.#draft ??= this.shelf.draft();
    const kept = fresh.slice(0, Math.max(0, this.shelf.maxCharacters - this.#characters));
    this.#characters += fresh.length;
    this.#end = (fresh.length < this.room ? this.#end + fresh : fresh).slice(-this.room);
    if (!kept) return;
    this.#digest.update(kept);
    const hidden = this.secrets.redact(this.#heldBack + kept);
    const decided = hidden.length - this.secrets.undecided(hidden);
    this.#heldBack = hidden.slice(decided);
    this.#draft.write(hidden.slice(0, decided));
  }

  /** The whole output, or an excerpt that says where the whole is. */
  finish(): string {
    if (!this.#draft) return this.#start;
    const { folder, maxCharacters } = this.shelf;
    const path = outputPath({ outputsFolder: folder, id: this.agentId }, this.#digest);
    this.#draft.write(this.#heldBack);
    this.#draft.keepAs(path);
    const keptCharacters = this.#characters > maxCharacters ? maxCharacters : undefined;
    return excerpt(
      { path, start: this.#start, end: this.#end, characters: this.#characters, keptCharacters },
      this.room,
    );
  }
}
