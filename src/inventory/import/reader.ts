import { type Problem, Refusal } from '../../lib/errors.ts';
import { isMapping, listAt, type Path, showPath, valueAt } from '../finding.ts';
import { BadValue, matching } from '../values.ts';
import type { ImportedDocument } from './parse.ts';

/** About as many nodes as an inventory can hold. */
const MAX_ITEMS = 10_000;

/** Where each value was first seen, for the messages of later checks. */
export type Origins = Map<unknown, string>;

/** What is gathered while files are read. */
export interface Remarks {
  origins: Origins;
  /** For whoever asked for the import. */
  notes: string[];
}

/** Runs one of the value parsers, and refuses at a place if it fails. */
export function parsed<T>(parse: (text: string) => T, text: string, place: string): T {
  try {
    return parse(text.trim());
  } catch (error) {
    if (!(error instanceof BadValue)) throw error;
    throw new Refusal({ place, cause: error.message, fix: error.fix });
  }
}

export function all<T>(readers: Reader[], parse: (text: string) => T): T[] {
  return readers.flatMap((reader) => reader.read(parse) ?? []);
}

export const count = (text: string) =>
  Number(matching(/^\d+(\.0)?$/, 'a number', 'write digits alone')(text));

/** A place in an imported file. Only what is asked for by name is ever read, so secrets stay where they are. */
export class Reader {
  private readonly source: ImportedDocument;
  private readonly remarks: Remarks;
  private readonly path: Path;

  constructor(source: ImportedDocument, remarks: Remarks, path: Path = []) {
    this.source = source;
    this.remarks = remarks;
    this.path = path;
  }

  get place(): string {
    return this.source.place(this.path);
  }

  get exists(): boolean {
    return this.value !== undefined;
  }

  get keys(): string[] {
    return isMapping(this.value) ? Object.keys(this.value) : [];
  }

  get items(): Reader[] {
    if (this.value && !Array.isArray(this.value)) throw this.wrongShape('a list');
    const items = listAt(this.source.data, this.path);
    if (items.length <= MAX_ITEMS) return items.map((_, index) => this.at(index));
    throw this.refusal({
      cause: `the list has more than the limit of ${MAX_ITEMS} items`,
      fix: 'check that it is the right file',
    });
  }

  at(...steps: Path): Reader {
    return new Reader(this.source, this.remarks, [...this.path, ...steps]);
  }

  text(): string | undefined {
    if (this.value && typeof this.value !== 'string') throw this.wrongShape('one value');
    return (this.value as string | null | undefined)?.trim() || undefined;
  }

  /** Whether the value is one of some keywords, in any case. */
  is(...words: string[]): boolean {
    return words.some((word) => word.toLowerCase() === this.text()?.toLowerCase());
  }

  read<T>(parse: (text: string) => T): T | undefined {
    const text = this.text();
    if (text === undefined) return undefined;
    const result = parsed(parse, text, this.place);
    if (!this.remarks.origins.has(result)) this.remarks.origins.set(result, this.place);
    return result;
  }

  /** For a value that an inventory can do without, such as a MAC address that is still a placeholder. */
  readIfValid<T>(parse: (text: string) => T): T | undefined {
    try {
      return this.read(parse);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.remarks.notes.push(`${this.place}: ${error.problems[0]?.cause}, so it is left out.`);
      return undefined;
    }
  }

  refusal(problem: Problem): Refusal {
    return new Refusal({ place: this.place, ...problem });
  }

  private get value(): unknown {
    const value = valueAt(this.source.data, this.path);
    // Only a large JSON file has these. The YAML parser leaves every scalar as text.
    return typeof value === 'number' || typeof value === 'boolean' ? String(value) : value;
  }

  private wrongShape(wanted: string): Refusal {
    return this.refusal({
      cause: `${showPath(this.path)} must be ${wanted}`,
      fix: 'check the indentation and dashes',
    });
  }
}
