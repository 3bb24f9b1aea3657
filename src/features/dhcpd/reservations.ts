// Whether our reservations can stand beside the owner's configuration. "dhcpd -n" accepts every clash found here.
import type { DhcpGroup, Reservation } from '../../inventory/topology/dhcp.ts';
import { contains, isNumeric, overlap, rangeOf } from '../../lib/address.ts';
import type { Problem } from '../../lib/errors.ts';
import { isEnabled } from '../../openbsd/config/rc-conf.ts';
import { readable, type Span } from '../../openbsd/config/sources.ts';
import { type FeatureContext, placeOf } from '../context.ts';
import { checkDaemon } from '../daemon.ts';
import type { DormantLine } from '../dormant.ts';
import { when } from '../status.ts';
import { isActive, RESTART } from './checks.ts';
import { dhcpdConf, dhcpdFlags, handsOut, type Host, offersOn, subnetAt } from './conf.ts';
import { DHCPD_CONF } from './flags.ts';
import { standsAlone } from './syntax.ts';
import { interfaceFor, isOursToDeclare, ownersDhcpd, servedGroups, servedNetworks } from './variables.ts';

function gives(context: FeatureContext, { fixed }: Host, { address, hostname }: Reservation): boolean {
  return fixed.some(
    (each) =>
      each.address === address ||
      (!isNumeric(each.address) && [hostname, ...context.namesOf(address)].includes(each.address)),
  );
}

/** The owner's hosts that say what a reservation of ours says, and that can be commented out line by line. */
export function handMadeHosts(context: FeatureContext): Span[] {
  const { hosts, statements } = dhcpdConf(context.owner);
  const ours = new Map(
    servedGroups(context.topology).flatMap(({ hosts }) => hosts.map((host) => [host.mac, host])),
  );
  return hosts
    .filter((host) => {
      const node = ours.get(host.mac ?? '');
      return (
        node &&
        host.fixed.length === 1 &&
        gives(context, host, node) &&
        standsAlone(host.declaration, statements)
      );
    })
    .map(({ declaration: { path, line, last } }) => ({ path, line, last }));
}

/** Of two hosts with one MAC address dhcpd takes the first that has an address on the network, which is the owner's. */
function hostClashes(context: FeatureContext, group: DhcpGroup, node: Reservation): Problem[] {
  const conf = dhcpdConf(context.owner);
  const isOnWire = (address: string) =>
    !isNumeric(address) ||
    contains(group.network, address) ||
    (subnetAt(conf, address)?.wire ?? false) === subnetAt(conf, group.address)?.wire;
  return conf.hosts.flatMap((host) => {
    const isRival = host.mac === node.mac && host.fixed.some(({ address }) => isOnWire(address));
    if (!isRival && !gives(context, host, node)) return [];
    return {
      place: placeOf(context, host.declaration),
      cause: isRival
        ? `the host ${host.name} has the MAC address of ${node.name}, ${node.mac}, and would be used in place of our reservation`
        : `dhcpd gives ${node.address}, the address of ${node.name}, to the host ${host.name}`,
      fix: `remove that host and ${RESTART}, or correct ${node.name} in the inventory`,
    };
  });
}

/** dhcpd does not take a fixed address out of a range. */
function rangeClashes(context: FeatureContext, { hosts }: DhcpGroup): Problem[] {
  return dhcpdConf(context.owner).ranges.flatMap((range) => {
    const inside = hosts.filter(({ address }) => handsOut(range, address));
    const nodes = inside.map(({ name, address }) => `${name} (${address})`).join(', ');
    return when(inside.length, {
      place: placeOf(context, range),
      cause: `the range ${range.low} to ${range.high} holds ${nodes}, and dhcpd would give a reserved address to other hosts too`,
      fix: `leave the nodes out of the range and ${RESTART}, or give them other addresses in the inventory`,
    });
  });
}

