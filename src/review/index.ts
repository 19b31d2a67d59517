// The entry point `troupe-engine/review`. It is built on the public API alone.
export { type Category, SEVERITIES, type Severity } from './answers.ts';
export { BUILT_IN_REVIEWERS } from './cast.ts';
export { estimateReview, type ReviewEstimate } from './estimate.ts';
export type { Discarded, Finding } from './findings.ts';
export { toMarkdown } from './markdown.ts';
export { planReview, type ReviewOptions, type ReviewPlan } from './plan.ts';
export { findingsFrom, type Gap, type ReviewReport } from './report.ts';
export { type Review, review, startReview } from './review.ts';
export { toSarif } from './sarif.ts';
export { estimateToText, toText } from './text.ts';
