// What a page is given, as JSON. Every string in it is shown as text.

export interface PageData {
  title: string;
  notes: string[];
  table?: { head: string[]; rows: string[][]; labels: number };
  curves: Curves[];
  sweeps: SweepChart[];
  timelines: Timeline[];
}

export interface Curves {
  /** The point of the sweep, in words. */
  place: string;
  /** Completion times at even steps from the fastest run to the slowest. */
  series: { name: string; quantilesMs: number[] }[];
}

export interface SweepChart {
  knob: string;
  /** Where the other knobs are held. */
  place: string;
  points: { name: string; value: number; meanMs: number; lowMs: number; highMs: number }[];
}

export interface Timeline {
  name: string;
  caption: string;
  /** In the tree's order. */
  lanes: Lane[];
}

export interface Lane {
  id: string;
  label: string;
  status: string;
  spans: { kind: 'queued' | 'model' | 'tools' | 'children'; from: number; to: number; isCritical: boolean }[];
  transcript?: { heading: string; text: string }[];
}
