import { type Diagnostic, oneLine } from '../index.ts';

const MAX_PROBLEMS = 5;

/** What is held back for want of trust, and the files that were skipped. */
export function problemsIn(diagnostics: readonly Diagnostic[]): string[] {
  const problems = diagnostics
    .filter(({ severity, line }) => severity === 'error' || line === 0)
    .map(({ path, line, message }) => oneLine(line === 0 ? message : `${path}:${line}: ${message} It is skipped.`));
  if (problems.length <= MAX_PROBLEMS) return problems;
  return [...problems.slice(0, MAX_PROBLEMS), 'There are more problems in agent files. See: troupe agents check'];
}
