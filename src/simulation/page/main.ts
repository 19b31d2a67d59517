// Runs in the browser. It is bundled with its plotting library, and written into each page.
import { completionCurves, latencyChart, resultsTable } from './charts.ts';
import type { PageData } from './data.ts';
import { element } from './elements.ts';
import { timelineSection } from './timeline.ts';

const { title, notes, table, curves, sweeps, timelines }: PageData = JSON.parse(
  document.getElementById('data')?.textContent ?? '',
);

document.title = title;
document.body.append(
  element('h1', {}, title),
  ...notes.map((note) => element('p', {}, note)),
  table ? resultsTable(table) : '',
  curves.length > 0 ? completionCurves(curves) : '',
  ...sweeps.map(latencyChart),
  timelineSection(timelines),
);
