import { type Alias, isAlias, isMap, isNode, isScalar, isSeq, type Pair, type ParsedNode, visit } from 'yaml';
import type { YAMLMap } from 'yaml';
import { type Problem, Refusal } from '../lib/errors.ts';
import { MAX_DEPTH, type Parsed, parseYaml, tooDeep } from '../lib/yaml.ts';
import type { Path } from './finding.ts';
import { shown } from './values.ts';

const MAX_ALIASED_VALUES = 200_000;

export type Entry = Pair<ParsedNode, ParsedNode | null>;

/** One YAML document: its data, and where each value stands. */
export class Source {
  /** Scalars stay the text that was typed, or null: a node named 007 is not the number 7. */
  readonly data: unknown;
  /** Repeated keys. They do not stop the reading, so that other problems can be reported with them. */
  readonly problems: Problem[] = [];
  readonly root: ParsedNode;

  private readonly placeOf: Parsed['placeOf'];
  private readonly targets = new Map<Alias, ParsedNode>();
  private readonly entriesByMap = new Map<YAMLMap, Map<string, Entry>>();
  private aliasedValues = 0;

  constructor(root: ParsedNode, placeOf: Parsed['placeOf']) {
    this.root = root;
    this.placeOf = placeOf;
    this.linkAliases();
    this.data = this.dataOf(root);
  }

  /** The place of a value, or of the nearest thing around it that exists. */
  place(path: Path, atKey = false): string {
    let node = this.root;
    let offset = node.range[0];
    for (const [index, step] of path.entries()) {
      const parent = this.resolve(node);
      const entry = isMap(parent) ? this.entries(parent).get(String(step)) : undefined;
      const child = isSeq(parent) && typeof step === 'number' ? parent.items[step] : entry?.value;
      if (entry) offset = entry.key.range[0];
      if (!child || (atKey && index === path.length - 1)) break;
      if (!entry || (isScalar(child) && child.source !== '')) offset = child.range[0];
      node = child;
    }
    return this.placeOf(offset);
  }

  dataOf(node: ParsedNode): unknown {
    return this.convert(node, 0);
  }

  resolve(node: ParsedNode): ParsedNode {
    return isAlias(node) ? this.targets.get(node)! : node;
  }

  /** A mapping's own entries, and those that its merge keys bring. */
  entries(map: YAMLMap.Parsed, depth = 0): Map<string, Entry> {
    const known = this.entriesByMap.get(map);
    if (known) return known;
    if (depth > MAX_DEPTH) throw tooDeep(this.placeOf(map.range[0]));

    const entries = new Map<string, Entry>();
    const merged: ParsedNode[] = [];
    for (const entry of map.items) {
      const key = this.keyOf(entry);
      const first = entries.get(key);
      if (key === '<<' && entry.value)
        merged.push(...(isSeq(entry.value) ? entry.value.items : [entry.value]));
      else if (first) this.repeated(key, entry, first);
      else entries.set(key, entry);
    }
    for (const node of merged) {
      const other = this.resolve(node);
      if (!isMap(other))
        throw this.refusal(node, '"<<" merges only mappings', 'give it the alias of a mapping');
      for (const [key, entry] of this.entries(other, depth + 1)) {
        this.spend(node);
        if (!entries.has(key)) entries.set(key, entry);
      }
    }
    this.entriesByMap.set(map, entries);
    return entries;
  }

  private linkAliases(): void {
    const anchors = new Map<string, ParsedNode>();
    visit(this.root, (_, node) => {
      if (isAlias(node)) {
        const target = anchors.get(node.source);
        if (target) return void this.targets.set(node, target);
        throw this.refusal(
          node as ParsedNode,
          'a value starts with "*", so it is an alias, but no anchor of that name comes before it',
          'put the value in quotes if it is text, like "*.example.com"',
        );
      }
      if (isNode(node) && node.anchor) anchors.set(node.anchor, node as ParsedNode);
    });
  }

  private convert(node: ParsedNode | null, depth: number, alias?: ParsedNode): unknown {
    if (!node) return null;
    if (depth > MAX_DEPTH) throw tooDeep(this.placeOf(node.range[0]));
    if (alias) this.spend(alias);
    if (isAlias(node)) return this.convert(this.resolve(node), depth + 1, alias ?? node);
    if (isScalar(node)) return node.value === null ? null : node.source;
    if (isSeq(node)) return node.items.map((item) => this.convert(item, depth + 1, alias));
    const own = new Set(node.items);
    return Object.fromEntries(
      [...this.entries(node)].map(([key, entry]) => [
        key,
        this.convert(entry.value, depth + 1, own.has(entry) ? alias : (alias ?? node)),
      ]),
    );
  }

  private keyOf({ key }: Entry): string {
    const node = this.resolve(key);
    if (isScalar(node)) return node.source.trim();
    throw this.refusal(key, 'a list or a mapping is used as a key', 'fill in any {{ template }} first');
  }

  private repeated(key: string, entry: Entry, first: Entry): void {
    const line = this.placeOf(first.key.range[0]).split(':').at(-2);
    this.problems.push({
      place: this.placeOf(entry.key.range[0]),
      cause: `the key ${shown(key)} is repeated; it is already on line ${line}`,
      fix: 'keep one of them, or put "- " before this one if it starts a new item',
    });
  }

  private spend(alias: ParsedNode): void {
    if (++this.aliasedValues <= MAX_ALIASED_VALUES) return;
    throw this.refusal(
      alias,
      `aliases expand to more than the limit of ${MAX_ALIASED_VALUES} values`,
      'use fewer aliases inside anchors',
    );
  }

  private refusal(node: ParsedNode, cause: string, fix: string): Refusal {
    return new Refusal({ place: this.placeOf(node.range[0]), cause, fix });
  }
}

/** Each document of a YAML or JSON text. Offsets count from after a byte order mark. */
export function parseSources(text: string, fileName: string, maxTokens = Infinity): Source[] {
  // Text from a web page has no-break spaces. The library's search for repeated keys is quadratic; Source has its own.
  const { documents, placeOf } = parseYaml(text.replaceAll('\u00a0', ' '), fileName, maxTokens, {
    uniqueKeys: false,
  });
  return documents.map(({ contents }) => new Source(contents!, placeOf));
}
