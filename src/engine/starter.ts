import { resolve } from 'node:path';
import { DEFAULT_AGENT_TYPE } from '../../actors/tools/agent.ts';
import { MAIN_AGENT, MAP_ROOT } from '../definitions/built-in.ts';
import type { AgentDefinition } from '../definitions/definition.ts';
import { combine } from '../definitions/merge-settings.ts';
import { TroupeError } from '../errors.ts';
import type { Chronicle } from '../journal/chronicle.ts';
import { type Begun, type Given, JOURNAL_VERSION } from '../journal/entries.ts';
import type { JournalOptions } from '../journal/file-journal.ts';
import { findRun } from '../journal/listing.ts';
import type { Item } from '../journal/plan.ts';
import type { EngineOptions, MapOptions, RunOptions, RunSettings, Settings } from '../options.ts';
import { runSettingsIn } from '../parse-options.ts';
import { Casting } from './casting.ts';
import type { Past } from './conversation.ts';
import { givenOf, jsonSchemaOf, overriding, rootToResume } from './given.ts';
import { checkItems, checkPlan } from './items.ts';
import { openingOf, relayed } from './opening.ts';
import { earlierRecords, newRecords } from './records.ts';
import { schemaCheck, schemaInstruction, zodCheck } from './result-schema.ts';
import { planRevival } from './revival.ts';
import { type Records, RunLog, type RunTerms } from './run.ts';
import type { Stage } from './stage.ts';

type Opened = { terms: RunTerms; given: Given };

const ITEMS_PER_ENTRY = 8;
const TITLE_CHARACTERS = 200;

/** Opens one run, new or resumed. All that can be wrong with it is found before anything is written. */
export class Starter {
  readonly #stage: Omit<Stage, 'tell'>;
  readonly #options: EngineOptions;
  readonly #engineSettings: Settings;
  readonly #journalDir: string | undefined;
  readonly #journalOptions: JournalOptions;
  #log: RunLog | undefined;

  constructor(
    stage: Omit<Stage, 'tell'>,
    options: EngineOptions,
    settings: Settings,
    onFault: JournalOptions['onFault'],
  ) {
    this.#stage = stage;
    this.#options = options;
    this.#engineSettings = settings;
    this.#journalDir = options.journalDir && resolve(options.journalDir);
    this.#journalOptions = { redact: stage.gateway.secrets.redact, onFault };
  }

