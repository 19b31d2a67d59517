import manifest from '../../package.json' with { type: 'json' };
import { harmless } from '../index.ts';
import { CATEGORIES, type Severity } from './answers.ts';
import type { Finding } from './findings.ts';
import type { Gap, ReviewReport } from './report.ts';
import { gapGroups, headline, remarks, SIMULATED, standingOf } from './wording.ts';

const SCHEMA = 'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json';
const LEVELS: Record<Severity, string> = { critical: 'error', high: 'error', medium: 'warning', low: 'note' };

/** SARIF 2.1.0. A review with gaps is an invocation that did not succeed, and its notifications name the files. */
export function toSarif(report: ReviewReport): string {
  const { status, simulated, model, usage, findings } = report;
  const rules = Object.entries(CATEGORIES).map(([id, text]) => ({ id, shortDescription: { text } }));
  const gaps = gapGroups(report).map(({ cause, gaps }) => ({
    level: 'error',
    message: plainMessage(cause),
    locations: gaps.map((gap) => locationOf(gap)),
  }));
  const notes = [headline(report), ...(simulated ? [SIMULATED] : []), ...remarks(report)].map((text) => ({
    level: 'note',
    message: plainMessage(text),
  }));
  const run = {
    // Under another name, so that a simulated upload closes none of a real review's alerts.
    tool: { driver: { name: simulated ? 'Troupe (simulated)' : 'Troupe', version: manifest.version, rules } },
    invocations: [{ executionSuccessful: status === 'completed', toolExecutionNotifications: [...gaps, ...notes] }],
    results: findings.map((finding) => resultOf(finding, simulated)),
    properties: { simulated, model, usage },
  };
  return JSON.stringify({ $schema: SCHEMA, version: '2.1.0', runs: [run] }, null, 2);
}

function resultOf(finding: Finding, simulated: boolean): object {
  const { path, startLine, endLine, severity, category, title, reason, fix, quote, reviewers, verdict } = finding;
  const paragraphs = [`${simulated ? '[simulated] ' : ''}${title}`, reason, fix && `Fix: ${fix}`, standingOf(finding)];
  return {
    ruleId: category,
    level: LEVELS[severity],
    message: plainMessage(paragraphs.filter(Boolean).join('\n\n')),
    locations: [locationOf({ path, lines: [startLine, endLine] }, quote)],
    partialFingerprints: { 'troupeFinding/v1': finding.fingerprint },
    properties: { severity, verdict, reviewers },
  };
}

function locationOf({ path, lines }: Pick<Gap, 'path' | 'lines'>, text?: string): object {
  const uri = path.split('/').map(encodeURIComponent).join('/');
  const region = lines && { startLine: lines[0], endLine: lines[1], ...(text && { snippet: { text } }) };
  return { physicalLocation: { artifactLocation: { uri, uriBaseId: '%SRCROOT%' }, region } };
}

/** Even in SARIF's plain text, brackets make a link and braces a placeholder. */
function plainMessage(text: string): { text: string } {
  return {
    text: harmless(text)
      .replace(/[\\[\]]/g, '\\$&')
      .replace(/[{}]/g, '$&$&'),
  };
}
