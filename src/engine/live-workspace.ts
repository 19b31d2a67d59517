import { Workspace } from '../definitions/workspace.ts';
import type { WorkspaceOptions } from '../options.ts';

/** Checks that nobody waits for take no more than about a hundredth of the host's time. */
const REST_PER_CHECK = 100;

/** The workspace, loaded again whenever a file that it was read from has changed. */
export class LiveWorkspace {
  current: Workspace;
  readonly #load: () => Workspace;
  #nextCheckAt = 0;

  constructor(options: WorkspaceOptions, customTools: string[]) {
    this.#load = () => new Workspace(options, customTools);
    this.current = this.#load();
  }

  refresh(): Workspace {
    const startedAt = performance.now();
    const hasChanged = this.current.site.disk.hasChanged();
    this.#nextCheckAt = startedAt + (performance.now() - startedAt) * REST_PER_CHECK;
    if (!hasChanged) return this.current;
    try {
      this.current = this.#load();
    } catch {
      // Settings can be broken for a moment while someone edits them. The last good ones stay until they are mended.
    }
    return this.current;
  }

  refreshIfDue(): Workspace {
    return performance.now() < this.#nextCheckAt ? this.current : this.refresh();
  }
}
