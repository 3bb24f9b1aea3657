// What is a fault of the gateways, and what is only worth knowing.
import { LIFT_BY_HAND } from '../../features/pf/cut.ts';
import { healthy } from '../../features/relayd/health.ts';
import type { Problem } from '../../lib/errors.ts';
import { RELEASE } from '../../lib/release.ts';
import { isHeld } from './gateway.ts';
import type { Certificate, Findings, GatewayStatus } from './types.ts';

const APPLY = 'run "ocpgw-provision apply"';
const DAY = 86_400_000;
const WARNING_DAYS = 30;

export const when = (condition: unknown, problem: Problem): Problem[] => (condition ? [problem] : []);

export function merge(all: Partial<Findings>[]): Findings {
  return {
    faults: all.flatMap(({ faults = [] }) => faults),
    warnings: all.flatMap(({ warnings = [] }) => warnings),
  };
}

function runFindings({ name: place, pendingRun, hold, drill }: GatewayStatus): Findings {
  const stuck = pendingRun?.state === 'stuck';
  return {
    faults: [
      ...when(stuck, {
        place,
        cause: `run ${pendingRun?.id} failed, and so did its restore`,
        fix: `see /var/db/ocpgw/log there, then ${APPLY}`,
      }),
      ...when(hold && !pendingRun, {
        place,
        cause: 'the hold is still loaded, so pf goes by old health checks',
        fix: APPLY,
      }),
      ...when(drill && !drill.timed, {
        place,
        cause: `a drill has left ${drill?.node} cut off, and its timer is gone`,
        fix: `run "${LIFT_BY_HAND}" there`,
      }),
    ],
    warnings: [
      ...when(pendingRun && !stuck, { place, cause: `run ${pendingRun?.id} has not ended` }),
      ...when(drill?.timed, { place, cause: `a drill has cut ${drill?.node} off; it ends by itself` }),
    ],
  };
}

function stateFindings(gateway: GatewayStatus): Findings {
  const { name: place, daemons, vips, pools, drift = [], demotion, sync } = gateway;
  const stopped = Object.keys(daemons).filter((name) => !daemons[name]);
  const missing = vips.filter(({ role }) => role === 'missing').map(({ address }) => address);
  const idle = vips.filter(({ role }) => role === 'init').map((vip) => vip.interface);
  const unserved = pools.filter(
    ({ frontend, members }) => !frontend && members.some(({ drained }) => !drained),
  );
  const disabled = pools.flatMap(({ name, members }) =>
    members.filter(({ state }) => state === 'disabled').map((member) => `${member.name} in ${name}`),
  );
  return {
    faults: [
      ...stopped.map((name) =>
        name === 'pf'
          ? { place, cause: 'pf is disabled', fix: 'run "pfctl -e" there' }
          : { place, cause: `${name} is not running`, fix: `see /var/log/daemon there, then ${APPLY}` },
      ),
      ...when(missing.length, { place, cause: `no interface has ${missing.join(', ')}`, fix: APPLY }),
      ...when(idle.length, {
        place,
        cause: `${idle.join(', ')} cannot take over: down, or without a link`,
        fix: `see to the cable, then ${APPLY}`,
      }),
      ...when(daemons.relayd && unserved.length, {
        place,
        cause: `relayd does not serve ${unserved.map(({ name }) => name).join(', ')}`,
        fix: `${APPLY}; what was disabled with relayctl, enable with it`,
      }),
      ...when(drift.length, {
        place,
        cause: 'has drifted from what was applied; an apply would',
        detail: drift.join('\n'),
        fix: `see "ocpgw-provision plan", then ${APPLY}`,
      }),
    ],
    warnings: [
      ...when(disabled.length, {
        place,
        cause: `disabled with relayctl, until relayd restarts: ${disabled.join(', ')}`,
        fix: '"ocpgw-provision drain" lasts',
      }),
      ...when(gateway.setUpBy, {
        place,
        cause: `was set up by release ${gateway.setUpBy}, and release ${RELEASE} would write different files`,
        fix: `see CHANGELOG.md and "ocpgw-provision plan", then ${APPLY}`,
      }),
      ...when(gateway.leads, {
        place,
        cause: 'was changed without its peer, and keeps the VIPs while it is ahead',
        fix: `${APPLY} on both`,
      }),
      ...when(sync?.paused, {
        place,
        cause: 'sync is paused, so changes in the clusters are not followed',
        fix: '"ocpgw-provision sync --resume" goes on',
      }),
      ...when(demotion?.failover, {
        place,
        cause: 'stands aside after a failover',
        fix: '"ocpgw-provision failover --restore" moves the VIPs back',
      }),
      ...when(demotion?.count && !demotion.failover, {
        place,
        cause: `carp is demoted by ${demotion?.count}: a link is down, or pfsync is catching up`,
      }),
    ],
  };
}

/** In the middle of a run, a daemon may be down and a file half new. */
export function gatewayFindings(gateway: GatewayStatus): Findings {
  const { name: place, reachable, applied, pendingRun } = gateway;
  if (!reachable || pendingRun?.state === 'open') return runFindings(gateway);
  const faults = when(!applied, { place, cause: 'nothing has been applied yet', fix: APPLY });
  return merge([{ faults }, runFindings(gateway), stateFindings(gateway)]);
}

/** Needs both gateways: one alone may rightly be the backup. */
export function pairFindings(gateways: GatewayStatus[], othersAnswer: boolean): Problem[] {
  const addresses = [...new Set(gateways.flatMap(({ vips }) => vips.map(({ address }) => address)))];
  const holders = (address: string) =>
    gateways.filter(({ vips }) => vips.some((vip) => vip.address === address && isHeld(vip))).length;
  const orphans = addresses.filter((address) => holders(address) === 0);
  const contested = addresses.filter((address) => holders(address) > 1);
  const serving = new Set(
    gateways.flatMap(({ pools }) => pools.filter((pool) => healthy(pool).length > 0).map(({ name }) => name)),
  );
  const blind = gateways.flatMap(({ name: place, pools }) => {
    const empty = pools.filter(
      ({ name, members }) =>
        serving.has(name) && members.every(({ state, drained }) => drained || state === 'down'),
    );
    return when(empty.length, {
      place,
      cause: `finds no healthy member for ${empty.map(({ name }) => name).join(', ')}, and its peer does`,
      fix: 'run "ocpgw-provision verify", unless the members have only just changed',
    });
  });
  return [
    ...when(othersAnswer && orphans.length, {
      cause: `no gateway is master of ${orphans.join(', ')}`,
      fix: 'compare "ifconfig carp" on both',
    }),
    ...when(contested.length, {
      cause: `both gateways are master of ${contested.join(', ')}`,
      fix: 'see that the switch and your own pf rules pass CARP (protocol 112, to 224.0.0.18)',
    }),
    ...blind,
  ];
}

export function certificateFindings({ service, kind, expires }: Certificate, now: Date): Partial<Findings> {
  const days = Math.floor((Date.parse(expires) - now.getTime()) / DAY);
  const what = kind === 'ca' ? "its backends' CA" : 'its certificate';
  const problem = (news: string) => [
    { place: `service ${service}`, cause: `${what} ${news}`, fix: `renew it, then ${APPLY}` },
  ];
  if (days < 0) return { faults: problem(`expired on ${expires.slice(0, 10)}`) };
  const left = days === 1 ? '1 day' : `${days} days`;
  return days < WARNING_DAYS ? { warnings: problem(`expires in ${left}, on ${expires.slice(0, 10)}`) } : {};
}
