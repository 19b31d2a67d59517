// Reviews the changes of the current branch. It runs offline unless TROUPE_MODEL names a model.
import { findingsFrom, review, toMarkdown } from 'troupe-engine/review';

const report = await review({ model: process.env.TROUPE_MODEL ?? 'sim', maxCost: 2 });

console.log(toMarkdown(report));
if (report.status !== 'completed' || findingsFrom('high', report).length > 0) process.exitCode = 1;
