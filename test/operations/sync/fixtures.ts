import { checkInventory } from '../../../src/inventory/check.ts';
import { readInventory } from '../../../src/inventory/read.ts';
import { readObject } from '../../../src/operations/sync/objects.ts';

const compact = readInventory(new URL('../../../inventory/compact.yaml', import.meta.url).pathname);

export const RANGE = '192.0.2.200-192.0.2.203';
export const PARTS = {
  nodes: {},
  services: { range: RANGE },
  dns: { domains: ['example.org', 'example.com'] },
};

export function inventoryWith(cluster = {}, top = {}) {
  return checkInventory({
    ...compact,
    ...top,
    clusters: [{ ...compact.clusters[0], sync: PARTS, ...cluster }],
  });
}

export const listedNodes = compact.clusters[0].nodes;

/** As sync reads an object of test/cluster/objects.js. */
export const read = (raw) => readObject(raw.kind, raw).object;

export function skips() {
  const all = [];
  return Object.assign((source, why) => void all.push(`${source}: ${why}`), { all });
}
