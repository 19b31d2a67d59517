import { cut } from '../cli/cells.ts';
import { oneLine, openRuns, plural, type RunSummary } from '../index.ts';
import { formatTime } from '../presentation/phrases.ts';
import { shortId } from '../presentation/results.ts';
import { choose } from './dialogs.ts';
import type { Session } from './session.ts';
import { drawPassage } from './transcript-screen.ts';

const MOST_REPLAYED_PASSAGES = 20;
const TITLE_WIDTH = 44;

/** `/resume`: picks a recorded run of this folder, and shows how it ended. */
export async function resume(session: Session, given: string): Promise<void> {
  const { display } = session;
  const store = openRuns();
  session.requireIdle();
  const id = given || (await pick(session, store.list()));
  if (!id) return;
  const recorded = store.get(id);
  const { runId, cwd, simulated, status } = recorded.summary;
  if (cwd !== process.cwd()) throw new Error(`That run worked in ${cwd}. Start troupe there.`);
  if (simulated !== (session.model === 'sim'))
    throw new Error(
      `That run used ${simulated ? 'sim' : 'a real model'}. Change to ${simulated ? 'it' : 'one'} with /model first.`,
    );
  if (status === 'running') throw new Error('That run is still at work in another process.');
  const { agent, transcript } = recorded.agent('1');
  if (agent.type === 'map') throw new Error(`That run has no agent to talk to. Use: troupe resume ${shortId(runId)}`);
  session.restart(runId);
  const left = transcript.length - MOST_REPLAYED_PASSAGES;
  if (left > 0) display.say(`${plural(left, 'earlier passage')}: troupe show ${shortId(runId)} 1`, 'gray');
  display.print(transcript.slice(-MOST_REPLAYED_PASSAGES).flatMap((passage) => drawPassage(passage, display, false)));
  display.gap();
  display.say(`Resumed ${shortId(runId)}. Your next message goes to ${agent.type}.`);
}

function pick({ display, conversationId }: Session, runs: RunSummary[]): Promise<string | undefined> {
  const choices = runs
    .filter(({ cwd, status }) => cwd === process.cwd() && status !== 'running' && status !== 'unreadable')
    .filter(({ runId }) => runId !== conversationId)
    .map(({ runId, activeAt, status, title }) => ({
      label: `${formatTime(activeAt)} · ${cut(oneLine(display.redact(title)), TITLE_WIDTH)}`,
      note: status,
      value: runId,
    }));
  if (choices.length === 0) throw new Error('No other conversation is recorded for this folder.');
  return choose(display, { title: 'Resume a conversation', choices });
}
