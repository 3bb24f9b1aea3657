import { type Fact, Facts } from '../fact.ts';
import { type Interface, interfaces } from '../ifconfig.ts';
import { type AddressLine, hostnameFile, readHostnameIf } from './hostname-if.ts';
import { readSettings, type Settings } from './rc-conf.ts';
import {
  isOurFile,
  joinSources,
  ourPart,
  ownersPart,
  type Sources,
  type Span,
  systemFiles,
} from './sources.ts';

export interface OwnersInterface extends Interface {
  hostnameFile: string;
  addressLines: AddressLine[];
}

/** A gateway as it would be without our files, blocks, interfaces and aliases. */
export interface OwnerConfig {
  sources: Sources;
  interfaces: OwnersInterface[];
  /** For what a daemon itself says of its files. */
  facts: Facts;
  rc: Settings;
  sysctl: Settings;
}

/** `files` are those of the features. `without` are lines to leave out, as if they were commented. */
export function readOwner(facts: Facts, files: Fact<Sources>[], without: Span[] = []): OwnerConfig {
  const everything = joinSources([systemFiles, ...files].map((fact) => facts.get(fact)));
  const owners = ownersPart(everything, without);
  const live = facts.get(interfaces);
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
    facts,
    rc: readSettings(owners, '/etc/rc.conf.local'),
    sysctl: readSettings(owners, '/etc/sysctl.conf'),
  };
}

/** Whether a word of pf.conf or relayd.conf stands for this interface. */
export function standsFor(word: string, { name, groups }: Pick<Interface, 'name' | 'groups'>): boolean {
  return word === name || word === 'self' || groups.includes(word);
}

/** A gateway whose owner has configured nothing. */
export const emptyOwner: OwnerConfig = {
  sources: joinSources([]),
  interfaces: [],
  facts: new Facts(),
  rc: new Map(),
  sysctl: new Map(),
};
