// Each kind of maintenance: an edit of the inventory, and what must hold on a gateway before it is made.
import { isIP } from 'node:net';
import { lastHealthyIn } from '../../features/relayd/health.ts';
import type { PoolHealth } from '../../features/status.ts';
import { setBootstrap, setDrained } from '../../inventory/edit.ts';
import type { Cluster } from '../../inventory/schema.ts';
import { addressesOf, type ClusterHost } from '../../inventory/topology/hosts.ts';
import { networksOf } from '../../inventory/topology/hosts.ts';
import { contains, isIpv6 } from '../../lib/address.ts';
import { type Problem, Refusal } from '../../lib/errors.ts';
import { readyControlPlane } from '../status/phase.ts';
import { onlyOne } from './find.ts';

export interface Operation {
  /** As `snapshots` lists it. */
  command: string;
  edit(text: string): string;
  /** The values that it may change, as `differences` names them. */
  paths: string[];
  /** What speaks against it on a gateway whose pools are these. `--force` goes ahead. */
  objection?(pools: PoolHealth[]): Problem | undefined;
}

const bootstrapPaths = ({ name }: Cluster) => [`clusters.${name}.bootstrap`, `clusters.${name}.bootstrap6`];

function checkFamily(address: string, families: number[], fix: string): void {
  if (families.includes(isIP(address)) && !address.includes('%')) return;
  throw new Refusal({ cause: `"${address}" is not an IPv${families.join(' or IPv')} address`, fix });
}

const isHome = (cluster: Cluster, address: string) =>
  networksOf(cluster).some((network) => contains(network, address));

function checkHome(cluster: Cluster, address: string, fix: string): void {
  const networks = networksOf(cluster).filter((network) => isIpv6(network) === isIpv6(address));
  if (networks.length > 0 && !isHome(cluster, address))
    throw new Refusal({
      cause: `${address} is outside the cluster's network, ${networks.join(' and ')}`,
      fix,
    });
}

/** The cluster is the one on whose networks the address lies. */
export function addBootstrap(clusters: Cluster[], address: string, address6?: string): Operation {
  const fix = "give the bootstrap host's address; in a dual-stack cluster the IPv6 one goes after --address6";
  checkFamily(address, [...new Set(clusters.map(({ network }) => (isIpv6(network) ? 6 : 4)))], fix);
  const candidates = clusters.filter(({ network }) => isIpv6(network) === isIpv6(address));
  const homes = candidates.filter((one) => isHome(one, address));
  const cluster = onlyOne(
    homes.length > 0 ? homes : candidates.slice(0, 1),
    `share the network of ${address}`,
  );
  checkHome(cluster, address, 'give an address in it');
  if (address6 !== undefined) {
    checkFamily(address6, [6], fix);
    checkHome(cluster, address6, fix);
  }
  const kept = cluster.bootstrap === address ? cluster.bootstrap6 : undefined;
  return {
    command: 'bootstrap add',
    edit: (text) => setBootstrap(text, cluster.name, address, address6 ?? kept),
    paths: bootstrapPaths(cluster),
  };
}

export function removeBootstrap(clusters: Cluster[]): Operation {
  const installing = clusters.filter(({ bootstrap }) => bootstrap);
  // The file may have lost it already, in a run whose outcome was not known.
  const meant = installing.length > 0 ? [onlyOne(installing, 'each have a bootstrap host')] : clusters;
  const unready = (pools: PoolHealth[]) => (cluster: Cluster) =>
    pools.some(
      (pool) => pool.cluster === cluster.name && pool.members.some(({ name }) => name === 'bootstrap'),
    ) && readyControlPlane(cluster, pools).length === 0;
  return {
    command: 'bootstrap remove',
    edit: (text) => meant.reduce((edited, { name }) => setBootstrap(edited, name), text),
    paths: meant.flatMap(bootstrapPaths),
    objection(pools) {
      const cluster = meant.find(unready(pools));
      return (
        cluster && {
          cause: `no control-plane node of ${cluster.name} is healthy on both 6443 and 22623, so the bootstrap host is still needed`,
          fix: 'wait for "openshift-install wait-for bootstrap-complete"; to abandon the installation, add --force',
        }
      );
    },
  };
}

export function setDrain(cluster: Cluster, node: ClusterHost, drained: boolean): Operation {
  if (node.name === 'bootstrap')
    throw new Refusal({
      cause: 'the bootstrap host is not drained, but removed',
      fix: 'run "ocpgw-provision bootstrap remove"',
    });
  return {
    command: drained ? 'drain' : 'undrain',
    edit: (text) => setDrained(text, cluster.name, node.name, drained),
    paths: [`clusters.${cluster.name}.nodes.${node.name}.drained`],
    objection(pools) {
      // A service's own list of backends is not the cluster's to drain, even where it has the node's address.
      const own = pools.filter((pool) => drained && pool.cluster === cluster.name);
      const last = lastHealthyIn(own, addressesOf([node])).map(({ name }) => name);
      if (last.length === 0) return undefined;
      return {
        cause: `${node.name} is the last healthy member of ${last.join(', ')}`,
        fix: 'bring another member up first; or, to have new connections refused, add --force',
      };
    },
  };
}