  begin(asked: string, own: RunOptions, id?: string): RunLog {
    const workspace = this.#stage.workspace.refresh();
    const { definition, task } = openingOf(asked, own.agent ?? this.#engineSettings.agent, workspace);
    const root = definition === MAIN_AGENT ? undefined : definition.name;
    return this.#open({ task, root }, this.#termsOf(definition, {}, own), id);
  }

  beginMap(prompt: string, items: Item[], own: RunOptions, followUp: MapOptions['followUp']): RunLog {
    checkItems(prompt, items);
    this.#stage.workspace.refresh();
    const { terms, given } = this.#termsOf(MAP_ROOT, {}, own);
    const agent = terms.settings.agent ?? DEFAULT_AGENT_TYPE;
    const plan = { prompt, agent, items, ...(followUp && { hasFollowUps: true }) };
    checkPlan(plan, terms.casting);
    // Such a plan is never resumed, so it need not be journalled in one piece, which can be very large.
    const later = followUp ? items : [];
    const opening = { task: prompt, plan: followUp ? { ...plan, items: [] } : plan };
    const log = this.#open(opening, { terms: { ...terms, followUp }, given });
    for (let at = 0; at < later.length; at += ITEMS_PER_ENTRY) {
      log.record({ type: 'listed', items: later.slice(at, at + ITEMS_PER_ENTRY) });
      log.journal.flush();
    }
    return log;
  }

  #open(opening: Pick<Begun, 'task' | 'root' | 'plan'>, { terms, given }: Opened, id?: string): RunLog {
    const log = new RunLog(this.#stage, newRecords(this.#journalDir, this.#journalOptions, id), terms);
    const { simulated } = terms.casting.root.model;
    const title = this.#journalOptions.redact(opening.task).slice(0, TITLE_CHARACTERS).toWellFormed();
    log.record({
      type: 'run',
      version: JOURNAL_VERSION,
      id: log.id,
      cwd: this.#stage.workspace.current.site.cwd,
      title,
      simulated,
    });
    log.record({ type: 'begun', ...opening, given });
    log.journal.flush();
    this.#log = log;
    return log;
  }

  beginConversation(message: string, own: RunOptions, id: string): RunLog {
    return this.begin(relayed(message, this.#stage.workspace.refresh()), own, id);
  }

  resume(id: string, own: RunOptions): RunLog {
    if (own.agent) throw new TroupeError('INVALID_OPTION', 'agent cannot change within a run.', 'agent');
    const folder = this.folderOf(id);
    this.#stage.workspace.refresh();
    const [records, { terms, given, retries }] = earlierRecords(folder, this.#journalOptions, (chronicle) => {
      const found = this.#termsToGoOn(chronicle, chronicle.given.settings, own);
      const [{ casting }, root] = [found.terms, chronicle.agents.get('1')];
      if (chronicle.plan) checkPlan(chronicle.plan, casting);
      const goesOn = root && root.result?.status !== 'completed';
      return { ...found, retries: goesOn ? planRevival(root, casting.root, casting) : [] };
    });
    const log = this.#reopen(records, terms, given);
    for (const entry of retries) log.record(entry);
    return log;
  }

  /** A later turn of a conversation. */
  goOn(past: Past, asked: string, own: RunOptions): RunLog {
    if (!asked.trim()) throw new TroupeError('INVALID_TASK', 'The message is empty. Say what to do.');
    const message = relayed(asked, this.#stage.workspace.refresh());
    const check = (chronicle: Chronicle): Opened => {
      if (chronicle.plan || chronicle.agents.size === 0)
        throw new TroupeError(
          'INVALID_TASK',
          `That run has no agent to talk to. Use: troupe resume ${past.id.slice(0, 8)}`,
        );
      const agent = own.agent ?? this.#engineSettings.agent;
      if (agent !== undefined && this.#stage.workspace.current.require(agent).name !== chronicle.root)
        throw new TroupeError('INVALID_OPTION', 'agent cannot change within a run.', 'agent');
      // What is recorded was one turn's. Only a run that is taken up anew keeps its bans, and its model if there is no other.
      const { model, disallowedTools, permissions } = past.log ? ({} as RunSettings) : chronicle.given.settings;
      past.kept ??= {
        model: this.#engineSettings.model ?? model,
        disallowedTools,
        permissions: { ...permissions, allow: [] },
      };
      return this.#termsToGoOn(chronicle, past.kept, own);
    };
    const [records, { terms, given }] =
      past.log && !this.#journalDir
        ? [past.log, check(past.log.chronicle)]
        : earlierRecords(this.folderOf(past.id), this.#journalOptions, check, past.log);
    const text = terms.jsonSchema ? `${message}\n\n${schemaInstruction(terms.jsonSchema)}` : message;
    return this.#reopen(records, { ...terms, next: { message: text, approvals: past.log?.approvals } }, given);
  }

  folderOf(id: string): string {
    if (!this.#journalDir)
      throw new TroupeError('INVALID_OPTION', 'journalDir must be set to resume a run.', 'journalDir');
    return findRun(this.#journalDir, id, this.#stage.workspace.current.site.cwd);
  }

  #termsToGoOn(chronicle: Chronicle, before: RunSettings, own: RunOptions): Opened {
    const found = this.#termsOf(rootToResume(chronicle, this.#stage.workspace.current, this.#options), before, own);
    if (found.terms.casting.root.model.simulated === chronicle.header.simulated) return found;
    throw new TroupeError('INVALID_OPTION', 'model cannot change between sim and a real one within a run.', 'model');
  }

  #reopen(records: Records, terms: RunTerms, given: Given): RunLog {
    this.#log = new RunLog(this.#stage, records, terms);
    this.#log.record({ type: 'resumed', given });
    return this.#log;
  }

  /** Weakest first: settings files, what the run was given before, the engine's options, and the run's own. */
  #termsOf(root: AgentDefinition, before: RunSettings, { schema, ...own }: RunOptions): Opened {
    const workspace = this.#stage.workspace.current;
    const explicit = overriding(before, [runSettingsIn(this.#options), own]);
    const settings = combine(this.#engineSettings, runSettingsIn(explicit));
    // A limit from a settings file does not lift the one in the root's definition. One that is given here does.
    if (settings.maxTurns && !explicit.maxTurns)
      settings.maxTurns = Math.min(settings.maxTurns, root.maxTurns ?? Infinity);
    const jsonSchema = jsonSchemaOf(schema, settings.jsonSchema, workspace.site.cwd);
    if (jsonSchema && !schema) schemaCheck(jsonSchema, 'jsonSchema');
    const { approve, ask } = this.#options;
    // Deferred, because the root is cast before anyone can have subscribed.
    const casting = new Casting(this.#stage, settings, root, (message) =>
      queueMicrotask(() => this.#log?.warn(message)),
    );
    return {
      terms: { settings, casting, jsonSchema, zodCheck: schema && zodCheck(schema), approve, ask },
      given: givenOf(this.#options, { ...explicit, model: settings.model, jsonSchema }, workspace),
    };
  }
}
