// Which of the networks in the files is the cluster's own, and which are its further subnets.
import { contains, isIpv6 } from '../../lib/address.ts';
import type { Clues } from './documents.ts';

type ListKey = 'machineNetworks' | 'networks' | 'apiVips' | 'ingressVips' | 'routers' | 'bootstrap';

export function listed(clues: Clues[], key: ListKey, family: 4 | 6): string[] {
  const distinct = new Set(clues.flatMap((clue) => clue[key] ?? []));
  return [...distinct].filter((text) => isIpv6(text) === (family === 6));
}

/** The family of the cluster's plain keys: IPv6 only if it has no IPv4. */
export function firstFamily(clues: Clues[], given: string | undefined): 4 | 6 {
  if (given) return isIpv6(given) ? 6 : 4;
  const keys = ['machineNetworks', 'networks'] as const;
  const key = keys.find((one) => clues.some((clue) => clue[one]?.length));
  return key && listed(clues, key, 4).length === 0 ? 6 : 4;
}

/**
 * The networks of a family, the likeliest to hold a node's own address first. At their head is the one that the cluster
 * is reached on: that of the first of the `landmarks` to lie in any.
 */
export function rankedNetworks(clues: Clues[], family: 4 | 6, landmarks: string[]): string[] {
  const routers = listed(clues, 'routers', family);
  const statics = listed(clues, 'networks', family);
  const routed = statics.filter((network) => routers.some((router) => contains(network, router)));
  const networks = [...listed(clues, 'machineNetworks', family), ...routed, ...statics];
  const reached = landmarks.flatMap((address) => networks.filter((network) => contains(network, address)));
  return [...new Set([...reached.slice(0, 1), ...networks])];
}

/** Those of the networks after the first that some host needs. */
export function subnetsFor(addresses: string[], networks: string[]): string[] {
  const homes = new Set(addresses.map((address) => networks.find((network) => contains(network, address))));
  return networks.slice(1).filter((network) => homes.has(network));
}
