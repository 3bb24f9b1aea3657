// What a dhcpd.conf hands out, and to whom.
import { readFileSync } from 'node:fs';
import { isIPv4 } from 'node:net';
import { contains, covers, networkOf, toNumber } from '../../lib/address.ts';
import { asset } from '../../lib/assets.ts';
import { once } from '../../lib/once.ts';
import type { OwnerConfig } from '../../openbsd/config/owner.ts';
import { configFiles, type Span } from '../../openbsd/config/sources.ts';
import { type DhcpdFlags, readFlags } from './flags.ts';
import { readStatements, startsWith, type Statement } from './syntax.ts';

export interface Subnet extends Statement {
  network: string;
  /** The shared-network that it stands in, or else its own declaration. dhcpd serves one of these on an interface. */
  wire: Statement;
}

export interface Host {
  name: string;
  declaration: Statement;
  mac: string | undefined;
  /** Each may be a host name. */
  fixed: (Span & { address: string })[];
}

export interface DhcpdConf {
  statements: Statement[];
  subnets: Subnet[];
  ranges: (Statement & { low: string; high: string })[];
  hosts: Host[];
  /** From the options domain-name and domain-search, in lower case and without the final dot. */
  searchDomains: (Span & { name: string })[];
}

export function readDhcpdConf(path: string, text: string): DhcpdConf {
  const statements = readStatements(path, text);
  const all = (...keywords: string[]) => statements.filter((each) => startsWith(each, ...keywords));
  const hosts = new Map<Statement | undefined, Host>(
    all('host').map((declaration) => [
      declaration,
      { name: declaration.words[1] ?? '', declaration, mac: undefined, fixed: [] },
    ]),
  );
  for (const statement of statements) {
    const { words, line, last, within } = statement;
    const host = hosts.get(within[0]);
    if (host && startsWith(statement, 'hardware', 'ethernet')) host.mac = padded(words.slice(2).join(''));
    if (host && startsWith(statement, 'fixed-address'))
      host.fixed = words.slice(1).map((word) => ({ path, line, last, address: decimal(word).toLowerCase() }));
  }
  return {
    statements,
    subnets: all('subnet').flatMap(subnetOf),
    ranges: all('range').map((statement) => {
      const ends = statement.words.slice(1).filter((word) => !/^dynamic-bootp$/i.test(word));
      const [low = '', high = low] = ends.map(decimal);
      return { ...statement, low, high };
    }),
    hosts: [...hosts.values()],
    // Clients take a domain-name with spaces in it for a list.
    searchDomains: [...all('option', 'domain-name'), ...all('option', 'domain-search')].flatMap(
      ({ words, line, last }) =>
        (
          words
            .slice(2)
            .join(' ')
            .match(/[^\s,]+/g) ?? []
        ).map((name) => ({
          ...{ path, line, last },
          name: name.toLowerCase().replace(/\.$/, ''),
        })),
    ),
  };
}

function subnetOf(statement: Statement): Subnet[] {
  const [, address = '', , mask = ''] = statement.words.map(decimal);
  if (!isIPv4(address) || !isIPv4(mask)) return [];
  const prefix = toNumber(mask).toString(2).replaceAll('0', '').length;
  const wire = statement.within.find((block) => startsWith(block, 'shared-network')) ?? statement;
  return [{ ...statement, network: networkOf(address, prefix), wire }];
}

/** dhcpd reads 192.0.2.070 as 192.0.2.70, and not as octal. */
function decimal(word: string): string {
  return /^[\d.]+$/.test(word) ? word.split('.').map(Number).join('.') : word;
}

const padded = (mac: string) => mac.toLowerCase().replace(/\b[\da-f]\b/g, '0$&');

/** The one that dhcpd takes an address to be in: the narrowest, and of equals the last. */
export function subnetAt({ subnets }: DhcpdConf, address: string): Subnet | undefined {
  return subnets
    .filter(({ network }) => contains(network, address))
    .reduce<Subnet | undefined>(
      (best, next) => (!best || covers(best.network, next.network) ? next : best),
      undefined,
    );
}

/** dhcpd takes the two ends in either order. */
export function handsOut({ low, high }: DhcpdConf['ranges'][number], address: string): boolean {
  if (!isIPv4(low) || !isIPv4(high)) return false;
  return contains(`${low}-${high}`, address) || contains(`${high}-${low}`, address);
}

/** The ranges and fixed addresses that dhcpd gives out where it has an address in this network. */
export function offersOn(conf: DhcpdConf, network: string): (Span & { what: string })[] {
  const own = conf.subnets.filter(
    (subnet) => covers(subnet.network, network) || covers(network, subnet.network),
  );
  const shared = conf.subnets.filter(({ wire }) => own.some((subnet) => subnet.wire === wire));
  const networks = [network, ...shared.map((subnet) => subnet.network)];
  const isHere = (address: string) => isIPv4(address) && networks.some((each) => contains(each, address));
  return [
    ...conf.ranges
      .filter(({ low }) => isHere(low))
      .map((range) => ({ ...range, what: range.words.join(' ') })),
    ...conf.hosts
      .filter(({ fixed }) => fixed.some(({ address }) => isHere(address)))
      .map(({ declaration, name }) => ({ ...declaration, what: `host ${name}` })),
  ];
}

export const dhcpdFiles = configFiles(readFileSync(asset('src/features/dhcpd/read-config.pl'), 'utf8'));

export const dhcpdFlags = ({ rc }: OwnerConfig): DhcpdFlags => readFlags(rc.get('dhcpd_flags')?.value ?? '');

export const dhcpdConf = once((owner: OwnerConfig) => {
  const { path } = dhcpdFlags(owner);
  return readDhcpdConf(path, owner.sources.files.get(path) ?? '');
});
