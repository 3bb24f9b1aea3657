// Edits from text to text that keep comments, layout and line ends.
import { Refusal } from '../lib/errors.ts';
import { nearest } from '../lib/nearest.ts';
import { type Path, valueAt } from './finding.ts';
import { parseInventory, readInventoryBytes } from './read.ts';
import { rewrite } from './rewrite.ts';
import type { Inventory } from './schema.ts';
import { decode } from './text.ts';
import { writeAtomically } from './write.ts';

export { writeAtomically };

/** Sets a value in data, making the mappings on the way. Undefined removes a key, or an item of a list. */
export function put(data: unknown, path: Path, value: unknown): void {
  const parentPath = path.slice(0, -1);
  const step = path.at(-1)!;
  const parent = valueAt(data, parentPath);
  if (typeof parent !== 'object' || parent === null) {
    if (value !== undefined) put(data, parentPath, typeof step === 'number' ? [value] : { [step]: value });
  } else if (value !== undefined) Reflect.set(parent, step, value);
  else if (Array.isArray(parent)) parent.splice(Number(step), 1);
  else Reflect.deleteProperty(parent, step);
}

/** An index one past the end of a list appends to it. */
export function setValue(text: string, path: Path, value: unknown): string {
  return rewrite(text, (data) => put(data, path, value));
}

export function deleteValue(text: string, path: Path): string {
  return setValue(text, path, undefined);
}

function indexOf(items: { name: string }[], name: string, kind: string): number {
  const names = items.map((item) => item.name);
  if (names.includes(name)) return names.indexOf(name);
  const near = nearest(name, names);
  throw new Refusal({
    cause: `the inventory has no ${kind} "${name}"`,
    fix: near ? `did you mean "${near}"?` : `use one of ${names.join(', ')}`,
  });
}

/** Without an address, removes the bootstrap host. */
export function setBootstrap(text: string, cluster: string, address?: string, address6?: string): string {
  const path = ['clusters', indexOf(parseInventory(text, 'the inventory').clusters, cluster, 'cluster')];
  return setValue(setValue(text, [...path, 'bootstrap'], address), [...path, 'bootstrap6'], address6);
}

export function setDrained(text: string, cluster: string, node: string, drained: boolean): string {
  const { clusters } = parseInventory(text, 'the inventory');
  const clusterIndex = indexOf(clusters, cluster, 'cluster');
  const { nodes } = clusters[clusterIndex]!;
  const nodeIndex = indexOf(nodes, node, 'node');
  if (nodes[nodeIndex]!.drained === drained) return text;
  return setValue(text, ['clusters', clusterIndex, 'nodes', nodeIndex, 'drained'], drained || undefined);
}

/** An edit that has been checked, and is not yet written. */
export interface Edit {
  before: Inventory;
  after: Inventory;
  /** Each refuses to overwrite what somebody else wrote meanwhile. */
  save(): void;
  undo(): void;
}

/** Throws a Refusal if the inventory is bad, before or after the change. */
export function editInventory(path: string, change: (text: string) => string): Edit {
  const original = readInventoryBytes(path);
  const text = decode(original);
  const before = parseInventory(text, path);
  const changed = change(text);
  const edited = changed === text ? original : Buffer.from(changed);

  const swap = (from: Buffer, to: Buffer): void => {
    const current = readInventoryBytes(path);
    if (current.equals(to)) return;
    if (current.equals(from)) return writeAtomically(path, to);
    throw new Refusal({
      place: path,
      cause: 'the file was changed by someone else meanwhile, so it is left as it is',
      fix: 'look at it, then run "ocpgw-provision plan"',
    });
  };
  return {
    before,
    after: parseInventory(changed, path),
    save: () => swap(original, edited),
    undo: () => swap(edited, original),
  };
}
