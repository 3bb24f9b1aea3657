// How two inventories differ, field by field.
import { isMapping } from '../../inventory/finding.ts';
import type { Inventory } from '../../inventory/schema.ts';
import { type Difference, differences } from '../gateways/edits.ts';

/** One field, one item of a list, or one whole thing such as a node. A side that lacks it is undefined. */
export interface FieldChange {
  path: string;
  before?: string | undefined;
  after?: string | undefined;
}

const PRESENT = 'present';

/** A variable may go into a file that others may not read, so its value is never shown. */
export const isVariable = (path: string) => /(^|\.)vars(\.|$)/.test(path);

export function shownDifferences(before: Inventory, after: Inventory): string[] {
  return differences(before, after).map(({ path, text }) => (isVariable(path) ? `${path}: changed` : text));
}

const asText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));

/** A whole thing goes by its address, so that a replacement under the same name is another thing. */
function valueOf(value: unknown): string | undefined {
  if (value === undefined) return undefined;
  return isMapping(value) ? asText(value.address ?? value.vip ?? PRESENT) : asText(value);
}

function itemChanges({ path, before, after }: Difference): FieldChange[] {
  const [from = [], to = []] = [before, after].map((list) =>
    Array.isArray(list) ? (list as unknown[]) : [],
  );
  // The order of a list matters only here.
  if (path === 'gateways') {
    const [was, is] = [from, to].map((list) => (list[0] as { name: string }).name);
    return [{ path: 'the preferred master', before: was, after: is }];
  }
  const [old, next] = [new Set(from.map(asText)), new Set(to.map(asText))];
  return [
    ...[...old]
      .filter((item) => !next.has(item))
      .map((item) => ({ path: `${path}[${item}]`, before: PRESENT })),
    ...[...next]
      .filter((item) => !old.has(item))
      .map((item) => ({ path: `${path}[${item}]`, after: PRESENT })),
  ];
}

/** Each item of a list counts by itself, so that an old copy with an item of its own still shows as lacking another. */
export function fieldChanges(before: Inventory, after: Inventory): FieldChange[] {
  return differences(before, after).flatMap((difference) => {
    const { path, before, after } = difference;
    if (Array.isArray(before) || Array.isArray(after)) return itemChanges(difference);
    return { path, before: valueOf(before), after: valueOf(after) };
  });
}
