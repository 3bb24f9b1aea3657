import { isIPv4 } from 'node:net';
import { contains } from '../../lib/address.ts';
import type { OwnerConfig } from '../../openbsd/config/owner.ts';
import { isEnabled } from '../../openbsd/config/rc-conf.ts';
import { dhcpdConf, dhcpdFlags, subnetAt } from './conf.ts';

/** Whether the owner has dhcpd hand anything out, and whether some of that needs a subnet that only we declare. */
export function dhcpdReliances(owner: OwnerConfig) {
  const conf = dhcpdConf(owner);
  const { everywhere, interfaces } = dhcpdFlags(owner);
  const networks = owner.interfaces
    .filter(({ name }) => isEnabled(owner.rc, 'dhcpd') && (everywhere || interfaces.includes(name)))
    .flatMap(({ addresses }) => addresses.map(({ address, prefix }) => `${address}/${prefix}`));
  const given = [
    ...conf.ranges.map(({ low }) => low),
    ...conf.hosts.flatMap(({ fixed }) => fixed.map(({ address }) => address)),
  ].filter((address) => isIPv4(address) && networks.some((network) => contains(network, address)));
  return { dhcpd: given.length > 0, dhcpdSubnet: given.some((address) => !subnetAt(conf, address)) };
}
