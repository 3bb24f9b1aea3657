// Spellings that depend on more than one field, settled before the schema sees the data.
import { isMapping, listAt, valueAt } from './finding.ts';

/** A place for anchors, and an editor's pointer to the schema. */
export const IGNORED_KEYS = /^(x-|\.|\$schema$)/;

/** Left empty, these would mean "everyone", which may be the opposite of what was meant. */
const NEVER_EMPTY = new Set(['allowFrom', 'nodes', 'roles']);

/** Under `vars` an empty key stays: it declares a variable or a field, and leaves it unset. */
function withoutEmptyKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutEmptyKeys);
  if (!isMapping(value)) return value;
  const entries = Object.entries(value).filter(([key, item]) =>
    item === null ? NEVER_EMPTY.has(key) : item !== undefined,
  );
  return Object.fromEntries(
    entries.map(([key, item]) => [key, key === 'vars' ? item : withoutEmptyKeys(item)]),
  );
}

function plain(name: unknown): string {
  return typeof name === 'string' ? name.trim().toLowerCase().replace(/\.$/, '') : '';
}

function shortenNames(cluster: unknown, choosers: unknown[]): void {
  const suffix = `.${plain(valueAt(cluster, ['name']))}.${plain(valueAt(cluster, ['baseDomain']))}`;
  const shorten = (name: unknown) =>
    plain(name).endsWith(suffix) ? plain(name).slice(0, -suffix.length) : name;
  for (const node of listAt(cluster, ['nodes']).filter(isMapping)) node.name &&= shorten(node.name);
  for (const chooser of choosers.filter(isMapping)) {
    chooser.nodes &&= Array.isArray(chooser.nodes) ? chooser.nodes.map(shorten) : shorten(chooser.nodes);
  }
}

/** A copy of the data, with every value at the path where it was. */
export function tidy(original: unknown): unknown {
  const data = withoutEmptyKeys(original);
  if (!isMapping(data)) return data;
  for (const key of Object.keys(data)) if (IGNORED_KEYS.test(key)) delete data[key];

  const clusters = listAt(data, ['clusters']).filter(isMapping);
  const byName = new Map(clusters.map((cluster) => [plain(cluster.name), cluster]));
  for (const cluster of clusters) {
    shortenNames(cluster, [cluster.ingress, ...listAt(cluster, ['shards'])]);
    for (const holder of [cluster, ...listAt(cluster, ['subnets']).filter(isMapping)]) {
      for (const key of ['gatewayAddresses', 'gatewayAddresses6']) {
        if (!isMapping(holder[key])) continue;
        const entries = Object.entries(holder[key]);
        holder[key] = Object.fromEntries(entries.map(([name, address]) => [plain(name), address]));
      }
    }
  }
  for (const service of listAt(data, ['services']).filter(isMapping)) {
    if (clusters.length === 1 && (service.nodes || service.roles)) service.cluster ??= clusters[0]!.name;
    const { name, baseDomain } = byName.get(plain(service.cluster)) ?? {};
    shortenNames({ name, baseDomain }, [service]);
  }
  return data;
}
