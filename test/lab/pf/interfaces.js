// The gateway's interfaces as pf sees them: { name, device, carpdev, groups, addresses }.
import { execFileSync } from 'node:child_process';
import { lastOf, masked, parseNetwork, WIDTH } from './addresses.js';

const ip = (...args) => JSON.parse(execFileSync('ip', ['-json', ...args], { encoding: 'utf8' }));

export function readInterfaces() {
  const defaults = ip('route', 'show', 'table', 'all').filter(({ dst }) => dst === 'default');
  return ip('address').map(({ ifname, link, addr_info }) => {
    const name = ifname === 'lo' ? 'lo0' : ifname;
    const cloned = /^(lo|carp|vlan|pfsync)\d+$/.exec(name)?.[1];
    const egress = defaults.some(({ dev }) => dev === ifname) && 'egress';
    return {
      name,
      device: ifname,
      carpdev: cloned === 'carp' ? link : undefined,
      groups: [cloned, egress].filter(Boolean),
      addresses: addr_info
        .filter(({ local }) => !local.startsWith('fe80:'))
        .map(({ local, prefixlen }) => ({ ...parseNetwork(local), prefix: prefixlen })),
    };
  });
}

const named = (interfaces, name) =>
  interfaces.filter((i) => i.name === name || i.groups.includes(name) || name === 'self');

/** The Linux devices whose packets match `on NAME`. pf sees a carp interface's packets on its parent. */
export function devicesOf(interfaces, name) {
  const members = name === 'any' ? interfaces.filter((i) => i.name !== 'lo0') : named(interfaces, name);
  return members
    .filter((member) => !member.carpdev)
    .flatMap((member) => [member, ...interfaces.filter((i) => i.carpdev === member.device)])
    .map((i) => i.device);
}

/** The networks that an interface, a group or `self` stands for, with modifiers such as "network" and "0". */
export function networksOf(interfaces, name, modifiers) {
  return named(interfaces, name).flatMap(({ addresses }) =>
    addresses
      .filter((a) => !modifiers.includes('0') || a === addresses.find(({ af }) => af === a.af))
      .flatMap((address) => {
        const network = masked(address, address.prefix);
        if (modifiers.includes('network')) return [network];
        if (modifiers.includes('peer')) return [];
        if (!modifiers.includes('broadcast')) return [masked(address, WIDTH[address.af])];
        return address.af === 4 ? [{ af: 4, value: lastOf(network), bits: 32 }] : [];
      }),
  );
}
