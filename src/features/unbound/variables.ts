import type { Inventory } from '../../inventory/schema.ts';
import type { Topology } from '../../inventory/topology/types.ts';
import { distinctSources, isIpv6 } from '../../lib/address.ts';
import type { Opening } from '../feature.ts';
import { anyAddressLike, carriedSettings, clientsOf, clientsToAllow, isRefused } from './access.ts';
import { withAliases } from './aliases.ts';
import type { OwnersUnbound } from './owner.ts';
import { pointersFor, viewsToServe, zonesFor } from './zones.ts';

/** Where unbound listens until the first `interface:` line. */
const DEFAULT_INTERFACES = ['127.0.0.1', '::1'];

export function unboundVariables(inventory: Inventory, listed: Topology, unbound: OwnersUnbound) {
  const topology = withAliases(listed, unbound);
  const { dns, vips } = topology;
  const { interfaces, delegations } = unbound;
  const enabled = dns.listen.length > 0;
  return {
    enabled,
    interfaces: [
      ...(interfaces.length > 0 ? [] : DEFAULT_INTERFACES),
      // 0.0.0.0 does not stand for these: its UDP answers leave from whichever address is nearest the client.
      ...dns.listen.filter((address) => !interfaces.includes(address)),
    ],
    ownAddresses: dns.listen.filter((address) => !vips.some((vip) => vip.address === address)),
    allow: distinctSources(clientsToAllow(topology, unbound)),
    carried: carriedSettings(topology, unbound),
    ttl: inventory.dns.ttl,
    domains: dns.zones.filter(({ type }) => type !== 'redirect').map(({ name }) => name),
    zones: zonesFor(dns, unbound, delegations),
    records: dns.records.map(({ name, address }) => ({
      name,
      address,
      type: isIpv6(address) ? 'AAAA' : 'A',
    })),
    // The run's check compares a record's last word. dig spells a text in its own way, so there it takes the type.
    others: dns.others.map((record) => ({
      ...record,
      witness: record.type === 'TXT' ? record.type : record.data.split(' ').at(-1),
    })),
    pointers: pointersFor(dns, unbound),
    // A view of the gateway's own may have other PTR records than the server.
    checkedPointers: pointersFor(dns, {
      ...unbound,
      pointers: [unbound, ...unbound.views].flatMap(({ pointers }) => pointers),
    }),
    // A view without a place for our include is refused by the preflight.
    views: (enabled ? viewsToServe(topology, unbound) : [])
      .filter(({ hook }) => hook)
      .map((view) => ({
        name: view.name,
        ...view.hook,
        zones: zonesFor(dns, view, delegations),
        pointers: pointersFor(dns, view),
      })),
  };
}

/** Those who gain the resolver: the clusters' networks and `dns.allowFrom`, but for what the owner refuses by name. */
export function dnsOpenings(topology: Topology, unbound: OwnersUnbound): Opening[] {
  const { listen, allowFrom } = topology.dns;
  if (listen.length === 0) return [];
  return [
    {
      name: 'dns',
      purpose: 'DNS, for the clients and for the gateway itself',
      protocols: ['tcp', 'udp'],
      port: 53,
      addresses: listen,
      clients: distinctSources(clientsOf(topology).filter((client) => !isRefused(client, unbound))),
      ownersAddresses: listen.filter((address) =>
        [address, anyAddressLike(address)].some((one) => unbound.interfaces.includes(one)),
      ),
      listsClients: allowFrom !== undefined,
      recursesAs: '_unbound',
    },
  ];
}
