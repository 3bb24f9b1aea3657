// One change to YAML text, made by cutting and pasting so that all other bytes stay.
import { Document, isCollection, isMap, isPair, isScalar, isSeq, type ParsedNode, visit } from 'yaml';
import type { YAMLMap, YAMLSeq } from 'yaml';
import { isMapping } from './finding.ts';
import type { Entry } from './source.ts';

export type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;
export type Item = Entry | ParsedNode;

/** YAML in the style of the examples: a list's small items, and lists of plain values, each on one line. */
export function toDocument(value: unknown): Document {
  const document = new Document(value, { aliasDuplicateObjects: false });
  visit(document, {
    Seq: (_, seq) => void (seq.flow = seq.items.every(isScalar)),
    Map: (key, map) => void (map.flow = key !== null && map.items.every((entry) => isScalar(entry.value))),
  });
  return document;
}

export class Splicer {
  private readonly text: string;
  private readonly newline: string;
  private readonly json: boolean;

  constructor(text: string) {
    this.text = text;
    this.newline = /\r\n|\n|\r/.exec(text)?.[0] ?? '\n';
    this.json = /^\s*\{\s*"/.test(text);
  }

  /** Turns the alias of a mapping into a mapping that merges it, and so can have keys of its own. */
  openAlias({ range: [from, to] }: ParsedNode): string {
    return this.cut(from, to, `{ <<: ${this.text.slice(from, to)} }`);
  }

  replace(item: Item, value: unknown): string {
    const node = isPair(item) ? item.value : item;
    const fresh = this.inline(value);
    if (node && node.range[0] < node.range[1] && !this.isBlock(node)) {
      const quote =
        isScalar(node) && /^[\w.:/-]+$/.test(fresh) && /^['"]/.exec(this.text[node.range[0]]!)?.[0];
      return this.cut(node.range[0], node.range[1], quote && value !== null ? quote + fresh + quote : fresh);
    }
    if (isPair(item)) return this.cut(item.key.range[1], this.end(item), `: ${fresh}`);
    return this.cut(item.range[0], Math.max(item.range[0], this.end(item)), ` ${fresh}`);
  }

  /** Adds an entry to a mapping, or with no key an item to the end of a list. */
  add(parent: Collection, key: string | undefined, value: unknown): string {
    const items: Item[] = parent.items;
    const last = items.at(-1);
    if (!last)
      return this.cut(parent.range[0], parent.range[1], this.inline(key ? { [key]: value } : [value]));

    if (parent.flow) {
      const lead = this.text.slice(this.lineStart(this.start(last)), this.start(last));
      const gap = lead.trim() === '' ? this.newline + lead : ' ';
      const name = key === undefined ? '' : `${this.inline(key)}: `;
      return this.cut(this.end(last), this.end(last), `,${gap}${name}${this.inline(value)}`);
    }
    // A plain value joins the plain values at the top, and is not lost below a long list.
    const firstBlock = items.findIndex((item) => isPair(item) && item.value && this.isBlock(item.value));
    const after = (typeof value !== 'object' && items[firstBlock - 1]) || last;
    const first = isMap(parent) ? this.start(items[0]!) : parent.range[0];
    const indent = ' '.repeat(first - this.lineStart(first));
    const lines = toDocument(key === undefined ? [value] : { [key]: value });
    if (isCollection(lines.contents)) lines.contents.flow = false;
    const block = lines.toString({ lineWidth: 0, flowCollectionPadding: true }).trimEnd().split('\n');
    const at = this.lineEnd(this.end(after));
    return this.cut(at, at, block.map((line) => this.newline + indent + line).join(''));
  }

  /** Removes an item that is not the only one. A comment at the end of its line goes with it. */
  remove(parent: Collection, item: Item): string {
    const items: Item[] = parent.items;
    const index = items.indexOf(item);
    const next = items[index + 1];
    if (parent.flow) {
      if (next) return this.cut(this.start(item), this.start(next), '');
      return this.cut(this.end(items[index - 1]!), this.end(item), '');
    }
    const start = isSeq(parent) ? this.dashBefore(this.start(item)) : this.start(item);
    const end = this.lineEnd(this.end(item));
    const lineStart = this.lineStart(start);
    if (this.text.slice(lineStart, start).trim() === '') {
      if (lineStart === 0) return this.text.slice(end).replace(/^\r?\n?/, '');
      return this.text.slice(0, lineStart).replace(/\r?\n$|\r$/, '') + this.text.slice(end);
    }
    // The entry shares its line with a dash, so the next one moves up, unless a comment is in the way.
    const adjacent = next && !this.text.slice(end, this.start(next)).includes('#');
    return this.cut(start, adjacent ? end + this.text.slice(end).search(/\S/) : end, '');
  }

  private inline(value: unknown): string {
    if (this.json) return JSON.stringify(value);
    // Inside brackets, where the rules for plain text are strictest.
    const list = new Document([value], { flow: true, aliasDuplicateObjects: false });
    const text = list.toString({ lineWidth: 0, blockQuote: false, doubleQuotedAsJSON: true });
    return isMapping(value) || !/\n./.test(text) ? text.trim().slice(1, -1).trim() : JSON.stringify(value);
  }

  private isBlock(node: ParsedNode): boolean {
    return isCollection(node) ? !node.flow : isScalar(node) && String(node.type).startsWith('BLOCK');
  }

  private start(item: Item): number {
    const node = isPair(item) ? item.key : item;
    return node.anchor ? this.text.lastIndexOf(`&${node.anchor}`, node.range[0]) : node.range[0];
  }

  /** Just after the last character that counts: the parser's own ranges take in trailing comments. */
  private end(item: Item): number {
    if (isPair(item)) return item.value ? this.end(item.value) : item.key.range[1];
    if (isCollection(item) && !item.flow) return this.end(item.items.at(-1)!);
    return this.text.slice(0, item.range[1]).trimEnd().length;
  }

  private dashBefore(offset: number): number {
    const start = this.lineStart(offset);
    const dashes = /^[ -]*-(?=\s|$)/.exec(this.text.slice(start, offset));
    if (dashes) return start + dashes[0].length - 1;
    return start === 0 ? 0 : this.dashBefore(start - 1);
  }

  private lineStart(offset: number): number {
    const before = this.text.slice(0, offset);
    return Math.max(before.lastIndexOf('\n'), before.lastIndexOf('\r')) + 1;
  }

  private lineEnd(offset: number): number {
    return offset + this.text.slice(offset).search(/[\r\n]|$/);
  }

  private cut(from: number, to: number, insert: string): string {
    return this.text.slice(0, from) + insert + this.text.slice(to);
  }
}
