// What the owner's dhcpd hands out must not collide with the cluster's addresses and names.
import ipaddr from 'ipaddr.js';
import type { Problem } from '../../lib/errors.ts';
import type { Fact } from '../../openbsd/fact.ts';
import { running } from '../../openbsd/processes.ts';
import type { Vip } from '../../inventory/topology/types.ts';
import type { DhcpdConf } from './conf.ts';
import { holds } from '../../lib/ports.ts';
import type { Owner } from '../../openbsd/config/owner.ts';
import { isEnabled } from '../../openbsd/config/rc-conf.ts';
import { within } from '../unbound/conf.ts';
import { placeOf, type Subject } from '../context.ts';

const RESTART = 'run "rcctl restart dhcpd"';

/** A dhcpd that is disabled may still have been started by hand. */
export function dhcpdFacts({ dhcpd, rc }: Owner): Fact<unknown>[] {
  const isConfigured = dhcpd.ranges.length + dhcpd.fixed.length + dhcpd.searchDomains.length > 0;
  return isConfigured && !isEnabled(rc, 'dhcpd') ? [running('dhcpd')] : [];
}

export function checkDhcpd(subject: Subject): Problem[] {
  if (!isActive(subject)) return [];
  const { topology, owner } = subject;
  return topology.vips
    .filter(({ address }) => serves(owner, address))
    .flatMap((vip) => [...checkRanges(subject, vip), ...checkFixed(subject, vip)]);
}

function checkRanges(subject: Subject, { purpose, address }: Vip): Problem[] {
  return subject.owner.dhcpd.ranges
    .filter((range) => covers(range, address))
    .map((range) => ({
      place: placeOf(subject, range),
      cause: `the ${purpose} VIP ${address} is in the range ${range.low} to ${range.high}, which dhcpd hands out`,
      fix: `choose an address outside it in the inventory, or leave ${address} out of the range and ${RESTART}`,
    }));
}

function checkFixed(subject: Subject, { purpose, address }: Vip): Problem[] {
  const { dhcpd, unbound } = subject.owner;
  const names = unbound.data.filter(({ value }) => value === address).map(({ name }) => name);
  return dhcpd.fixed
    .filter((fixed) => [address, ...names].includes(fixed.address.toLowerCase()))
    .map((fixed) => ({
      place: placeOf(subject, fixed),
      cause: `the ${purpose} VIP ${address} is the address that dhcpd gives to the host ${fixed.host}`,
      fix: `choose another address in the inventory, or remove that host and ${RESTART}`,
    }));
}

export function dhcpdWarnings(subject: Subject): string[] {
  return isActive(subject) ? [...nodeWarnings(subject), ...searchWarnings(subject)] : [];
}

/** A fixed-address is no protection: dhcpd does not take it out of a range. */
function nodeWarnings(subject: Subject): string[] {
  const { topology, owner } = subject;
  const nodes = new Set([
    ...topology.pools.flatMap(({ members }) => members.map(({ address }) => address)),
    ...topology.dns.records.filter(({ ptr }) => ptr).map(({ address }) => address),
  ]);
  for (const { address } of topology.vips) nodes.delete(address);
  return owner.dhcpd.ranges.flatMap((range) => {
    const inside = [...nodes].filter((address) => covers(range, address) && serves(owner, address));
    if (inside.length === 0) return [];
    return (
      `${placeOf(subject, range)}: dhcpd may give a node's address to another host, as the range ` +
      `${range.low} to ${range.high} holds ${inside.join(', ')}; leave the nodes out of the range`
    );
  });
}

/** A pod tries each search domain before the name as it is, and a wildcard answers every such try. */
function searchWarnings(subject: Subject): string[] {
  const wildcards = subject.topology.dns.zones.filter(({ type }) => type === 'redirect');
  return subject.owner.dhcpd.searchDomains.flatMap((domain) => {
    const wildcard = wildcards.find(({ name }) => within(domain.name, name));
    if (!wildcard) return [];
    return (
      `${placeOf(subject, domain)}: dhcpd hands out the search domain ${domain.name}, with which ` +
      `*.${wildcard.name} answers for outside names such as quay.io; hand out a domain outside ${wildcard.name}`
    );
  });
}

function isActive({ owner, facts }: Subject): boolean {
  const process = running('dhcpd');
  return isEnabled(owner.rc, 'dhcpd') || (facts.has(process) && facts.get(process));
}

/** False only if dhcpd is told to keep to interfaces that are all on other networks. */
function serves({ dhcpd, interfaces }: Owner, address: string): boolean {
  const isElsewhere = (name: string) =>
    interfaces
      .find((each) => each.name === name)
      ?.addresses.every((own) => !holds(`${own.address}/${own.prefix}`, address));
  return dhcpd.interfaces.length === 0 || !dhcpd.interfaces.every(isElsewhere);
}

/** dhcpd takes the two ends in either order. */
function covers({ low, high }: DhcpdConf['ranges'][number], address: string): boolean {
  const [from, to, wanted] = [numberOf(low), numberOf(high), numberOf(address)];
  return Math.min(from, to) <= wanted && wanted <= Math.max(from, to);
}

/** NaN for anything but an IPv4 address, so that no comparison holds. */
function numberOf(address: string): number {
  if (!ipaddr.IPv4.isValidFourPartDecimal(address)) return NaN;
  return ipaddr.IPv4.parse(address).octets.reduce((sum, octet) => sum * 256 + octet);
}
