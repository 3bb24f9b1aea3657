import ipaddr from 'ipaddr.js';
import type { Fact } from './fact.ts';
import { stdoutOf } from './unreadable.ts';

export interface Address {
  /** Without the scope of a link-local address. */
  address: string;
  prefix: number;
  family: 'inet' | 'inet6';
}

export interface Carp {
  state: 'MASTER' | 'BACKUP' | 'INIT';
  device: string;
  vhid: number;
  advbase: number;
  advskew: number;
  /** Load-balancing carp has several; the fields above then describe the first. */
  vhids: number[];
  /** Set when advertisements are unicast. */
  peer?: string | undefined;
}

export interface Interface {
  name: string;
  up: boolean;
  lladdr?: string | undefined;
  description?: string | undefined;
  groups: string[];
  status?: string | undefined;
  /** In the kernel's order: the first of a family is not an alias. */
  addresses: Address[];
  carp?: Carp | undefined;
  syncDevice?: string | undefined;
  syncPeer?: string | undefined;
  parent?: string | undefined;
}

/** Only -A lists IPv4 aliases. */
export const interfaces: Fact<Interface[]> = {
  command: 'ifconfig -A',
  parse: (output) =>
    stdoutOf('the interfaces', 'ifconfig -A', output)
      .split(/^(?=\S)/m)
      .filter((text) => /^\S+: flags=/.test(text))
      .map(parseInterface),
};

export const carpDemotion: Fact<number> = {
  command: 'ifconfig -g carp',
  parse: (output) =>
    Number(
      /demote count (\d+)/.exec(stdoutOf('the carp demotion count', 'ifconfig -g carp', output))?.[1] ?? 0,
    ),
};

function parseInterface(text: string): Interface {
  const field = (pattern: RegExp) => pattern.exec(text)?.[1];
  return {
    name: text.slice(0, text.indexOf(':')),
    up: /^\S+ flags=\w+<UP\b/.test(text),
    lladdr: field(/^\tlladdr (\S+)/m),
    description: field(/^\tdescription: (.*)/m),
    groups: field(/^\tgroups: (.*)/m)?.split(' ') ?? [],
    status: field(/^\tstatus: (.*)/m),
    addresses: parseAddresses(text),
    carp: parseCarp(text),
    syncDevice: field(/^\tpfsync: syncdev: (\S+)/m),
    syncPeer: field(/^\tpfsync: .*syncpeer: (\S+)/m),
    parent: field(/^\tencap:.* parent (?!none\b)(\S+)/m),
  };
}

function parseAddresses(text: string): Address[] {
  const lines = text.matchAll(/^\t(inet6?) ([^\s%]+).*? (?:netmask|prefixlen) (\w+)/gm);
  return [...lines].map(([, family, address = '', mask]) =>
    family === 'inet'
      ? { address, prefix: Math.clz32(~Number(mask)), family }
      : { address: ipaddr.parse(address).toString(), prefix: Number(mask), family: 'inet6' },
  );
}

function parseCarp(text: string): Carp | undefined {
  const line = /^\tcarp: .*carpdev (\S+) .*advbase (\d+).*/m.exec(text);
  const nodes = [
    ...text.matchAll(/^\t(?:carp:|\tstate) (MASTER|BACKUP|INIT) .*vhid (\d+) .*advskew (\d+)/gm),
  ];
  const [first] = nodes;
  if (!line || !first) return undefined;
  return {
    state: first[1] as Carp['state'],
    device: line[1] ?? '',
    vhid: Number(first[2]),
    advbase: Number(line[2]),
    advskew: Number(first[3]),
    vhids: nodes.map((node) => Number(node[2])),
    peer: / carppeer (\S+)/.exec(line[0])?.[1],
  };
}
