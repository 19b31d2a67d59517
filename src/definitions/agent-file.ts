import { basename, dirname, extname, resolve } from 'node:path';
import type { JsonObject } from '../../machines/conversation.ts';
import { type Diagnostic, type Entry, FileError } from './definition.ts';
import type { Dialect } from './dialects/dialect.ts';
import { dialectOf } from './dialects/index.ts';
import { isGuardedKey, kindOfKey } from './fields.ts';
import { entriesOf, parseTable, readText } from './formats.ts';
import { readFrontMatter } from './front-matter.ts';
import type { Place, Provenance } from './places.ts';
import type { Site } from './site.ts';

/** One agent as it was written, before its fields are understood. */
export interface Document extends Provenance {
  path: string;
  /** Its file's path below the folder, without the extension. */
  stem: string;
  entries: Entry[];
  isDeclared?: boolean;
  remarks: Omit<Diagnostic, 'path'>[];
}

/** Whether a file under a folder is meant to be an agent at all. */
export function isAgentFile(relativePath: string, { dialect, isShared }: Place): boolean {
  const extensions = isShared && dialect.id === 'troupe' ? ['.md', '.toml'] : (dialect.extensions ?? ['.md']);
  return (
    extensions.includes(extname(relativePath).toLowerCase()) && basename(relativePath).toLowerCase() !== 'readme.md'
  );
}

/** Throws a `FileError` for a file that holds no agent. */
export function readAgentFile(path: string, relativePath: string, place: Place): Document[] {
  const stem = relativePath.slice(0, -extname(relativePath).length || undefined);
  if (basename(stem).startsWith('_'))
    throw new FileError('Its name starts with "_", so it is taken as a template.', 1, 'info');
  const text = readText(path);
  const remarks: Document['remarks'] = [];
  if (text.includes('\uFFFD')) {
    const line = text.slice(0, text.indexOf('\uFFFD')).split('\n').length;
    remarks.push({ line, severity: 'warning', message: 'Some characters are not valid UTF-8, and were replaced.' });
  }
  const isTable = /\.(?:toml|json)$/i.test(path);
  const headers = isTable ? [entriesOf(parseTable(text, path), text)] : readMarkdown(text, place, remarks);
  return headers.map((entries) => {
    const dialect = place.isShared || isTable ? dialectOf(path, entries, stem, place.dialect) : place.dialect;
    return { source: place.source, folder: place.folder, dialect, path, stem, entries, remarks };
  });
}

/** An agent in a table of agents: in settings, in `--agents`, or in Codex's `config.toml`, which may point to a file. */
export function readDeclaration(
  name: string,
  fields: JsonObject,
  path: string,
  provenance: Provenance,
  site: Site,
): Document {
  const declared = [{ key: 'name', value: name, line: 1 }, ...entriesOf(fields).filter(({ key }) => key !== 'name')];
  const document = { ...provenance, path, stem: name, entries: declared, remarks: [], isDeclared: true };
  if (typeof fields.config_file !== 'string') return document;
  // It should be relative to the declaring file, and is also written from the project's root.
  const candidates = [dirname(path), dirname(dirname(path))].map((base) => resolve(base, fields.config_file as string));
  const file = candidates.find((candidate) => site.disk.stat(candidate));
  if (!file) throw new FileError(`The config_file of "${name}", ${fields.config_file}, does not exist.`);
  const text = readText(file);
  return { ...document, path: file, entries: [...entriesOf(parseTable(text, file), text), ...declared] };
}

function readMarkdown(text: string, place: Place, remarks: Document['remarks']): Entry[][] {
  const matter = readFrontMatter(text, kindOfKey);
  if (!matter) {
    checkHeaderless(text, place.dialect);
    return [[{ key: 'prompt', value: text, line: 1 }]];
  }
  if (matter.invalidAt) {
    remarks.push({
      line: matter.invalidAt,
      severity: 'info',
      message: 'The header is not valid YAML, so it was read key by key.',
    });
  }
  const body = matter.body ? [{ key: 'prompt', value: matter.body, line: matter.bodyLine }] : [];
  return matter.headers.map((entries) => [...entries, ...body]);
}

function checkHeaderless(text: string, dialect: Dialect): void {
  // Loading a damaged or misplaced header as a plain prompt would drop whatever it restricts.
  const lines = text.split('\n', 200);
  const fenceAt = lines.findLastIndex((line) => /^\s*--/.test(line));
  const stray = lines.findIndex(
    (line, index) =>
      index < Math.max(12, fenceAt) && /^(?:-+ *)?[a-z]\w*:/.test(line) && isGuardedKey(/\w+/.exec(line)?.[0] ?? ''),
  );
  if (stray !== -1) {
    throw new FileError(
      'This key stands outside a header, and has no effect. Put it between two "---" lines at the very top.',
      stray + 1,
    );
  }
  if (!text.trim()) throw new FileError('The file is empty.');
  if (!dialect.headerIsOptional) {
    throw new FileError('It has no header. Start the file with a name and a description between two "---" lines.');
  }
}
