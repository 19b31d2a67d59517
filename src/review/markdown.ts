import { harmless, oneLine, plural } from '../index.ts';
import type { Finding } from './findings.ts';
import type { ReviewReport } from './report.ts';
import { figures, gapGroups, headline, nameOfPart, placeOf, remarks, SIMULATED, standingOf } from './wording.ts';

/** Code that a model marked as such; and what GitHub would turn into a link, a mention or a reference in spite of any escape. */
const AS_CODE = /`([^`]+)`|((?<![^\s`])[^\s`]*?(?:@\w|#\d|:\/\/|www\.)[^\s`]*)/gi;

/** For a pull request or a job summary. Nothing from a model or a file can become a link, an image, a mention or HTML. */
export function toMarkdown(report: ReviewReport): string {
  const { findings, refuted, simulated } = report;
  const gaps = gapGroups(report).flatMap(({ cause, gaps }) => [
    inline(cause),
    folded(plural(gaps.length, 'file'), block(gaps.map((gap) => oneLine(nameOfPart(gap))).join('\n'))),
  ]);
  const setAside = refuted.map((each) => `- ${code(placeOf(each))} ${inline(`${each.title}. ${standingOf(each)}`)}`);
  return [
    `## Code review${simulated ? ' (simulated)' : ''}`,
    simulated && `> ${SIMULATED}`,
    `**${inline(headline(report))}**`,
    ...findings.flatMap(findingMarkdown),
    ...(gaps.length > 0 ? ['### Not reviewed', ...gaps] : []),
    '---',
    remarks(report)
      .map((line) => `- ${inline(line)}`)
      .join('\n'),
    refuted.length > 0 && folded('Refuted findings', setAside.join('\n')),
    inline(figures(report)),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function findingMarkdown(finding: Finding): string[] {
  const { severity, title, category, quote, reason, fix } = finding;
  return [
    `### ${severity.toUpperCase()}: ${inline(title)}`,
    `${code(placeOf(finding))} · ${category}`,
    block(quote),
    `**Why:** ${inline(reason)}`,
    fix && (fix.includes('\n') ? `**Fix:**\n\n${block(fix)}` : `**Fix:** ${inline(fix)}`),
    inline(standingOf(finding)),
  ];
}

/** It must follow words of the report's own on its line, or a "1." at its start would open a list. */
function inline(text: string): string {
  const pieces = oneLine(text).split(AS_CODE);
  // Each match leaves its two groups between the texts around it. A space keeps two code spans from running together.
  return pieces
    .map((piece, index) => {
      if (index % 3 > 0) return piece ? code(piece) : '';
      const isBetween = index > 0 && index < pieces.length - 1;
      return escaped(piece) || (isBetween ? ' ' : '');
    })
    .join('');
}

/** An escaped backtick could still lengthen the fence beside it. */
function escaped(text: string): string {
  return text.replace(/[\\*_[\]<>&~|$#!@]|:(?=\S)/g, '\\$&').replaceAll('`', '&#96;');
}

function code(text: string): string {
  const line = oneLine(text);
  const [fence, pad] = [fenceFor(line, 1), line.includes('`') || !line ? ' ' : ''];
  return `${fence}${pad}${line}${pad}${fence}`;
}

function block(text: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}\n${harmless(text)}\n${fence}`;
}

function fenceFor(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

function folded(summary: string, body: string): string {
  return `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;
}
