// What a plan means for the nodes that take their address from the gateway.
import type { Effect } from '../../engine/plan/effect.ts';
import type { Topology } from '../../inventory/topology/types.ts';
import { lacking, serviceEffect, subject, type Transition } from '../effects.ts';

const reservationsOf = ({ dhcp }: Topology) =>
  dhcp.flatMap(({ hosts, router, nameServers, timeServers }) =>
    hosts.map((host) => ({ ...host, told: [router, nameServers, timeServers].join(' ') })),
  );

export function reservationEffects({ before, after }: Transition): Effect[] {
  const [from, to] = [reservationsOf(before.topology), reservationsOf(after.topology)];
  const byName = ({ hostname }: { hostname: string }) => hostname;
  const added = lacking(to, from, byName);
  const changed = lacking(lacking(to, added, byName), from, (host) => JSON.stringify(host));
  const say = (hosts: { name: string }[], one: string, many: string) =>
    hosts.length > 0
      ? serviceEffect(
          subject(
            hosts.map(({ name }) => name),
            one,
            many,
          ),
        )
      : [];
  return [
    say(
      lacking(from, to, byName),
      'loses its DHCP reservation, and its address within a day',
      'lose their DHCP reservations, and their addresses within a day',
    ),
    say(changed, 'gets another DHCP answer when it next asks', 'get another DHCP answer when they next ask'),
    say(added, 'gets a DHCP reservation', 'get DHCP reservations'),
  ].flat();
}
