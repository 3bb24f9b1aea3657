import type { Fact, Output } from './fact.ts';
import { sh } from './shell.ts';
import { stdoutOf } from './unreadable.ts';

/** Of these addresses, those that another host on the LAN answers ARP or NDP for, with its MAC. */
export function answering(addresses: string[]): Fact<Record<string, string>> {
  return {
    command: probe(addresses),
    parse(output) {
      const entries = entriesOf(output);
      return Object.fromEntries(
        addresses.flatMap((address) => {
          const lladdr = entries.get(address);
          return lladdr?.includes(':') ? [[address, lladdr]] : [];
        }),
      );
    },
  };
}

/** The addresses that the kernel never probed, because pf let no probe out. It shares its command with `answering`. */
export function unasked(addresses: string[]): Fact<string[]> {
  return {
    command: probe(addresses),
    parse(output) {
      const entries = entriesOf(output);
      return addresses.filter((address) => !entries.has(address));
    },
  };
}

/**
 * Any packet to an address makes the kernel ask who has it, and a host answers that even if it drops the packet.
 * The base system cannot ask without a packet that pf passes, so send three that a strict ruleset is likely to.
 * A learnt entry outlives its host by 20 minutes: forget it first, but print it in case no probe gets out.
 */
function probe(addresses: string[]): string {
  const tools = new Set(addresses.map((address) => (address.includes(':') ? 'ndp' : 'arp')));
  const caches = [...tools].map((tool) => `${tool} -an`).join(' && ');
  return `cache=$(${caches}) || exit
echo "$cache"
for address in ${sh`${addresses}`}; do
	case $address in (*:*) tool=ndp ping=ping6 ;; (*) tool=arp ping=ping ;; esac
	echo "$cache" | while read -r host lladdr netif expire flags; do
		[ "$host" = "$address" ] && [ "$expire" != permanent ] && [ "$expire" != static ] &&
			$tool -d "$address"
	done
	$ping -c 1 -w 1 "$address" &
	nc -uz -w 1 "$address" 53 &
	nc -z -w 1 "$address" 443 &
done >/dev/null 2>&1
sleep 0.3
${caches}`;
}

/** The MAC or `(incomplete)` of each neighbour, later lines winning. The gateway's own addresses have flag l. */
function entriesOf(output: Output): Map<string, string> {
  const rows = stdoutOf('the ARP and NDP tables', 'arp -an; ndp -an', output)
    .split('\n')
    .map((line) => line.trim().split(/\s+/));
  return new Map(
    rows.map(([host = '', lladdr = '', , , ...flags]) => [host, flags.join('').includes('l') ? '' : lladdr]),
  );
}
