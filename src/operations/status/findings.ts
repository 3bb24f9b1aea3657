// Sorts what is known of the gateways into faults and warnings.
import { features } from '../../features/index.ts';
import { isHeld } from '../../features/network/status.ts';
import { healthy } from '../../features/relayd/health.ts';
import { APPLY, type Certificate, type Findings, type GatewayStatus, when } from '../../features/status.ts';
import { certificateOwner } from '../../inventory/topology/front.ts';
import type { Problem } from '../../lib/errors.ts';
import { RELEASE } from '../../lib/release.ts';

const DAY = 86_400_000;
const WARNING_DAYS = 30;

export function merge(all: Partial<Findings>[]): Findings {
  return {
    faults: all.flatMap(({ faults = [] }) => faults),
    warnings: all.flatMap(({ warnings = [] }) => warnings),
  };
}

function runFindings({ name: place, pendingRun }: GatewayStatus): Findings {
  const stuck = pendingRun?.state === 'stuck';
  return {
    faults: when(stuck, {
      place,
      cause: `run ${pendingRun?.id} failed, and so did its restore`,
      fix: `see /var/db/ocpgw/log there, then ${APPLY}`,
    }),
    warnings: when(pendingRun && !stuck, { place, cause: `run ${pendingRun?.id} has not ended` }),
  };
}

function stoppedDaemons({ name: place, daemons }: GatewayStatus): Problem[] {
  return features
    .filter((feature) => feature.runsDaemon && daemons[feature.name] === false)
    .map(({ name }) => ({
      place,
      cause: `${name} is not running`,
      fix: `see /var/log/daemon there, then ${APPLY}`,
    }));
}

function recordFindings({ name: place, drift = [], setUpBy, sync }: GatewayStatus): Findings {
  return {
    faults: when(drift.length, {
      place,
      cause: 'has drifted from what was applied; an apply would',
      detail: drift.join('\n'),
      fix: `see "ocpgw-provision plan", then ${APPLY}`,
    }),
    warnings: [
      ...when(setUpBy, {
        place,
        cause: `was set up by release ${setUpBy}, and release ${RELEASE} would write different files`,
        fix: `see CHANGELOG.md and "ocpgw-provision plan", then ${APPLY}`,
      }),
      ...when(sync?.paused, {
        place,
        cause: 'sync is paused, so changes in the clusters are not followed',
        fix: '"ocpgw-provision sync --resume" goes on',
      }),
    ],
  };
}

/** In the middle of a run, a daemon may be down and a file half new. */
export function gatewayFindings(gateway: GatewayStatus): Findings {
  const { name: place, reachable, applied, pendingRun } = gateway;
  if (!reachable || pendingRun?.state === 'open') return runFindings(gateway);
  const faults = when(!applied, { place, cause: 'nothing has been applied yet', fix: APPLY });
  return merge([
    { faults },
    runFindings(gateway),
    ...features.map((feature) => feature.findings?.(gateway) ?? {}),
    { faults: stoppedDaemons(gateway) },
    recordFindings(gateway),
  ]);
}

/** These faults show only with both gateways, because either one alone may rightly be the backup. */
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
    { place: certificateOwner(service), cause: `${what} ${news}`, fix: `renew it, then ${APPLY}` },
  ];
  if (days < 0) return { faults: problem(`expired on ${expires.slice(0, 10)}`) };
  const left = days === 1 ? '1 day' : `${days} days`;
  return days < WARNING_DAYS ? { warnings: problem(`expires in ${left}, on ${expires.slice(0, 10)}`) } : {};
}
