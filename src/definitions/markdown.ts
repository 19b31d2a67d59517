import { parseDocument } from 'yaml';
import { isJsonObject } from '../../machines/conversation.ts';
import type { AgentDefinition, Diagnostic, Source } from './definition.ts';
import { fold, parseFields } from './fields.ts';

export interface AgentFile {
  definition?: AgentDefinition;
  /** What the file calls itself, as far as that can be told. It is known even for some broken files. */
  name?: string;
  diagnostics: Diagnostic[];
}

const FENCE = /^---\s*$/;

/** Reads a Markdown file whose YAML front matter holds the fields and whose body is the prompt. */
export function parseAgentFile(text: string, path: string, source: Source, knownTools: string[]): AgentFile {
  const lines = text.split(/\r\n?|\n/);
  const opening = lines.findIndex((line) => line.trim());
  const closing = lines.findIndex((line, index) => index > opening && FENCE.test(line));
  const header = lines.slice(opening + 1, Math.max(closing, 0));
  const name = /^name:\s*["']?(.*?)["']?\s*$/im.exec(header.join('\n'))?.[1];
  const diagnose = (severity: Diagnostic['severity'], headerLine: number, message: string): Diagnostic => ({
    path,
    line: Math.max(opening, 0) + 1 + headerLine,
    severity,
    message,
  });
  const broken = (headerLine: number, message: string): AgentFile => ({
    name,
    diagnostics: [diagnose('error', headerLine, message)],
  });
  const lineOf = (field: string): number => header.findIndex((line) => fold(line).startsWith(`${fold(field)}:`)) + 1;

  if (!FENCE.test(lines[opening] ?? '') || closing === -1) {
    return broken(0, 'No front matter. Start the file with a name and a description between two "---" lines.');
  }
  const document = parseDocument(header.join('\n'));
  const [error] = document.errors;
  if (error) {
    const cause = error.message.replace(/ at line \d+.*/s, '');
    return broken(error.linePos?.[0].line ?? 0, `Invalid YAML: ${cause}. A value that holds ": " needs quotes.`);
  }
  const fields: unknown = document.toJS();
  if (!isJsonObject(fields)) return broken(0, 'The front matter must hold "key: value" lines.');

  const parsed = parseFields({ ...fields, prompt: lines.slice(closing + 1).join('\n') }, source, knownTools);
  if ('error' in parsed) return broken(lineOf(parsed.error.field), parsed.error.message);
  const diagnostics = parsed.warnings.map(({ field, message }) => diagnose('warning', lineOf(field), message));
  return { definition: parsed.definition, name, diagnostics };
}
