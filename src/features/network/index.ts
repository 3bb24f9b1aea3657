// The interfaces, the VIPs of a single gateway, and forwarding.
import { interfaces } from '../../openbsd/ifconfig.ts';
import { answering } from '../../openbsd/neighbours.ts';
import type { Feature } from '../feature.ts';
import { APPLY, when } from '../status.ts';
import { absentVips, addressWarnings, checkInterfaces, checkVips, handMadeAliases } from './checks.ts';
import { forwardingEffects } from './effects.ts';
import { vipStatus } from './status.ts';
import { interfaceVariables } from './variables.ts';

/** For each interface, the file that netstart reads for it: hostname.IF, or hostname.MAC. */
type HostnameFiles = Record<string, string>;

export const network: Feature<HostnameFiles> = {
  name: 'network',
  laterFacts(topology, { facts }) {
    const absent = absentVips(topology, facts);
    return absent.length > 0 ? [answering(absent)] : [];
  },
  survey: (owner) => Object.fromEntries(owner.interfaces.map((each) => [each.name, each.hostnameFile])),
  stock: {},
  relies: ({ sysctl }) => ({
    forwarding: [...sysctl].some(([name, { value }]) => name.endsWith('.forwarding') && value !== '0'),
  }),
  handMade: handMadeAliases,
  refusals(context) {
    const unknown = checkInterfaces(context);
    return unknown.length > 0 ? unknown : checkVips(context);
  },
  warnings: addressWarnings,
  variables: ({ inventory, topology }, files) =>
    interfaceVariables(topology, files, inventory.gateways.length > 1),
  traces: {
    role: 'interfaces',
    shared: ['/etc/sysctl.conf', '/etc/hostname.*[0-9]', '/etc/hostname.*:?[a-f]'],
  },
  effects: forwardingEffects,
  statusFacts: [interfaces],
  status: ({ facts }, { topology }) => ({
    vips: topology.vips.map((vip) => vipStatus(vip, facts.get(interfaces))),
  }),
  findings({ name: place, vips }) {
    const missing = vips.filter(({ role }) => role === 'missing').map(({ address }) => address);
    return {
      faults: when(missing.length, { place, cause: `no interface has ${missing.join(', ')}`, fix: APPLY }),
    };
  },
};
