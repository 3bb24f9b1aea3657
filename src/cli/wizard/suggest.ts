// Defaults worked out from what the gateways have.
import { network as networkOf } from '../../inventory/values.ts';
import { contains, fromNumber, rangeOf, toNumber } from '../../lib/address.ts';
import type { Interface } from '../../openbsd/ifconfig.ts';

export interface Link {
  interface: string;
  address: string;
  network: string;
  description: string | undefined;
  wan: boolean;
}

/** The gateway's own address on each of its IPv4 networks. */
export function linksOf(interfaces: Interface[]): Link[] {
  return interfaces
    .filter(({ name, up }) => up && !/^(lo|carp|enc|pflog|pfsync)\d/.test(name))
    .flatMap(({ name, addresses, description, groups }) => {
      const links = addresses
        .filter(({ family, prefix }) => family === 'inet' && prefix < 32)
        .map(({ address, prefix }) => ({
          interface: name,
          address,
          network: networkOf(`${address}/${prefix}`),
          description,
          wan: groups.includes('egress'),
        }));
      return links.filter((link) => links.find(({ network }) => network === link.network) === link);
    });
}

/**
 * Prefer the interface of an address that is known to be on the cluster's network, and then the one that we
 * logged in through.
 */
export function likelyLan(links: Link[], onCluster: string | undefined, host: string | undefined) {
  const inner = links.filter(({ wan }) => !wan);
  return (
    links.find(({ network }) => onCluster && contains(network, onCluster)) ??
    inner.find(({ address }) => address === host) ??
    inner[0] ??
    links[0]
  );
}

/** Interfaces that all gateways have on one network, other than the LAN and the WAN. */
export function syncCandidates([first = [], ...others]: Link[][], lan: string | undefined): Link[] {
  const same = (a: Link, b: Link) => a.interface === b.interface && a.network === b.network;
  const size = ({ network }: Link) => rangeOf(network).last - rangeOf(network).first;
  return first
    .filter((link) => !link.wan && link.interface !== lan)
    .filter((link) => others.every((links) => links.some((other) => same(link, other))))
    .sort((a, b) => Number(size(a) - size(b)));
}

/** Addresses for VIPs, next to the nodes: first just below them, then upwards, then downwards. */
export function nearbyAddresses(network: string, near: string, taken: Set<unknown>, count: number): string[] {
  const { first, last } = rangeOf(network);
  const found: string[] = [];
  const consider = (value: bigint) => {
    if (first < value && value < last && !taken.has(fromNumber(value))) found.push(fromNumber(value));
  };
  const middle = contains(network, near) ? toNumber(near) : first + 1n;
  consider(middle - 1n);
  for (let value = middle; value < last && found.length < count; value++) consider(value);
  for (let value = middle - 2n; value > first && found.length < count; value--) consider(value);
  return found;
}

/** Reserves the address's last number if it is free, as that makes the pair easy to remember. */
export function takeVhid(address: string, taken: Set<number | undefined>): number {
  const wish = Number(toNumber(address) % 256n) || 1;
  const all = Array.from({ length: 255 }, (_, offset) => ((wish - 1 + offset) % 255) + 1);
  const vhid = all.find((candidate) => !taken.has(candidate)) ?? wish;
  taken.add(vhid);
  return vhid;
}
