import type { Engine, Run, RunEvent, RunOptions, RunResult, RunSettings } from '../../index.ts';
import { describeDenial } from '../../presentation/results.ts';
import { problemsIn } from '../problems.ts';
import { Allowance, type Caps, lowest } from './allowance.ts';
import { type Call, Progress } from './progress.ts';

export type Limits = Pick<RunOptions, 'maxCost' | 'maxTokens' | 'timeoutMs'>;

const MAX_WARNINGS = 10;

/** Carries out calls, within the server's limits. */
export class Jobs {
  readonly #timeoutMs: number | undefined;
  readonly #engine: () => Promise<Engine>;
  readonly #allowance: Allowance;

  constructor(settings: RunSettings, engine: () => Promise<Engine>) {
    this.#timeoutMs = settings.timeoutMs;
    this.#engine = engine;
    this.#allowance = new Allowance(settings);
  }

  /** Resolves when the run that `start` gives has ended, if it gives one. */
  async carryOut<Started extends { run: Run | undefined }>(
    call: Call,
    asked: Limits,
    start: (engine: Engine, options: Limits & { signal: AbortSignal }) => Started,
  ): Promise<Started & { warnings: string[] }> {
    const { signal } = call;
    const engine = await this.#engine();
    const progress = new Progress(call);
    let share: Caps | undefined;
    let started: Started;
    let warnings: string[];
    let result: RunResult | undefined;
    try {
      share = await this.#allowance.take(asked, signal);
      started = start(engine, { ...share, timeoutMs: lowest(asked.timeoutMs, this.#timeoutMs), signal });
      warnings = started.run ? await follow(started.run, progress) : [];
      result = await started.run?.result;
    } finally {
      if (share) this.#allowance.giveBack(share, result?.usage);
      progress.close();
    }
    const balance = result?.status === 'exhausted' && this.#allowance.describe(result.reason);
    return { ...started, warnings: [...(balance ? [balance] : []), ...problemsIn(engine.diagnostics), ...warnings] };
  }
}

/** Resolves to the run's first distinct warnings. */
async function follow(run: Run, progress: Progress): Promise<string[]> {
  const warnings = new Set<string>();
  progress.follow(run);
  for await (const event of run.events(['items_added', 'item_ended', 'warning', 'tool_denied'])) {
    progress.take(event);
    const warning = warningOf(event);
    if (warning && warnings.size < MAX_WARNINGS) warnings.add(warning);
  }
  return [...warnings];
}

function warningOf(event: RunEvent): string | undefined {
  if (event.type === 'warning') return event.message;
  if (event.type !== 'tool_denied') return undefined;
  const fix = 'The user can start the server with --permission-mode or --allowed-tools.';
  return `${describeDenial(event)} ${fix}`;
}
