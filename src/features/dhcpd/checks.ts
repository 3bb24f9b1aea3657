// What the owner's dhcpd hands out must not collide with the cluster's addresses and names.
import type { Vip } from '../../inventory/topology/types.ts';
import { contains } from '../../lib/address.ts';
import { inZone } from '../../lib/domain.ts';
import type { Problem } from '../../lib/errors.ts';
import type { OwnerConfig } from '../../openbsd/config/owner.ts';
import { isEnabled } from '../../openbsd/config/rc-conf.ts';
import type { Fact } from '../../openbsd/fact.ts';
import { running } from '../../openbsd/processes.ts';
import { type FeatureContext, placeOf } from '../context.ts';
import { dhcpdConf, dhcpdFlags, handsOut } from './conf.ts';

export const RESTART = 'run "rcctl restart dhcpd"';

/** A dhcpd that is disabled may still have been started by hand. */
export function dhcpdFacts(owner: OwnerConfig): Fact<unknown>[] {
  const dhcpd = dhcpdConf(owner);
  const isConfigured = dhcpd.ranges.length + dhcpd.hosts.length + dhcpd.searchDomains.length > 0;
  return isConfigured && !isEnabled(owner.rc, 'dhcpd') ? [running('dhcpd')] : [];
}

export function checkDhcpd(context: FeatureContext): Problem[] {
  if (!isActive(context)) return [];
  const { topology, owner } = context;
  return topology.vips
    .filter(({ address }) => serves(owner, address))
    .flatMap((vip) => [...checkRanges(context, vip), ...checkFixed(context, vip)]);
}

function checkRanges(context: FeatureContext, { purpose, address }: Vip): Problem[] {
  return dhcpdConf(context.owner)
    .ranges.filter((range) => handsOut(range, address))
    .map((range) => ({
      place: placeOf(context, range),
      cause: `the ${purpose} VIP ${address} is in the range ${range.low} to ${range.high}, which dhcpd hands out`,
      fix: `choose an address outside it in the inventory, or leave ${address} out of the range and ${RESTART}`,
    }));
}

function checkFixed(context: FeatureContext, { purpose, address }: Vip): Problem[] {
  const names = context.namesOf(address);
  return dhcpdConf(context.owner)
    .hosts.flatMap(({ name, fixed }) => fixed.map((each) => ({ ...each, host: name })))
    .filter((fixed) => [address, ...names].includes(fixed.address))
    .map((fixed) => ({
      place: placeOf(context, fixed),
      cause: `the ${purpose} VIP ${address} is the address that dhcpd gives to the host ${fixed.host}`,
      fix: `choose another address in the inventory, or remove that host and ${RESTART}`,
    }));
}

export function dhcpdWarnings(context: FeatureContext): string[] {
  return isActive(context) ? [...nodeWarnings(context), ...searchWarnings(context)] : [];
}

/** A fixed-address is no protection: dhcpd does not take it out of a range. */
function nodeWarnings(context: FeatureContext): string[] {
  const { topology, owner } = context;
  const nodes = new Set([
    ...topology.pools.flatMap(({ members }) => members.map(({ address }) => address)),
    ...topology.dns.records.filter(({ ptr }) => ptr).map(({ address }) => address),
  ]);
  // A VIP or a reservation inside a range is refused instead.
  for (const { address } of [...topology.vips, ...topology.dhcp.flatMap(({ hosts }) => hosts)])
    nodes.delete(address);
  return dhcpdConf(owner).ranges.flatMap((range) => {
    const inside = [...nodes].filter((address) => handsOut(range, address) && serves(owner, address));
    if (inside.length === 0) return [];
    return (
      `${placeOf(context, range)}: dhcpd may give a node's address to another host, as the range ` +
      `${range.low} to ${range.high} holds ${inside.join(', ')}; leave the nodes out of the range`
    );
  });
}

/** A pod tries each search domain before the name as it is, and a wildcard answers every such try. */
function searchWarnings(context: FeatureContext): string[] {
  const wildcards = context.topology.dns.zones.filter(({ type }) => type === 'redirect');
  return dhcpdConf(context.owner).searchDomains.flatMap((domain) => {
    const wildcard = wildcards.find(({ name }) => inZone(domain.name, name));
    if (!wildcard) return [];
    return (
      `${placeOf(context, domain)}: dhcpd hands out the search domain ${domain.name}, with which ` +
      `*.${wildcard.name} answers for outside names such as quay.io; hand out a domain outside ${wildcard.name}`
    );
  });
}

export function isActive({ owner, facts }: FeatureContext): boolean {
  const process = running('dhcpd');
  return isEnabled(owner.rc, 'dhcpd') || (facts.has(process) && facts.get(process));
}

/** False only if dhcpd is told to keep to interfaces that are all on other networks. */
function serves(owner: OwnerConfig, address: string): boolean {
  const dhcpd = dhcpdFlags(owner);
  const isElsewhere = (name: string) =>
    owner.interfaces
      .find((each) => each.name === name)
      ?.addresses.every((own) => !contains(`${own.address}/${own.prefix}`, address));
  return dhcpd.interfaces.length === 0 || !dhcpd.interfaces.every(isElsewhere);
}
