import { sum } from 'd3-array';
import { describeEnding } from '../../machines/ending.ts';
import { clip } from '../../machines/text.ts';
import { totalTokens } from '../../machines/usage.ts';
import { formatCost, formatDuration, formatTokens, harmless, oneLine, plural } from '../display.ts';
import type { RecordedRun } from '../journal/run-store.ts';
import { describePassage } from '../journal/transcript.ts';
import { pageOf } from './html.ts';
import { lanesOf } from './lanes.ts';
import type { Lane } from './page/data.ts';

const MOST = { lanes: 2000, spans: 200_000 };
/** Of all transcripts together. Past it, long passages are cut. */
const MAX_CHARACTERS = 30_000_000;

/** A recorded run's timeline, with its critical path and each agent's transcript. */
export function runPage(run: RecordedRun): string {
  const { result, task, summary } = run;
  const { lanes, omissions } = lanesOf(run.tracks(), MOST);
  const shown = lanes.map(({ id }) => run.agent(id));
  const passages = shown.map(({ agent, transcript }) => [
    ...transcript.map(describePassage),
    { heading: 'ending', text: `It ${describeEnding(agent)}` },
  ]);
  const all = passages.flat();
  const longest =
    sum(all, ({ text }) => text.length) > MAX_CHARACTERS
      ? Math.max(200, Math.floor(MAX_CHARACTERS / all.length))
      : Infinity;
  for (const [index, lane] of lanes.entries())
    lane.transcript = passages[index]?.map(({ heading, text }) => ({
      heading: oneLine(heading),
      text: harmless(clip(text, longest)),
    }));
  const { agents, usage, durationMs, simulated } = result;
  const cost = usage.costUsd === null || simulated ? [] : [formatCost(usage.costUsd)];
  const figures = [
    plural(agents.length, 'agent'),
    `${formatTokens(totalTokens(usage))} tokens`,
    ...cost,
    formatDuration(durationMs),
  ];
  return pageOf({
    title: `Run ${result.runId.slice(0, 8)}: ${summary.status}`,
    notes: [
      oneLine(clip(task, 500)),
      `${figures.join(', ')}.`,
      ...(simulated ? ['Simulated: no model was called.'] : []),
    ],
    curves: [],
    sweeps: [],
    timelines: [
      {
        name: '',
        caption: `${describePath(lanes)} Click a lane for its transcript.${omissions}`,
        lanes,
      },
    ],
  });
}

function describePath(lanes: Lane[]): string {
  const spans = lanes.flatMap((lane) => lane.spans.filter(({ isCritical }) => isCritical));
  const timeIn = (kind: string): string =>
    formatDuration(sum(spans, (span) => (span.kind === kind ? span.to - span.from : 0)));
  return `The critical path has ${timeIn('model')} in the model, ${timeIn('tools')} in tools and ${timeIn('queued')} queued.`;
}
