import type { Handover } from '../machines/protocol.ts';
import type { ToolContext } from './tool.ts';

/** Only the wait for a report lends the agent's slot. An answer that comes at once must not cost it its place. */
export async function resultOf(request: Promise<Handover>, { host, activity }: ToolContext): Promise<string> {
  const handover = await request;
  if ('text' in handover) return handover.text;
  return activity.wait('waitingForChildren', host.ask('report', { id: handover.awaits }));
}
