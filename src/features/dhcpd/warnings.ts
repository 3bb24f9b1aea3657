// What the nodes will not get from DHCP, or will get from the owner's settings.
import type { DhcpGroup } from '../../inventory/topology/dhcp.ts';
import { type FeatureContext, placeOf } from '../context.ts';
import { listOf } from '../effects.ts';
import { dhcpdConf, subnetAt } from './conf.ts';
import { startsWith, type Statement } from './syntax.ts';
import { servedNetworks } from './variables.ts';

/** Options that a client puts before ours, and that dhcpd has no way to take back for some hosts. */
const OVERRIDING = {
  'classless-static-routes': 'they then ignore the router that we name',
  'bootfile-name': 'their firmware may then boot that file',
};

function inheritedOptions(context: FeatureContext, group: DhcpGroup): string[] {
  const conf = dhcpdConf(context.owner);
  const home = subnetAt(conf, group.address);
  const reaches = ({ words }: Statement) =>
    home !== undefined && [home, ...home.within].some((block) => block.words === words);
  return Object.entries(OVERRIDING).flatMap(([option, result]) =>
    conf.statements
      .filter((each) => startsWith(each, 'option', option) && each.within.every(reaches))
      .map(
        (each) =>
          `${placeOf(context, each)}: the nodes get this ${option} too, and ${result}; move it to a group of your own hosts`,
      ),
  );
}

function unreservedWarnings({ cluster, unreserved }: DhcpGroup): string[] {
  const reasons = [
    [false, 'for want of a MAC address in the inventory'],
    [
      true,
      'as it serves only IPv4 networks on which the gateway has an interface, and a pair a shared address',
    ],
  ] as const;
  return reasons.flatMap(([withMac, reason]) => {
    const names = unreserved.filter(({ hasMac }) => hasMac === withMac).map(({ name }) => name);
    return names.length > 0
      ? `cluster ${cluster}: DHCP has no reservation for ${listOf(names)}, ${reason}`
      : [];
  });
}

export function reservationWarnings(context: FeatureContext): string[] {
  const { topology } = context;
  return [
    ...topology.dhcp.flatMap(unreservedWarnings),
    ...servedNetworks(topology).flatMap((group) => inheritedOptions(context, group)),
  ];
}
