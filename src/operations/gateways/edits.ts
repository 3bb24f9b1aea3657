// How two inventories differ, in the inventory's own terms.
import { isDeepStrictEqual } from 'node:util';
import { isMapping } from '../../inventory/finding.ts';
import type { Inventory } from '../../inventory/schema.ts';
import { withoutAccess } from './applied.ts';

export interface Difference {
  /** Such as `clusters.ocp.nodes.ocp1.drained`. */
  path: string;
  text: string;
  before: unknown;
  after: unknown;
}

/** A list of things with names, by name. */
function keyed(value: unknown): unknown {
  if (!Array.isArray(value) || !value.every((item) => isMapping(item) && 'name' in item)) return value;
  const byName = Object.fromEntries((value as { name: string }[]).map((item) => [item.name, item]));
  return Object.keys(byName).length === value.length ? byName : value;
}

const show = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));

function compare(before: unknown, after: unknown, steps: string[]): Difference[] {
  if (isDeepStrictEqual(before, after)) return [];
  const path = steps.join('.');
  const told = (text: string) => [{ path, text: `${path}: ${text}`, before, after }];
  const [from, to] = [keyed(before), keyed(after)];
  if (isMapping(from) && isMapping(to)) {
    const own = (mapping: Record<string, unknown>, key: string) =>
      Object.hasOwn(mapping, key) ? mapping[key] : undefined;
    const found = Object.keys({ ...from, ...to }).flatMap((key) =>
      compare(own(from, key), own(to, key), [...steps, key]),
    );
    return found.length > 0 ? found : told('in another order');
  }
  if (before === undefined) return told(isMapping(to) ? 'added' : `added ${show(after)}`);
  if (after === undefined) return told('removed');
  return told(`${show(before)} -> ${show(after)}`);
}

export function differences(before: Inventory, after: Inventory): Difference[] {
  const plain = (inventory: Inventory) => JSON.parse(JSON.stringify(withoutAccess(inventory))) as unknown;
  return compare(plain(before), plain(after), []);
}
