// How `sim` plays a reviewer or a refuter: it matches its patterns against the numbered code in the task.

import { parseJson } from '../json.ts';
import { PATTERNS } from './sim-patterns.ts';

interface Row {
  path: string;
  line: number;
  isAdded: boolean;
  code: string;
}

const COMMENT = /^\s*(?:\/\/|\/?\*|#)/;
const NOT_SHIPPED = /(?:^|\/)(?:tests?|fixtures|examples?)\/|[._](?:test|spec)\.|\.(?:md|txt)$/i;

/** The answer as JSON; undefined if the task is not a review's. */
export function reviewAnswer(task: string, system: string): string | undefined {
  const kind = /^(?:Review the (code|change)|Try to refute the (claim)) below\./.exec(task);
  const rows = kind ? rowsOf(task) : [];
  if (rows.length === 0) return undefined;
  if (kind?.[2]) return JSON.stringify(verdictOn(task, rows));
  const reviewed = kind?.[1] === 'change' ? rows.filter(({ isAdded }) => isAdded) : rows;
  return JSON.stringify({ findings: findingsIn(reviewed, system) });
}

function rowsOf(task: string): Row[] {
  let path = '';
  return task.split('\n').flatMap((text) => {
    const named = /^File ("(?:[^"\\]|\\.)*")/.exec(text)?.[1];
    if (named) path = String(parseJson(named));
    const [, mark, line, code = ''] = /^([ +])(\d+)\t(.*)$/s.exec(text) ?? [];
    return line ? { path, line: Number(line), isAdded: mark === '+', code } : [];
  });
}

/** A built-in reviewer keeps to its field, and any other uses every pattern. */
function findingsIn(rows: Row[], system: string): object[] {
  const own = /^You review code for (?:its )?(correctness|security|performance|tests):/.exec(system)?.[1];
  const patterns = PATTERNS.filter(({ field }) => field === (own ?? field));
  return rows.flatMap(({ path, line, code }) =>
    patterns
      .filter(({ pattern }) => pattern.test(code))
      .map(({ pattern, concern, category, severity, fix }) => {
        const reason = `It matches ${JSON.stringify(pattern.exec(code)?.[0])}.`;
        return {
          path,
          line,
          quote: code,
          reason,
          title: concern.replace(/^./, (first) => first.toUpperCase()),
          category,
          severity,
          fix,
        };
      }),
  );
}

function verdictOn(task: string, rows: Row[]): { reason: string; verdict: string } {
  const { path = '', startLine, title } = Object(parseJson(/\nThe claim: ([^\n]*)/.exec(task)?.[1] ?? ''));
  const code = rows.find(({ line }) => line === startLine)?.code ?? '';
  const { field, category } =
    PATTERNS.find(({ concern }) => concern.toLowerCase() === String(title).toLowerCase()) ?? {};
  if (category !== 'other' && COMMENT.test(code)) return { reason: 'The line is a comment.', verdict: 'refuted' };
  if (field === 'security' && NOT_SHIPPED.test(path))
    return { reason: 'The file is a test, an example or a document.', verdict: 'refuted' };
  return { reason: 'No rule clears the line.', verdict: 'confirmed' };
}
