import type { Topology } from '../../inventory/topology/types.ts';
import type { Site } from '../types.ts';

export function interfaceVariables({ vips }: Topology, site: Site, pair: boolean) {
  const aliases = (pair ? [] : vips).map((vip) => ({
    ...vip,
    mask: vip.family === 'inet' ? '255.255.255.255' : '128',
  }));
  const interfaces = [...new Set(aliases.map((alias) => alias.interface))];
  const families = [...new Set(vips.map(({ family }) => family))].sort();
  return {
    aliases,
    hostnameFiles: interfaces.map((name) => ({
      path: site.hostnameFiles[name] ?? `/etc/hostname.${name}`,
      aliases: aliases.filter((alias) => alias.interface === name),
    })),
    forwarding: families.map((family) =>
      family === 'inet' ? 'net.inet.ip.forwarding' : 'net.inet6.ip6.forwarding',
    ),
  };
}
