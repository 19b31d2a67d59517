import { type AgentDefinition, type Entry, fold, type Traits } from '../definition.ts';
import type { ListContext } from '../tool-lists.ts';
import type { Vocabulary } from '../tool-names.ts';

export type FieldReader = (value: unknown, context: ListContext) => Traits;

/** How one product's agent files differ from the common reading in `fields.ts`. */
export interface Dialect {
  id: string;
  /** From a project folder. */
  projectPlaces: string[];
  /** From the home folder. */
  userPlaces: string[];
  /** A variable that moves one of the product's folders out of the home folder. */
  home?: { variable: string; folder: string };
  /** The product's settings, from a project folder and from the home folder. */
  settings?: { project: string; user: string };
  /** The key of its settings that holds agents by name. */
  declaresIn?: string;
  /** @default ['.md'] */
  extensions?: string[];

  /** Variables such as `${cwd}` in the prompt are filled in. */
  isTemplated?: boolean;
  required?: ('name' | 'description')[];
  /** A file of plain Markdown is an agent too. */
  headerIsOptional?: boolean;
  /** The name of an agent, from the one written and its file's path below the folder, without the extension. */
  nameOf?(written: string | undefined, stem: string): string;
  /** Files with these names are ignored. */
  reservedNames?: string[];

  /** For the traits that a file leaves out. */
  defaults?: Traits;
  /** For every file, whatever it says. */
  always?: Traits;
  /** Readers that replace the common ones, by folded key. */
  fields?: ReadonlyMap<string, FieldReader>;
  /** Spellings of tools that mean something else here than elsewhere. */
  vocabulary?: Vocabulary;
  /** For a name that is in no vocabulary. */
  otherTools?(name: string): string[] | undefined;
  splitsAtSpaces?: boolean;
  emptyToolsMeansAll?: boolean;
  unlistedToolsStayOn?: boolean;

  /** Says that a file in a folder that several products share is of this dialect. */
  claims?(entries: Entry[], stem: string): boolean;
  /** A last touch, given the sub-folders that the file lies in. */
  finish?(definition: AgentDefinition, subfolders: string[]): Partial<AgentDefinition>;
}

export function fields(readers: Record<string, FieldReader>): ReadonlyMap<string, FieldReader> {
  return new Map(Object.entries(readers).map(([key, reader]) => [fold(key), reader]));
}

export function hasKey(entries: Entry[], ...keys: string[]): boolean {
  return entries.some(({ key }) => keys.some((wanted) => fold(wanted) === fold(key)));
}
