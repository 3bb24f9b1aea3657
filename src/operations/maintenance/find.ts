// Which cluster and which node a command means.
import type { Cluster, Inventory } from '../../inventory/schema.ts';
import { type ClusterHost, domainOf, hostsOf } from '../../inventory/topology/hosts.ts';
import { Refusal } from '../../lib/errors.ts';
import { nearest } from '../../lib/nearest.ts';

const spelt = (word: string) => word.trim().toLowerCase().replace(/\.$/, '');

function noSuch(kind: string, word: string, names: string[], more = ''): Refusal {
  const near = nearest(word, names);
  return new Refusal({
    cause: `the inventory has no ${kind} "${word}"`,
    fix: (near ? `did you mean "${near}"?` : `use one of ${[...new Set(names)].join(', ')}`) + more,
  });
}

/** All of them, or the one that --cluster names. */
export function clustersNamed({ clusters }: Inventory, word: string | undefined): Cluster[] {
  if (word === undefined) return clusters;
  const found = clusters.filter((cluster) => [cluster.name, domainOf(cluster)].includes(spelt(word)));
  if (found.length > 0) return found;
  throw noSuch(
    'cluster',
    word,
    clusters.map(({ name }) => name),
  );
}

export function onlyOne(clusters: Cluster[], why: string): Cluster {
  if (clusters.length === 1) return clusters[0]!;
  const names = clusters.map(({ name }) => name);
  throw new Refusal({
    cause: `${names.join(' and ')} ${why}`,
    fix: `add --cluster ${names.join(' or --cluster ')}`,
  });
}

/** By its name, its whole name or its address. */
export function findHost(clusters: Cluster[], word: string): { cluster: Cluster; host: ClusterHost } {
  const hostIn = (cluster: Cluster) =>
    hostsOf(cluster).find(({ name, hostname, address, address6 }) =>
      [name, hostname, `${name}.${domainOf(cluster)}`, address, address6].includes(spelt(word)),
    );
  const homes = clusters.filter(hostIn);
  if (homes.length === 0) {
    const learnt = clusters.some(({ sync }) => sync?.nodes)
      ? '\nif only sync knows the node, list it in the inventory too'
      : '';
    throw noSuch(
      'node',
      word,
      clusters.flatMap(hostsOf).map(({ name }) => name),
      learnt,
    );
  }
  const cluster = onlyOne(homes, `each have a node "${word}"`);
  return { cluster, host: hostIn(cluster)! };
}
