// When each node last took its address, as dhcpd's log has it. A reservation leaves nothing in dhcpd.leases.
import type { Topology } from '../../inventory/topology/types.ts';
import type { Fact } from '../../openbsd/fact.ts';
import type { GatewayStatus } from '../status.ts';

declare module '../status.ts' {
  interface GatewayStatus {
    /** `acknowledged` is the gateway's local time, as syslog writes it. Unset if the current log has none. */
    reservations?: { cluster: string; name: string; mac: string; address: string; acknowledged?: string }[];
  }
}

/** By address and MAC address, with a space between them. */
export const acknowledgements: Fact<Map<string, string>> = {
  command: String.raw`perl -ne '$last{"$2 $3"} = $1 if /^(.*?:\d\d:\d\d).* DHCPACK on (\S+) to (\S+)/;
	END { print "$_ $last{$_}\n" for keys %last }' /var/log/daemon`,
  parse: ({ stdout }) =>
    new Map(
      [...stdout.toString().matchAll(/^(\S+ \S+) (.*)$/gm)].map(([, lease = '', time = '']) => [lease, time]),
    ),
};

export function reservationStatus({ dhcp }: Topology, log: Map<string, string>): Partial<GatewayStatus> {
  const reservations = dhcp.flatMap(({ cluster, hosts }) =>
    hosts.map(({ name, mac, address }) => ({
      cluster,
      name,
      mac,
      address,
      acknowledged: log.get(`${address} ${mac}`),
    })),
  );
  return reservations.length > 0 ? { reservations } : {};
}

export function describeReservations({ reservations }: GatewayStatus): string[] {
  if (!reservations) return [];
  const taken = reservations.filter(({ acknowledged }) => acknowledged).map(({ name }) => name);
  return [`DHCP: ${reservations.length} reserved; taken lately by ${taken.join(', ') || 'none'}`];
}
