import type { Inventory } from '../inventory/schema.ts';
import { domainOf } from '../inventory/topology/hosts.ts';
import type { Topology } from '../inventory/topology/types.ts';
import { interfaceVariables } from './network/variables.ts';
import { pfVariables } from './pf/variables/index.ts';
import { relaydVariables } from './relayd/variables.ts';
import type { Site } from './types.ts';
import { unboundVariables } from './unbound/variables.ts';

/** Plain data for the roles, fitted around what the owner has. docs/roles.md lists it. */
export function buildVariables(
  inventory: Inventory,
  topology: Topology,
  site: Site,
): Record<string, unknown> {
  const pair = inventory.gateways.length > 1;
  return {
    gateway: topology.gateway,
    clusters: inventory.clusters.map((cluster) => ({ ...cluster, domain: domainOf(cluster) })),
    pair,
    vips: topology.vips,
    relies: site.relies,
    adopted: site.adopted.map((file) => ({ ...file, [file.reader]: true })),
    ...interfaceVariables(topology, site, pair),
    pf: pfVariables(inventory, topology, site),
    relayd: relaydVariables(inventory, topology, site),
    unbound: unboundVariables(inventory, topology, site),
    bgpd: { enabled: topology.bgp.length > 0, localAs: topology.bgp[0]?.localAs, groups: topology.bgp },
  };
}
