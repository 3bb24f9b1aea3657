import { isIpv6, span, type Span } from '../inventory/address.ts';
import type { Inventory } from '../inventory/schema.ts';
import type { Site } from '../site/types.ts';
import type { Topology } from '../topology/types.ts';
import { otherNetworks, tidy } from './networks.ts';

/** Where unbound listens until the first `interface:` line. */
const DEFAULT_INTERFACES = ['127.0.0.1', '::1'];

export function unboundVariables(inventory: Inventory, topology: Topology, site: Site) {
  const { listen, zones, records } = topology.dns;
  const { interfaces, access } = site.unbound;
  const pointers = new Set(site.unbound.pointers);
  const owners = Object.entries(access).map(([block, action]) => ({ ...span(block), action }));
  return {
    enabled: listen.length > 0,
    interfaces: [
      ...(interfaces.length > 0 ? [] : DEFAULT_INTERFACES),
      // 0.0.0.0 does not stand for these: its UDP answers leave from whichever address is nearest the client.
      ...listen.filter((address) => !interfaces.includes(address)),
    ],
    ownAddresses: listen.filter((address) => !topology.vips.some((vip) => vip.address === address)),
    allow: dnsClients(topology, site).filter((client) => needsEntry(span(client), owners)),
    ttl: inventory.dns.ttl,
    zones,
    records: records.map(({ name, address }) => ({ name, address, type: isIpv6(address) ? 'AAAA' : 'A' })),
    pointers: records.filter(({ ptr, address }) => ptr && !pointers.has(address)),
  };
}

/** Who may ask. A list includes the gateway itself, which checks its own answers. */
export function dnsClients(topology: Topology, site: Site): string[] {
  const { allowFrom, listen } = topology.dns;
  if (allowFrom) return tidy([...allowFrom, ...listen]);
  const refused = Object.entries(site.unbound.access)
    .filter(([block, action]) => !block.endsWith('/0') && !action.startsWith('allow'))
    .map(([block]) => span(block));
  const others = otherNetworks(topology, site).filter(
    ({ network }) => !refused.some((block) => covers(block, span(network))),
  );
  return tidy([...topology.links, ...others].map(({ network }) => network)).filter((one) => !isIpv6(one));
}

/** The narrowest netblock decides, and none may be given twice. */
function needsEntry(client: Span, owners: (Span & { action: string })[]): boolean {
  const [narrowest] = owners
    .filter((block) => covers(block, client))
    .sort((a, b) => Number(a.last - a.first - (b.last - b.first)));
  return !narrowest || !(narrowest.action.startsWith('allow') || covers(client, narrowest));
}

function covers(outer: Span, inner: Span): boolean {
  return outer.first <= inner.first && inner.last <= outer.last;
}
