// When a run ends `sync.services`, no later round of sync would clear the statuses that earlier rounds wrote.
import type { GatewayPlan } from '../../engine/plan/plan.ts';
import { learntFrom } from '../../inventory/learnt/state.ts';
import type { Cluster, Inventory } from '../../inventory/schema.ts';
import { domainOf } from '../../inventory/topology/hosts.ts';
import { inventoryOf } from '../gateways/applied.ts';
import { parseState } from '../gateways/sync-record.ts';

/** A cluster whose Services the gateways served before a run, and follow no longer. */
export interface Abandoned {
  cluster: Cluster;
  manager: string;
  /** The UIDs that its API is known by. */
  pinned: string[];
  /** Like `Service shop/web`. */
  sources: string[];
}

export const managerOf = ({ gateways }: Inventory) => `ocpgw-provision@${gateways[0]!.address}`;

export function abandonedBy(plans: GatewayPlan[]): Abandoned[] {
  const [plan] = plans;
  const state = plan && parseState(plan.gateway, plan.previous.sync);
  const before = state && inventoryOf(plan.gateway, plan.previous);
  // Under --limit the peer goes on serving them.
  if (!before || plans.length < before.gateways.length) return [];
  const after = inventoryOf(plan.gateway, plan.manifest);
  return before.clusters.flatMap((cluster) => {
    const sources = learntFrom(state.clusters, cluster.name).services?.map(({ source }) => source) ?? [];
    const followed = after?.clusters.find(({ name }) => name === cluster.name)?.sync?.services;
    if (sources.length === 0 || followed) return [];
    return {
      cluster,
      manager: managerOf(before),
      pinned: state.identities?.[domainOf(cluster)] ?? [],
      sources,
    };
  });
}
