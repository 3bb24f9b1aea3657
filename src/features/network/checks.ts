import type { Topology, Vip } from '../../inventory/topology/types.ts';
import type { Problem } from '../../lib/errors.ts';
import type { OwnersInterface } from '../../openbsd/config/owner.ts';
import type { Span } from '../../openbsd/config/sources.ts';
import type { Facts } from '../../openbsd/fact.ts';
import { type Interface, interfaces } from '../../openbsd/ifconfig.ts';
import { answering, unasked } from '../../openbsd/neighbours.ts';
import { type FeatureContext, isPair, isServed, locate, warningAt } from '../context.ts';

/** The VIPs that this gateway does not hold yet. Another host might. */
export function absentVips(topology: Topology, facts: Facts): string[] {
  const held = facts.get(interfaces).flatMap(({ addresses }) => addresses.map(({ address }) => address));
  return topology.vips.map(({ address }) => address).filter((address) => !held.includes(address));
}

export function checkInterfaces({ topology, facts, carp }: FeatureContext): Problem[] {
  const { gateway, vips } = topology;
  const live = facts.get(interfaces);
  const wanted = new Set([gateway.interface, ...vips.map((vip) => vip.interface), carp?.syncInterface]);
  const candidates = live.filter((each) => each.lladdr && !each.carp).map(({ name }) => name);
  const problems: Problem[] = [...wanted]
    .filter((name) => name !== undefined && !live.some((each) => each.name === name))
    .map((name) => ({
      place: gateway.name,
      cause: `there is no interface ${name}`,
      fix: `name one of ${candidates.join(', ')} in the inventory, or create it with /etc/hostname.${name}`,
    }));

  const addresses = live
    .find(({ name }) => name === gateway.interface)
    ?.addresses.map((each) => each.address);
  if (addresses && !addresses.includes(gateway.address)) {
    const holder = live.find((each) => each.addresses.some(({ address }) => address === gateway.address));
    problems.push({
      place: gateway.name,
      cause: `${gateway.address} is not on ${gateway.interface}, which has ${addresses.join(', ') || 'no address'}`,
      fix: holder
        ? `it is on ${holder.name}: correct "interface" or "address" in the inventory`
        : `set "address" in the inventory to the gateway's own address on ${gateway.interface}`,
    });
  }
  return problems.length > 0 ? problems : checkOwnAddresses(topology, live);
}

/** A daemon that is told to listen on an address that the gateway lacks does not start. */
function checkOwnAddresses({ gateway, dns, vips }: Topology, live: Interface[]): Problem[] {
  const known = [...vips, ...live.flatMap(({ addresses }) => addresses)].map(({ address }) => address);
  return dns.listen
    .filter((address) => !known.includes(address))
    .map((address) => ({
      place: gateway.name,
      cause: `the inventory calls ${address} the gateway's own address, and no interface has it`,
      fix: 'correct "address6" or "gatewayAddresses" in the inventory, or give the gateway that address',
    }));
}

export function checkVips(context: FeatureContext): Problem[] {
  const { topology, facts, owner, peerLladdrs } = context;
  const probe = answering(absentVips(topology, facts));
  const answers = facts.has(probe) ? facts.get(probe) : {};
  return topology.vips.flatMap((vip) => {
    const lladdr = answers[vip.address];
    if (lladdr !== undefined && !peerLladdrs.includes(lladdr)) {
      return {
        place: topology.gateway.name,
        cause: `another host on ${vip.interface}, ${lladdr}, answers for ${describe(vip)}`,
        fix: 'take the address off that host, or choose a free one in the inventory',
      };
    }
    return owner.interfaces.flatMap((holder) => checkHolder(context, vip, holder) ?? []);
  });
}

