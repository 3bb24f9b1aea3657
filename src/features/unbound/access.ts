// Who may ask the resolver, and in which of the owner's views they land.
import type { Topology } from '../../inventory/topology/types.ts';
import { type AddressRange, contains, covers, isIpv6, rangeOf } from '../../lib/address.ts';
import type { InterfaceSetting, OwnersUnbound } from './owner.ts';

/** The clusters' networks, of the families in which the resolver listens. */
export function networksServed({ links, subnets, dns }: Topology): string[] {
  const networks = new Set([...links, ...subnets].map(({ network }) => network));
  return [...networks].filter((network) => dns.listen.some((address) => isIpv6(address) === isIpv6(network)));
}

/** The networks that gain the resolver. */
export function clientsOf(topology: Topology): string[] {
  return [...networksServed(topology), ...(topology.dns.allowFrom ?? [])];
}

/** Those that must be answered: the nodes, and the gateway, which checks its own answers. */
export function hostsAsking(topology: Topology): string[] {
  const { vips, dns } = topology;
  const networks = networksServed(topology);
  const nodes = dns.records
    .filter(({ ptr, address }) => ptr && !vips.some((vip) => vip.address === address))
    .map(({ address }) => address)
    .filter((address) => networks.some((network) => contains(network, address)));
  return [...new Set([...dns.listen, ...nodes])];
}

const size = ({ first, last }: AddressRange) => last - first;

/** The netblock that decides for a client: the narrowest, and of two alike the later. */
export function decidingBlock(blocks: string[], client: string): string | undefined {
  return blocks
    .filter((block) => covers(block, client))
    .sort((a, b) => Number(size(rangeOf(b)) - size(rangeOf(a))))
    .at(-1);
}

const allows = (action: string | undefined) => action?.startsWith('allow') ?? false;

/** What stands in an `interface:` line for every address of this one's family. */
export const anyAddressLike = (address: string) => (isIpv6(address) ? '::' : '0.0.0.0');

/** What holds on an address. One that we add takes the place of 0.0.0.0 or :: there, and so gets its settings. */
function settingsAt(address: string, site: OwnersUnbound): InterfaceSetting[] {
  const source = site.interfaces.includes(address) ? address : anyAddressLike(address);
  return site.interfaceSettings.filter((setting) => setting.address === source);
}

const admits = (settings: InterfaceSetting[]) =>
  settings.some(({ setting, values }) => setting === 'action' && allows(values[0]));

/** Whether the owner turns this very netblock away. Their line stands, as none may be given twice. */
export function isRefused(client: string, { access }: OwnersUnbound): boolean {
  const block = decidingBlock(Object.keys(access), client);
  return block !== undefined && covers(client, block) && ['refuse', 'deny'].includes(access[block]!);
}

/** The clients that need an `access-control` line. */
export function clientsToAllow(topology: Topology, site: OwnersUnbound): string[] {
  const everywhere = topology.dns.listen.every((address) => admits(settingsAt(address, site)));
  return clientsOf(topology).filter((client) => {
    const block = decidingBlock(Object.keys(site.access), client);
    return block ? !allows(site.access[block]) && !covers(client, block) : !everywhere;
  });
}

/** The settings of the owner's interface that clients outside the access list have had so far. */
function settingsSoFar({ dns }: Topology, site: OwnersUnbound): InterfaceSetting[] {
  return dns.listen.map((address) => settingsAt(address, site)).find(admits) ?? [];
}

/** Lines that keep the owner's `interface-` settings in force where our interfaces and netblocks outrank them. */
export function carriedSettings(topology: Topology, site: OwnersUnbound): string[] {
  const line = (keyword: string, context: string, { setting, values }: InterfaceSetting) => {
    const words = values.map((value) => (value.includes('"') ? `'${value}'` : `"${value}"`));
    return `${keyword}-${setting}: ${context} ${setting === 'action' ? values[0] : words.join(' ')}`;
  };
  const added = topology.dns.listen.filter((address) => !site.interfaces.includes(address));
  const unlisted = clientsToAllow(topology, site).filter(
    (client) => !decidingBlock(Object.keys(site.access), client),
  );
  const soFar = settingsSoFar(topology, site).filter(({ setting }) => setting !== 'action');
  return [
    ...added.flatMap((address) => settingsAt(address, site).map((each) => line('interface', address, each))),
    ...unlisted.flatMap((client) => soFar.map((each) => line('access-control', client, each))),
  ];
}

/** The views of the nodes and of whole client networks. One for a few other hosts among them is left as it is. */
export function viewsOfClients(topology: Topology, site: OwnersUnbound): string[] {
  // Most resolvers have no view, and what follows sets every client against every other.
  if (site.views.length === 0) return [];
  const owners = Object.keys(site.access);
  const ours = clientsToAllow(topology, site);
  const byInterface = topology.dns.listen
    .map((address) => settingsAt(address, site))
    .filter(admits)
    .flatMap((settings) => settings.filter(({ setting }) => setting === 'view'))
    .map(({ values }) => values[0] ?? '');
  const views = [...clientsOf(topology), ...hostsAsking(topology)].flatMap((client) => {
    // The interface counts only for a client that is in no netblock.
    if (!decidingBlock(owners, client)) return byInterface;
    const block = decidingBlock([...owners, ...ours], client)!;
    const same = Object.keys(site.accessViews).find((other) => covers(other, block) && covers(block, other));
    return same ? site.accessViews[same]! : [];
  });
  return [...new Set(views)];
}
