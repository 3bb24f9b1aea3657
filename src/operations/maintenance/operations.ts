// Each kind of maintenance: an edit of the inventory, and what must hold on a gateway before it is made.
import { isIP } from 'node:net';
import { lastHealthyIn } from '../../features/relayd/health.ts';
import type { PoolHealth } from '../../features/status.ts';
import { setBootstrap, setDrained } from '../../inventory/edit.ts';
import type { Cluster } from '../../inventory/schema.ts';
import { addressesOf, type ClusterHost } from '../../inventory/topology/hosts.ts';
import { contains } from '../../lib/address.ts';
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

function checkAddress(address: string, family: 4 | 6, network: string | undefined, fix: string): void {
  if (isIP(address) !== family || address.includes('%'))
    throw new Refusal({ cause: `"${address}" is not an IPv${family} address`, fix });
  if (network && !contains(network, address))
    throw new Refusal({ cause: `${address} is outside the cluster's network, ${network}`, fix });
}

/** The cluster is the one on whose network the address lies. */
export function addBootstrap(clusters: Cluster[], address: string, address6?: string): Operation {
  const fix = "give the bootstrap host's IPv4 address; an IPv6 one goes after --address6";
  checkAddress(address, 4, undefined, fix);
  const homes = clusters.filter(({ network }) => contains(network, address));
  const cluster = onlyOne(homes.length > 0 ? homes : clusters.slice(0, 1), `share the network of ${address}`);
  checkAddress(address, 4, cluster.network, 'give an address in it');
  if (address6 !== undefined) checkAddress(address6, 6, cluster.network6, fix);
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