function checkHolder(context: FeatureContext, vip: Vip, holder: OwnersInterface): Problem | undefined {
  const { name, addresses, hostnameFile } = holder;
  const line = holder.addressLines.find(({ address }) => address === vip.address);
  const isLive = addresses.some(({ address }) => address === vip.address);
  if (!line && (!isLive || context.ours.includes(vip.address))) return undefined;

  const where = line ? locate(context, line) : { place: context.topology.gateway.name };
  if (holder.carp) {
    return {
      ...where,
      cause: `${describe(vip)} is already on your own ${name}`,
      fix: `choose another address, or remove ${hostnameFile} and run "ifconfig ${name} destroy" on each gateway`,
    };
  }
  if (vip.purpose === 'router') {
    return {
      ...where,
      cause: `${describe(vip)} is this gateway's own address on ${name}, and cannot move between the two`,
      fix: [
        'give the gateway another address first, from its console, as the change cuts sessions:',
        `1. in ${hostnameFile}, replace ${vip.address} by a free address of ${vip.network}`,
        `2. replace it too wherever pf.conf or a daemon means this gateway alone`,
        `3. run "sh /etc/netstart ${name}", and see with "ifconfig ${name}" that ${vip.address} is gone`,
        '4. set "host" and "address" in the inventory to the new address, and apply',
        `Hosts that route through ${vip.address} have no route from step 3 until the apply ends.`,
      ].join('\n'),
    };
  }
  if (!isAliasOf(context, vip, holder)) {
    return {
      ...where,
      cause: `${describe(vip)} is this gateway's own address on ${name}`,
      fix: `choose a free address of ${vip.network} in the inventory`,
    };
  }
  if (context.adopt && !isPair(context)) return undefined;
  return {
    ...where,
    cause: `${describe(vip)} is already an alias of ${name}, added by hand`,
    fix:
      `run "ifconfig ${name} ${vip.family} ${vip.address} -alias"` +
      (isPair(context) ? ', as a pair keeps it on a carp interface' : ', or take it over with --adopt'),
  };
}

/** Whether the owner has the VIP as a mere alias of the right interface, which we could take over. */
function isAliasOf({ topology }: FeatureContext, vip: Vip, holder: OwnersInterface): boolean {
  const first = holder.addresses.find(
    ({ family, address }) => family === vip.family && !/^fe80:/.test(address),
  );
  return (
    holder.name === vip.interface &&
    vip.address !== topology.gateway.address &&
    vip.address !== first?.address &&
    holder.addressLines.every(({ address, alias }) => alias || address !== vip.address)
  );
}

export function addressWarnings(context: FeatureContext): string[] {
  const { topology, facts, owner } = context;
  const { name } = topology.gateway;
  const probe = unasked(absentVips(topology, facts));
  const warnings = (facts.has(probe) ? facts.get(probe) : []).map(
    (address) => `${name}: no probe for ${address} got past pf, so another host may be using it unnoticed`,
  );
  for (const each of owner.interfaces) {
    if (!topology.vips.some((vip) => vip.interface === each.name)) continue;
    if (!each.up || each.status === 'no carrier')
      warnings.push(`${name}: ${each.name} is down or has no link`);
    const path = each.hostnameFile;
    const lines = owner.sources.files.get(path)?.split('\n') ?? [];
    if (lines.every((line) => line.trim() === '')) {
      warnings.push(
        `${name}: ${path} does not configure ${each.name}, which may not be ready after a reboot`,
      );
    } else if (/^\s*[^#\s]/.test(lines.at(-1) ?? '')) {
      const last = { path, line: lines.length, last: lines.length };
      warnings.push(warningAt(context, last, 'netstart ignores this line at boot, as no newline ends it'));
    }
  }
  return warnings;
}

const describe = ({ purpose, address }: Vip) => `the ${purpose} VIP ${address}`;

export function handMadeAliases(context: FeatureContext): Span[] {
  const vips = context.topology.vips.filter(({ address }) => isServed(context, address));
  return context.owner.interfaces.flatMap((holder) =>
    holder.addressLines.filter(({ address }) =>
      vips.some((vip) => vip.address === address && isAliasOf(context, vip, holder)),
    ),
  );
}
