import { basename, dirname, relative } from 'node:path';
import type { Document } from './agent-file.ts';
import { type AgentDefinition, type Diagnostic, FileError, type Traits } from './definition.ts';
import { addTraits, readFields } from './fields.ts';
import { powersOf, type Trust, withoutPowers } from './trust.ts';
import { COLORS } from './values.ts';

/** Makes a definition of a document, with its dialect's defaults and no more power than its source may have. */
export function define(document: Document, customTools: string[], trust: Trust): AgentDefinition {
  const { path, dialect, source, folder, stem, entries, remarks } = document;
  const reading = readFields(entries, path, dialect, customTools);
  const diagnostics = [
    ...remarks.map((remark) => ({ path, ...remark })),
    ...reading.diagnostics,
    ...checkRequired(document, reading.traits),
  ];
  const unsaid = Object.entries(dialect.defaults ?? {}).filter(([trait]) => !(trait in reading.traits));
  addTraits(reading, { ...Object.fromEntries(unsaid), ...dialect.always }, `the default of ${dialect.id}`);
  const { traits, origins } = reading;

  const fileName = basename(basename(stem) === 'agent' && stem.includes('/') ? dirname(stem) : stem);
  const name =
    callableName(dialect.nameOf?.(traits.name, stem) ?? (traits.name || fileName)) || callableName(fileName) || 'agent';
  if (dialect.reservedNames?.includes(name.toLowerCase())) {
    throw new FileError(`"${name}" is a reserved name in ${dialect.id}, which ignores such a file too.`, 1, 'info');
  }
  const description = traits.description ?? '';
  const definition: AgentDefinition = {
    ...traits,
    name,
    label: traits.name !== name ? traits.name : undefined,
    description,
    prompt: traits.prompt || description,
    color: traits.color ?? colorOf(name),
    source,
    dialect: dialect.id,
    path,
    root: folder,
    origins,
    diagnostics,
    isDeclared: document.isDeclared,
    trusted: true,
    heldBack: [],
    shadowed: false,
  };
  Object.assign(definition, dialect.finish?.(definition, stem.split('/').slice(0, -1)));
  if (source === 'plugin') return forPlugin(definition);
  return folder ? underTrust(definition, folder, trust) : definition;
}

/** Safe as an argument and as a folder's name, in any script. */
export function callableName(written: string): string {
  const name = /\s/.test(written.trim()) ? written.toLowerCase() : written;
  return name
    .replace(/[^\p{L}\p{M}\p{N}_./-]+/gu, '-')
    .replace(/\.{2,}/g, '.')
    .slice(0, 100)
    .replace(/^[-./]+|[-./]+$/g, '');
}

export function colorOf(name: string): string {
  const sum = [...name].reduce((total, character) => (total * 31 + (character.codePointAt(0) ?? 0)) % 9973, 0);
  return COLORS[sum % COLORS.length] ?? 'cyan';
}

function checkRequired({ path, dialect, entries }: Document, traits: Traits): Diagnostic[] {
  const missing = (dialect.required ?? []).filter((field) => !traits[field]);
  const isNoAgent = !traits.name && !traits.description && (missing.length > 0 || !traits.prompt);
  if (isNoAgent) throw new FileError('It has neither a name nor a description. Add both.', entries[0]?.line);
  if (traits.remote && !traits.remote.cardUrl && !traits.remote.card) {
    throw new FileError('A remote agent needs agentCardUrl or agentCardJson.');
  }
  const fixes = { name: 'The file name stands in.', description: 'Say when a model should use this agent.' };
  return missing.map((field) => ({
    path,
    line: 1,
    severity: 'warning',
    message: `"${field}" is missing. ${fixes[field]}`,
  }));
}

/** A mode stays only as a restriction. */
function forPlugin(definition: AgentDefinition): AgentDefinition {
  const permissionMode = definition.permissionMode === 'plan' ? 'plan' : undefined;
  return { ...definition, hooks: undefined, mcpServers: undefined, permissionMode };
}

function underTrust(definition: AgentDefinition, folder: string, trust: Trust): AgentDefinition {
  const { name, path, tools, filters } = definition;
  const powers = powersOf(definition);
  const asked = Object.keys(powers);
  const what = `${name} (${asked.join(', ')})`;
  // A looser mode is trusted for these tools, not for any that a later branch adds.
  const content = [relative(folder, path ?? ''), powers, powers.permissionMode && [tools, filters]];
  if (asked.length > 0 ? trust.allows(folder, what, content, powers) : trust.trusts(folder)) return definition;
  return { ...withoutPowers(definition), trusted: false, heldBack: asked };
}
