// What a host's NMState configuration, under `networkConfig`, says of its addresses.
import * as values from '../values.ts';
import { all, count, type Reader } from './reader.ts';

const isGlobal = (address: Reader) => !/^fe80:/i.test(address.text() ?? 'fe80:');

const linksOf = (host: Reader) =>
  host.at('networkConfig', 'interfaces').items.filter((link) => !link.at('state').is('down', 'absent'));

const familiesOf = (link: Reader) =>
  [link.at('ipv4'), link.at('ipv6')].filter((family) => !family.at('enabled').is('false', 'no', 'off'));

const entriesOf = (link: Reader) =>
  familiesOf(link)
    .flatMap((family) => family.at('address').items)
    .filter((entry) => isGlobal(entry.at('ip')));

const addressesOf = (link: Reader) =>
  entriesOf(link).flatMap((entry) => entry.at('ip').read(values.address) ?? []);

/** A VLAN has the MAC address of its parent, and a bond or a bridge that of its first port. */
function macOf(name: string | undefined, host: Reader, seen: string[] = []): string | undefined {
  if (name === undefined || seen.includes(name)) return undefined;
  const named = (entry: Reader) => entry.at('name').text() === name;
  const link = linksOf(host).find(named);
  const own = host.at('interfaces').items.find(named)?.at('macAddress') ?? link?.at('mac-address');
  const parents = [
    ['vlan', 'base-iface'],
    ['link-aggregation', 'port', 0],
    ['link-aggregation', 'slaves', 0],
    ['bridge', 'port', 0, 'name'],
  ];
  const parent = parents.map((path) => link?.at(...path).text()).find(Boolean);
  return own?.readIfValid(values.mac) ?? macOf(parent, host, [...seen, name]);
}

export function staticNetwork(host: Reader) {
  const links = linksOf(host);
  const macOfLink = (link: Reader) => macOf(link.at('name').text(), host);
  const networkOf = (entry: Reader) =>
    entry.at('prefix-length').read((length) => values.network(`${entry.at('ip').text()}/${count(length)}`));
  const nextHops = host
    .at('networkConfig', 'routes', 'config')
    .items.filter((route) => route.at('destination').is('0.0.0.0/0', '::/0'))
    .map((route) => route.at('next-hop-address'));
  const leased = links.filter((link) =>
    familiesOf(link).some((family) => family.at('dhcp').is('true', 'yes', 'on')),
  );
  return {
    addresses: links.flatMap(addressesOf),
    networks: links.flatMap(entriesOf).flatMap((entry) => networkOf(entry) ?? []),
    routers: all(nextHops.filter(isGlobal), values.address),
    macByAddress: Object.fromEntries(
      links.flatMap((link) => addressesOf(link).map((address) => [address, macOfLink(link)])),
    ),
    /** Of the one interface that asks for an address, if there is just one. */
    dhcpMac: leased.length === 1 ? macOfLink(leased[0]!) : undefined,
  };
}
