// One node from each host, however many files and flags speak of it.
import { contains, isIpv6 } from '../../lib/address.ts';
import type { ImportedHost } from './documents.ts';

export function shortName({ name }: ImportedHost): string | undefined {
  return name?.split('.')[0];
}

/** Hosts of different lists are the same if they share a name, an address or a MAC. The earlier list wins. */
export function mergeHosts(lists: ImportedHost[][]): ImportedHost[] {
  const merged: ImportedHost[] = [];
  const byKey = new Map<string, ImportedHost>();
  const keysOf = (host: ImportedHost) => [shortName(host) ?? [], host.addresses, host.macs].flat();
  for (const list of lists) {
    const paired = new Set<ImportedHost>();
    for (const host of list) {
      const same = keysOf(host)
        .map((key) => byKey.get(key))
        .find((other) => other && !paired.has(other));
      const target = same ?? { ...host, addresses: [], macs: [] };
      if (!same) merged.push(target);
      paired.add(target);
      target.name ??= host.name;
      // A flag or one file may give the short name, and another the whole.
      if (target.name === shortName(host)) target.name = host.name;
      target.role ??= host.role;
      target.excluded ||= host.excluded ?? false;
      target.addresses.push(...host.addresses);
      target.macs.push(...host.macs);
      target.mac ??= host.mac;
      target.macByAddress = { ...host.macByAddress, ...target.macByAddress };
      for (const key of keysOf(target)) byKey.set(key, target);
    }
  }
  return merged;
}

/**
 * Hosts on DHCP have no address in the files. Each address of a flag that names no host goes to the next of those
 * that may have its role. Returns the hosts of the flags that were paired so.
 */
export function pairInOrder(flagged: ImportedHost[], filed: ImportedHost[]): ImportedHost[] {
  const named = new Set(flagged.flatMap((host) => shortName(host) ?? []));
  const known = new Set(filed.flatMap(({ addresses }) => addresses));
  const waiting = filed.filter((host) => host.addresses.length === 0 && !named.has(shortName(host) ?? ''));
  return flagged.filter((host) => {
    const next = waiting.findIndex(({ role }) => (role ?? host.role) === host.role);
    if (host.name || known.has(host.addresses[0]!) || next < 0) return false;
    waiting.splice(next, 1)[0]!.addresses.push(...host.addresses);
    return true;
  });
}

/** The installer picks the roles that a file leaves open, so fill them in only where it has no choice. */
export function settleRoles(
  hosts: ImportedHost[],
  controlPlaneSize: number | undefined,
  rendezvous: string | undefined,
) {
  for (const host of hosts)
    if (rendezvous && host.addresses.includes(rendezvous)) host.role ??= 'control-plane';
  const open = hosts.filter(({ role }) => !role);
  const size = controlPlaneSize ?? Math.min(hosts.length, 3);
  const vacancies = size - hosts.filter(({ role }) => role === 'control-plane').length;
  for (const host of open) {
    if (vacancies <= 0) host.role = 'worker';
    else if (open.length <= vacancies) host.role = 'control-plane';
  }
}

/** A host may have more networks, such as one for storage. The first of `networks` that it is on decides. */
export function addressOn(addresses: string[], networks: string[], family: 4 | 6): string | undefined {
  const candidates = addresses.filter((address) => isIpv6(address) === (family === 6));
  return (
    networks.flatMap((network) => candidates.filter((address) => contains(network, address)))[0] ??
    candidates[0]
  );
}
