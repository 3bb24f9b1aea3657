// Our rules close the WAN to the clusters' networks, so a subnet must be reached from the inside.
import type { Topology } from '../../../inventory/topology/types.ts';
import { fromNumber, rangeOf } from '../../../lib/address.ts';
import type { Problem } from '../../../lib/errors.ts';
import type { Fact } from '../../../openbsd/fact.ts';
import { sh } from '../../../openbsd/shell.ts';
import type { FeatureContext } from '../../context.ts';
import { isWan } from './traffic.ts';

/** The interface by which the gateway reaches a network; undefined if it has no route there. */
function wayTo(network: string): Fact<string | undefined> {
  const { first, last } = rangeOf(network);
  return {
    command: sh`route -n get ${fromNumber((first + last) / 2n)}`,
    parse: ({ stdout }) => /^\s*interface: (\S+)/m.exec(stdout.toString())?.[1],
  };
}

export const subnetRoutes = ({ subnets }: Topology) => subnets.map(({ network }) => wayTo(network));

export function checkSubnets(context: FeatureContext): Problem[] {
  const { topology, facts, owner } = context;
  return topology.subnets.flatMap(({ cluster, network }) => {
    // What sync has learnt is judged before the routes are read, and changes none of them.
    if (!facts.has(wayTo(network))) return [];
    const name = facts.get(wayTo(network));
    const device = owner.interfaces.find((each) => each.name === name)?.carp?.device ?? name;
    if (device && !isWan(context, device)) return [];
    const way = device ? `is reached through ${device}, the WAN, where nothing answers it` : 'has no route';
    return {
      place: topology.gateway.name,
      cause: `${network}, a subnet of cluster ${cluster}, ${way}`,
      fix:
        `give the gateway an interface in that network, or run "route add ${network} ROUTER"\n` +
        `and keep that in /etc/hostname.IF as "!route add ${network} ROUTER"`,
    };
  });
}
