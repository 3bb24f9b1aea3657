import type { Topology } from '../../inventory/topology/types.ts';

export function interfaceVariables({ vips }: Topology, files: Record<string, string>, pair: boolean) {
  const aliases = (pair ? [] : vips).map((vip) => ({
    ...vip,
    mask: vip.family === 'inet' ? '255.255.255.255' : '128',
  }));
  const interfaces = [...new Set(aliases.map((alias) => alias.interface))];
  const families = [...new Set(vips.map(({ family }) => family))].sort();
  return {
    aliases,
    hostnameFiles: interfaces.map((name) => ({
      path: files[name] ?? `/etc/hostname.${name}`,
      aliases: aliases.filter((alias) => alias.interface === name),
    })),
    forwarding: families.map((family) =>
      family === 'inet' ? 'net.inet.ip.forwarding' : 'net.inet6.ip6.forwarding',
    ),
  };
}
