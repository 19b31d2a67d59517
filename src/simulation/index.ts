export { type Row, type Simulation, type SimulationOptions, simulate } from './experiment.ts';
export type { Measures, Summary } from './measures.ts';
export { runPage } from './run-page.ts';
export { simulationPage } from './simulation-page.ts';
export type { WorkloadFields } from './spec.ts';
export type { Point, Sweep } from './sweep.ts';
export { notesOn, tableOf, toCsv } from './tables.ts';
