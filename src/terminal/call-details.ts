// What a question shows of a call. Nothing is left out: what is approved must be what was shown.

import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { structuredPatch } from 'diff';
import { type ApprovalRequest, isSecret } from '../index.ts';
import { describeFields } from '../presentation/approvals.ts';
import type { Colour } from './style.ts';

/** Its text is not yet safe to print. */
export interface Detail {
  lead: string;
  text: string;
  colour?: Colour;
}

const LARGEST_COMPARED_BYTES = 2_000_000;
/** Past this many changed lines, the old text and the new are shown whole. */
const MOST_EDITS = 500;

export function detailsOf({ tool, input, cwd }: ApprovalRequest): Detail[] {
  const { command, ...others } = input;
  const { file_path, content, old_string, new_string, replace_all } = input;
  const path = resolve(cwd, String(file_path));
  const heading = (note: string): Detail => ({ lead: '', text: path.replace(`${process.cwd()}/`, '') + note });
  const place = cwd === process.cwd() ? [] : [{ lead: '', text: `In ${cwd}` }];
  if (tool === 'Bash') return [...place, { lead: '$ ', text: String(command) }, ...fieldsOf(others)];
  if (tool === 'Edit')
    return [heading(replace_all ? ' (every match)' : ''), ...diffOf(String(old_string), String(new_string), false)];
  if (tool === 'Write') {
    const old = comparableText(path);
    return [heading(old === undefined ? ' (the whole file)' : ''), ...diffOf(old ?? '', String(content), Boolean(old))];
  }
  return fieldsOf(input);
}

function fieldsOf(input: ApprovalRequest['input']): Detail[] {
  return describeFields(input).map((text) => ({ lead: '', text }));
}

function comparableText(path: string): string | undefined {
  try {
    const stats = statSync(path);
    const isComparable = stats.isFile() && stats.size <= LARGEST_COMPARED_BYTES && !isSecret(path);
    return isComparable ? readFileSync(path, 'utf8').replace(/^\uFEFF/, '') : undefined;
  } catch {
    return undefined;
  }
}

function diffOf(before: string, after: string, isNumbered: boolean): Detail[] {
  const [old = [], fresh = []] = [before, after].map((text) => (text ? text.replace(/\r?\n$/, '').split(/\r?\n/) : []));
  const join = (lines: string[]): string => lines.map((line) => `${line}\n`).join('');
  const patch = structuredPatch('', '', join(old), join(fresh), '', '', { context: 3, maxEditLength: MOST_EDITS });
  const lines = patch?.hunks.length
    ? patch.hunks.flatMap(({ newStart, lines }, index) => [
        ...(isNumbered ? [`@line ${newStart}`] : index > 0 ? ['@…'] : []),
        ...lines,
      ])
    : [...old.map((line) => `-${line}`), ...fresh.map((line) => `+${line}`)];
  const colours: Record<string, Colour> = { '+': 'green', '-': 'red', '@': 'gray' };
  return lines.map((line) => ({ lead: `${line[0]} `, text: line.slice(1), colour: colours[line.charAt(0)] }));
}
