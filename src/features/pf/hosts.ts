// The addresses that a host in a pf rule stands for.
import { type AddressRange, isIpv6, networkOf, rangeOf } from '../../lib/address.ts';
import { type OwnerConfig, standsFor } from '../../openbsd/config/owner.ts';
import type { Interface } from '../../openbsd/ifconfig.ts';
import { pfConf } from './conf.ts';
import type { PrintedAddress } from './printed.ts';

/** `igc1`, `lan:network`, `self:0` or `igc1/24`. */
export function parseName(word: string) {
  const [text = '', mask] = word.split('/');
  const [name = '', ...modifiers] = text.split(':');
  return {
    name,
    mask,
    network: modifiers.includes('network'),
    noAliases: modifiers.includes('0'),
    /** These two are not addresses of the interface itself. */
    remote: modifiers.includes('broadcast') || modifiers.includes('peer'),
  };
}

/** What the name of an interface or a group, or `self`, expands to. */
export function addressesOf(interfaces: Interface[], word: string): string[] {
  const { name, mask, network, noAliases, remote } = parseName(word);
  if (remote) return [];
  return interfaces
    .filter((each) => standsFor(name, each))
    .flatMap(({ addresses }) =>
      addresses
        .filter(({ address }) => !(network && isLinkLocal(address)))
        .filter((each, _, all) => !noAliases || each === all.find(({ family }) => family === each.family)),
    )
    .map(({ address, prefix }) => {
      if (network) return networkOf(address, prefix);
      return mask && (isIpv6(address) || Number(mask) <= 32) ? networkOf(address, Number(mask)) : address;
    });
}

export const isLinkLocal = (address: string) => address.startsWith('fe80:');

/** The addresses of a literal host; undefined for a table, an interface or a keyword. */
export function printedRange(name: string): AddressRange | undefined {
  return /^[\da-f]*[.:][\da-f.:]*(\/\d+| - .*)?$/.test(name) ? rangeOf(name.replace(' - ', '-')) : undefined;
}

export function holdsAddress(owner: OwnerConfig, { not, name }: PrintedAddress, address: string): boolean {
  if (name === 'any') return !not;
  const value = rangeOf(address).first;
  // As in a table, the narrowest entry that holds the address decides.
  const [entry] = entriesOf(owner, name)
    .filter(({ first, last }) => first <= value && value <= last)
    .sort((a, b) => Number(a.last - a.first - (b.last - b.first)));
  return (entry?.not === false) !== not;
}

// A table can be a block list of any length, so each is parsed once.
const parsed = new WeakMap<string[], (AddressRange & { not: boolean })[]>();

function entriesOf(owner: OwnerConfig, name: string) {
  const [, dynamic, mask = ''] = /^\((.*)\)(.*)/.exec(name) ?? [];
  const texts = dynamic
    ? addressesOf(owner.interfaces, dynamic + mask)
    : (pfConf(owner).entries.get(name) ?? [name]);
  const entries =
    parsed.get(texts) ??
    texts.flatMap((text) => {
      const host = text.replace(/^!/, '');
      // pfctl prints the network of all addresses, of either family, as "any".
      const ranges = (host.startsWith('any') ? ['0.0.0.0/0', '::/0'] : [host]).flatMap(
        (each) => printedRange(each) ?? [],
      );
      return ranges.map((range) => ({ ...range, not: host !== text }));
    });
  parsed.set(texts, entries);
  return entries;
}
