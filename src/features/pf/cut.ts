// Cutting a node off, in the pf anchor ocpgw/drill.
import { readFileSync } from 'node:fs';
import { isIpv6 } from '../../lib/address.ts';
import { asset } from '../../lib/assets.ts';
import { pfListing } from '../../openbsd/anchors.ts';
import type { Fact } from '../../openbsd/fact.ts';
import { sh } from '../../openbsd/shell.ts';

const MARK = '/var/run/ocpgw.drill';
const LIST = 'pfctl -a ocpgw/drill -sr';
const LOADED = `[ -n "$(${LIST} 2>/dev/null)" ]`;

export const LIFT_BY_HAND = 'pfctl -a ocpgw/drill -F rules';

/** The cut that is in force. `timed`: the process that will lift it is alive. */
export const drillState: Fact<{ node: string; timed: boolean } | undefined> = {
  command: `rules=$(${LIST}) || exit
[ -n "$rules" ] || exit 0
echo cut
if [ -s ${MARK} ] && read -r pid node <${MARK}; then print -r -- "$node"; kill -0 "$pid" && echo timed; fi
exit 0`,
  parse(output) {
    const [cut, node, timed] = pfListing("the drill's rules", LIST, output).split('\n');
    return cut ? { node: node || 'a node', timed: timed === 'timed' } : undefined;
  },
};

/**
 * A check that pf stops on its way out fails at once. So checks leave, without a state, and their answers are
 * dropped: the node is silent, which is the slowest way to fail. Open connections have states, and stay.
 */
function cutRules(addresses: string[]): string {
  const rules = (address: string) => [
    `pass out quick proto tcp from (self) to ${address} no state`,
    `block drop out quick proto { tcp udp } to ${address}`,
    `block drop in quick proto { tcp udp } from ${address}`,
    isIpv6(address)
      ? `block drop out quick inet6 proto icmp6 to ${address} icmp6-type echoreq`
      : `block drop out quick inet proto icmp to ${address} icmp-type echoreq`,
  ];
  return addresses.flatMap(rules).join('\n');
}

/** Returns once the rules are loaded, and prints the id of the process that will lift them. */
export function cutCommand(node: string, addresses: string[], seconds: number): string {
  const script = readFileSync(asset('src/features/pf/cut.sh'), 'utf8');
  const rules = cutRules(addresses);
  return `${sh`print -r -- ${rules}`} | pfctl -a ocpgw/drill -nf - || exit 1
if [ -e ${MARK} ] && ! { read -r pid _ <${MARK} && kill -0 "$pid"; } 2>/dev/null; then rm -f ${MARK}; fi
${sh`nohup sh -c ${script} cut.sh $$ ${seconds} ${node} ${rules}`} </dev/null >/dev/null 2>&1 &
until ${LOADED} && read -r pid _ <${MARK} && [ "$pid" = $! ]; do
	kill -0 $! 2>/dev/null || { echo 'another drill has begun, or pf did not take the rules' >&2; exit 1; }
	sleep 0.05
done
echo $!`;
}

/** Lifts the cut of this process, and no later one. */
export function liftCommand(timer: string): string {
  return `[ -s ${MARK} ] && read -r pid _ <${MARK} && ${sh`[ "$pid" = ${timer} ]`} || exit 0
${LIFT_BY_HAND} && : >${MARK}`;
}
