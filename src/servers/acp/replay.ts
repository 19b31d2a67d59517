import { randomUUID } from 'node:crypto';
import type { SessionUpdate, ToolCall } from '@agentclientprotocol/sdk';
import { clip, type Passage } from '../../index.ts';
import { asVerbatim, changesOf, describeCall, planOf } from './tool-calls.ts';

/** As much as a live call shows. */
const PREVIEW_CHARACTERS = 1000;

/** A recorded conversation, as the root saw it. A call that never got its result has failed. */
export function replayOf(transcript: Passage[], cwd: string): SessionUpdate[] {
  const latest = new Map<string, ToolCall>();
  return transcript.flatMap((passage): SessionUpdate[] => {
    if (passage.type === 'call') {
      const call: SessionUpdate = {
        sessionUpdate: 'tool_call',
        toolCallId: randomUUID(),
        status: 'failed',
        content: changesOf(passage, cwd, false),
        ...describeCall(passage, cwd),
      };
      latest.set(passage.callId, call);
      const entries = planOf(passage);
      return entries ? [call, { sessionUpdate: 'plan', entries }] : [call];
    }
    if (passage.type === 'result') {
      const call = latest.get(passage.callId);
      if (call && !passage.isError) call.status = 'completed';
      if (call && (passage.isError || !call.content?.length))
        call.content = [asVerbatim(clip(passage.text, PREVIEW_CHARACTERS))];
      return [];
    }
    const chunk = { messageId: randomUUID(), content: { type: 'text' as const, text: passage.text } };
    if (passage.type === 'task' || passage.isFromUser) return [{ sessionUpdate: 'user_message_chunk', ...chunk }];
    return passage.type === 'text' ? [{ sessionUpdate: 'agent_message_chunk', ...chunk }] : [];
  });
}