/** The nodes must be in the subnet that dhcpd serves on the gateway's interface, and it serves only one there. */
function subnetClashes(context: FeatureContext, group: DhcpGroup): Problem[] {
  const { owner, topology } = context;
  const conf = dhcpdConf(owner);
  const home = subnetAt(conf, group.address);
  const { network } = group;
  const partial = conf.subnets.find((subnet) =>
    home
      ? subnet === home &&
        topology.dhcp.some(
          (each) =>
            each.network === network &&
            each.hosts.some(({ address }) => subnetAt(conf, address)?.wire !== home.wire),
        )
      : overlap(rangeOf(subnet.network), rangeOf(network)),
  );
  if (partial) {
    return [
      {
        place: placeOf(context, partial),
        cause: `the subnet ${partial.network} does not hold both the gateway and the nodes of ${network}, so dhcpd would not answer them`,
        fix: `declare it as ${network}, and ${RESTART}`,
      },
    ];
  }
  const addresses = owner.interfaces.find(({ name }) => name === group.interface)?.addresses ?? [];
  const declared = addresses.flatMap(({ address }) => subnetAt(conf, address) ?? []);
  const [first] = declared;
  if (!first || first.wire === home?.wire) return [];
  return [
    {
      place: placeOf(context, first),
      cause: `dhcpd serves ${first.network} on ${group.interface}, and can serve ${network} there too only within one shared-network`,
      fix: `put both subnets into one "shared-network NAME { ... }", and ${RESTART}`,
    },
  ];
}

/** What a dhcpd that we start may serve on any interface: ranges for a relay, and hosts whose address is a name. */
function unplacedOffers({ owner }: FeatureContext): DormantLine[] {
  const conf = dhcpdConf(owner);
  const attached = owner.interfaces.flatMap(({ addresses }) =>
    addresses.map(({ address }) => subnetAt(conf, address)?.wire),
  );
  return [
    ...conf.subnets
      .filter(({ wire }) => !attached.includes(wire))
      .flatMap(({ network }) => offersOn(conf, network)),
    ...conf.hosts
      .filter(({ fixed }) => fixed.some(({ address }) => !isNumeric(address)))
      .map(({ declaration, name }) => ({ ...declaration, what: `host ${name}` })),
  ];
}

/** What the owner has written for a network, and dhcpd does not serve there now, would come to life with our nodes. */
function dormantOffers(context: FeatureContext, group: DhcpGroup): Problem[] {
  const { owner, tasks, topology } = context;
  const owners = ownersDhcpd(owner);
  const { everywhere, interfaces } = dhcpdFlags(owner);
  const name = interfaceFor(group, owners);
  const listens = isActive(context) && (everywhere || interfaces.includes(name));
  const weDeclared = tasks.some(({ params }) => {
    const { path, content = '' } = params as { path?: string; content?: string };
    return path === DHCPD_CONF && content.includes(`subnet ${group.network.split('/')[0]} `);
  });
  if (listens && (weDeclared || !isOursToDeclare(group, owners))) return [];
  const offers = [
    ...offersOn(dhcpdConf(owner), group.network),
    ...(isActive(context) ? [] : unplacedOffers(context)),
  ];
  const names = [...new Set([...(isActive(context) ? interfaces : []), name])].join(' ');
  return when(offers.length, {
    place: topology.gateway.name,
    cause: `dhcpd does not serve ${group.network} now, and serving the nodes there would bring its old configuration to life`,
    detail: offers.map(({ path, line, what }) => readable(`${path}:${line}: ${what}`)).join('\n'),
    fix: [
      'to keep these closed, remove them from the configuration or comment them out',
      `to have them served, see that the subnet is declared, run "rcctl enable dhcpd", and name ${names} in its flags`,
    ].join('\n'),
  });
}

export function checkReservations(context: FeatureContext): Problem[] {
  const { topology, owner } = context;
  const groups = servedGroups(topology);
  if (groups.length === 0) return [];
  const unusable = checkDaemon(context, 'dhcpd', 'c', DHCPD_CONF);
  if (unusable.length > 0) return unusable;
  return [
    // Our flags would take it off the interfaces that it serves now.
    ...when(isActive(context) && !isEnabled(owner.rc, 'dhcpd'), {
      place: topology.gateway.name,
      cause: 'dhcpd is running although it is disabled, so it is not clear which interfaces it should serve',
      fix: 'run "rcctl enable dhcpd" to keep it as it is, or "rcctl stop dhcpd"',
    }),
    ...servedNetworks(topology).flatMap((group) => [
      ...subnetClashes(context, group),
      ...dormantOffers(context, group),
    ]),
    ...groups.flatMap((group) => [
      ...rangeClashes(context, group),
      ...group.hosts.flatMap((node) => hostClashes(context, group, node)),
    ]),
  ];
}
