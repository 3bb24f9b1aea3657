import type { Learnt } from '../../../inventory/learnt/state.ts';
import type { Cluster } from '../../../inventory/schema.ts';
import { present } from '../../../inventory/topology/hosts.ts';
import { isIpv6 } from '../../../lib/address.ts';
import type { Reading, Skip } from '../reading.ts';
import { assignAddresses, type Probe } from './addresses.ts';
import { incumbentsFirst } from './checked.ts';
import { learnHosts, notHeldElsewhere } from './hosts.ts';
import { learnNames } from './names.ts';
import { learnNeighbours, learnNodes } from './nodes.ts';
import { wishesOf } from './services.ts';

export interface Surroundings {
  manager: string;
  /** Addresses that the inventory or a gateway has a use for. */
  taken: Set<string>;
  /** What the gateways serve for each of the other clusters. */
  others: [string, Learnt][];
  probe: Probe;
  skip: Skip;
}

/** What a cluster asks for, each value checked by itself. The merge then judges them together. */
export async function learn(reading: Reading, cluster: Cluster, before: Learnt, around: Surroundings) {
  const { manager, taken, others, probe, skip } = around;
  const { members, speakers, chosenServices = [] } = reading;
  const { services: policy, dns, front } = cluster.sync ?? {};
  const learnt: Learnt = {};
  if (members) learnt.nodes = incumbentsFirst(learnNodes(members, cluster, skip), before.nodes);
  if (speakers) learnt.neighbours = learnNeighbours(speakers, cluster, skip);
  if (policy) {
    learnt.services = [];
    // A dual-stack Service is an entry for each family.
    for (const range of present(policy.range, policy.range6)) {
      const wishes = wishesOf(chosenServices, { ...policy, manager }, skip, range);
      const held = (before.services ?? []).filter(({ address }) => isIpv6(address) === isIpv6(range));
      learnt.services.push(...(await assignAddresses(wishes, { range, before: held, taken }, probe, skip)));
    }
  }
  if (front) {
    const hosts = learnHosts(reading, cluster, before.hosts ?? [], skip);
    learnt.hosts = notHeldElsewhere(hosts, others, ['hosts', 'names'], skip);
  }
  if (dns) {
    const names = learnNames(reading, cluster, learnt.services ?? [], before.names ?? [], skip);
    learnt.names = notHeldElsewhere(names, others, ['hosts'], skip);
  }
  return learnt;
}
