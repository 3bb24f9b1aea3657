import { type DhcpdConf, readDhcpdConf } from '../../features/dhcpd/conf.ts';
import { type PfConf, readPfConf } from '../../features/pf/conf.ts';
import { pfExpansion } from '../../features/pf/expansion.ts';
import { readRelaydConf, type RelaydConf } from '../../features/relayd/conf.ts';
import { readUnboundConf, type UnboundConf } from '../../features/unbound/conf.ts';
import type { Facts } from '../fact.ts';
import { type Interface, interfaces } from '../ifconfig.ts';
import { type AddressLine, hostnameFile, readHostnameIf } from './hostname-if.ts';
import { readSettings, type Settings } from './rc-conf.ts';
import { isOurFile, ourPart, ownersPart, sources, type Sources, type Span } from './sources.ts';

export interface OwnersInterface extends Interface {
  hostnameFile: string;
  addressLines: AddressLine[];
}

/** A gateway as it would be without our files, blocks, interfaces and aliases. */
export interface OwnerConfig {
  sources: Sources;
  interfaces: OwnersInterface[];
  pf: PfConf;
  relayd: RelaydConf;
  unbound: UnboundConf;
  dhcpd: DhcpdConf;
  rc: Settings;
  sysctl: Settings;
}

/** Reading a block list takes long, and one plan asks for the owner many times. */
const known = new WeakMap<Sources, Map<string, OwnerConfig>>();

export function readOwner(facts: Facts, without: Span[] = []): OwnerConfig {
  const owners = known.get(facts.get(sources)) ?? new Map<string, OwnerConfig>();
  const key = JSON.stringify([facts.get(interfaces), without]);
  const owner = owners.get(key) ?? read(facts, without);
  known.set(facts.get(sources), owners.set(key, owner));
  return owner;
}

function read(facts: Facts, without: Span[]): OwnerConfig {
  const everything = facts.get(sources);
  const owners = ownersPart(everything, without);
  const live = facts.get(interfaces);
  const rc = readSettings(owners, '/etc/rc.conf.local');
  return {
    sources: owners,
    interfaces: live.flatMap((each) => {
      const path = hostnameFile(each, live, (candidate) => everything.files.has(candidate));
      const text = everything.files.get(path) ?? '';
      if (isOurFile(text)) return [];
      const ours = readHostnameIf(path, ourPart(text)).map(({ address }) => address);
      return {
        ...each,
        addresses: each.addresses.filter(({ address }) => !ours.includes(address)),
        hostnameFile: path,
        addressLines: readHostnameIf(path, owners.files.get(path) ?? ''),
      };
    }),
    pf: readPfConf(owners, facts.get(pfExpansion)),
    relayd: readRelaydConf(owners),
    unbound: readUnboundConf(owners),
    dhcpd: readDhcpdConf(owners, rc),
    rc,
    sysctl: readSettings(owners, '/etc/sysctl.conf'),
  };
}

/** Whether a word of pf.conf or relayd.conf stands for this interface. */
export function standsFor(word: string, { name, groups }: Pick<Interface, 'name' | 'groups'>): boolean {
  return word === name || word === 'self' || groups.includes(word);
}
