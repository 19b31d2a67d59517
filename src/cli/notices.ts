// What a person is told before a run and during it.
import { type Diagnostic, describeEnding, labelOf, plural, type RunEvent } from '../index.ts';
import { describeDenial } from '../presentation/results.ts';
import { describeDiagnostic } from './agent-text.ts';

const MAX_STARTING_NOTES = 5;

/** The events that a person may need to hear of. */
export const NOTICED = [
  'warning',
  'tool_denied',
  'retry',
  'status',
  'agent_restarted',
  'agent_ended',
  'items_added',
  'item_ended',
] as const;

/** A line for standard error, if the event needs one. `isBrief` leaves out what a tree or a progress line shows. */
export function notice(event: RunEvent, isBrief: boolean): string | undefined {
  if (event.type === 'warning') return `warning: ${event.message}`;
  if (event.type === 'tool_denied') {
    return `warning: ${describeDenial(event)} See --permission-mode and --allowed-tools.`;
  }
  if (event.type === 'status') return `${event.agentId} ${event.source}: ${event.message}`;
  if (event.type === 'agent_restarted') return `${event.agentId} is restarted. ${event.error}`;
  if (event.type === 'retry' && !isBrief) return `${event.agentId} will retry: ${event.error}`;
  if (event.type !== 'agent_ended' || event.parentId === null) return undefined;
  const { agent, simulated } = event;
  if (agent.status === 'cancelled' || (isBrief && agent.status !== 'failed')) return undefined;
  return `${simulated ? '[simulated] ' : ''}${labelOf(agent)} ${describeEnding(agent)}`;
}

/** What is held back, and the files that were skipped. An agent's own warnings come when it is used. */
export function startingNotes(diagnostics: readonly Diagnostic[]): string[] {
  const notes = diagnostics.filter(({ severity, line }) => severity === 'error' || line === 0);
  const lines = notes
    .slice(0, MAX_STARTING_NOTES)
    .map((note) => describeDiagnostic({ ...note, severity: 'warning' }) + (note.line > 0 ? ' It is skipped.' : ''));
  const others = diagnostics.filter(({ severity }) => severity !== 'info').length - lines.length;
  return others > 0
    ? [
        ...lines,
        `warning: ${plural(others, lines.length > 0 ? 'more problem' : 'problem')} in agent files. See: troupe agents check`,
      ]
    : lines;
}
