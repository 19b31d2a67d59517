import type { AgentDetails, AgentSummary, Diagnostic } from '../index.ts';
import { oneLine } from './terminal-text.ts';

const WIDEST_NAME = 32;

export function describeList(agents: AgentSummary[]): string {
  const nameWidth = Math.min(
    WIDEST_NAME,
    agents.reduce((widest, { name }) => Math.max(widest, name.length), 0),
  );
  const columns = process.stdout.columns || 120;
  const lines = agents.flatMap((agent, index) => {
    const marks = [
      agent.shadowed && '(shadowed)',
      !agent.enabled && '(disabled)',
      agent.heldBack.length > 0 && '(not trusted)',
    ];
    const about = [...marks, agent.description].filter(Boolean).join(' ');
    const row = `  ${agent.name.padEnd(nameWidth)}  ${agent.dialect.padEnd(12)}  ${oneLine(about)}`;
    const heading = agent.source === agents[index - 1]?.source ? [] : [`${index > 0 ? '\n' : ''}${agent.source}`];
    return [...heading, row.length > columns ? `${row.slice(0, columns - 1).toWellFormed()}…` : row];
  });
  return lines.join('\n');
}

export function describeAgent(agent: AgentDetails): string {
  const fields = { ...agent.fields, tools: agent.tools };
  const width = Math.max(...Object.keys(fields).map((field) => field.length));
  const rows = Object.entries(fields).map(([field, value]) => {
    const text = Array.isArray(value)
      ? value.join(', ') || '(none)'
      : typeof value === 'object'
        ? JSON.stringify(value)
        : String(value);
    return `${field.padEnd(width)}  ${oneLine(text)}  ← ${shorten(agent.origins[field] ?? 'the default')}`;
  });
  const standing = [
    `${agent.source} agent`,
    agent.dialect,
    !agent.enabled && 'disabled',
    agent.heldBack.length > 0 && `held back: ${agent.heldBack.join(', ')}`,
  ];
  return [standing.filter(Boolean).join(' · '), '', ...rows, '', agent.prompt].join('\n');
}

export function describeDiagnostic({ path, line, severity, message }: Diagnostic): string {
  if (line === 0) return `${severity}: ${message}`;
  return oneLine(`${shorten(path)}:${line}: ${severity}: ${message}${severity === 'error' ? ' It is skipped.' : ''}`);
}

function shorten(path: string): string {
  return path.startsWith(`${process.cwd()}/`) ? path.replaceAll(`${process.cwd()}/`, '') : path;
}
