// The gateway's interfaces as pf sees them: { name, device, carpdev, groups, addresses }.
import { execFileSync } from 'node:child_process';
import { lastOf, masked, parseNetwork, WIDTH } from './addresses.js';

/** Reads the output of `ifconfig -A`. Link-local addresses are left out. */
export function parseInterfaces(text) {
  return text.split(/^(?=\S)/m).map((section) => {
    const [name] = section.split(':');
    const addresses = [
      ...section.matchAll(/^\tinet6? (?!fe80:)(\S+) .*?(?:netmask (0x\w+)|prefixlen (\d+))/gm),
    ];
    return {
      name,
      device: name === 'lo0' ? 'lo' : name,
      carpdev: /carpdev (\S+)/.exec(section)?.[1],
      groups: /^\tgroups: (.*)/m.exec(section)?.[1].split(' ') ?? [],
      addresses: addresses.map(([, address, mask, length]) => ({
        ...parseNetwork(address),
        prefix: mask ? Number(mask).toString(2).replaceAll('0', '').length : Number(length),
      })),
    };
  });
}

export function readInterfaces() {
  // Not /sbin/ifconfig, which a test may intercept. IN_PF_KERNEL keeps it from calling us back.
  const options = { encoding: 'utf8', env: { IN_PF_KERNEL: '1' } };
  return parseInterfaces(execFileSync('/lab/gateway/bin/kernel-call', ['ifconfig', '-A'], options));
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
