import type { SessionMode } from '@agentclientprotocol/sdk';
import { type PermissionMode, stricterMode } from '../../index.ts';

type Mode = SessionMode & { id: PermissionMode };

const MODES: Mode[] = [
  { id: 'plan', name: 'Plan', description: 'Reads, and changes nothing' },
  { id: 'dontAsk', name: 'Never ask', description: 'Denies whatever needs approval' },
  { id: 'default', name: 'Ask', description: 'Asks before edits and commands' },
  { id: 'auto', name: 'Auto', description: 'A model approves routine calls, and you the rest' },
  { id: 'acceptEdits', name: 'Accept edits', description: 'Edits the project freely, and asks before commands' },
  { id: 'bypassPermissions', name: 'Bypass permissions', description: 'Runs all that no rule forbids' },
];

/** The mode that the server was `given` is the loosest. One from settings only says where a session starts. */
export function modesOnOffer(given: PermissionMode | undefined, starting: PermissionMode): Mode[] {
  // Plan mode asks before some reads.
  if (given === 'dontAsk') return MODES.filter(({ id }) => id === given);
  const loosest = given ?? (starting === 'bypassPermissions' ? starting : 'acceptEdits');
  return MODES.filter(({ id }) => stricterMode(id, loosest) === id);
}
