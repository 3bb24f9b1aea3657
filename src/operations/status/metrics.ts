// A status in Prometheus's text format. Every metric is a gauge.
import { isHeld } from '../../features/network/status.ts';
import { healthy } from '../../features/relayd/health.ts';
import type { GatewayStatus } from '../../features/status.ts';
import { PHASES } from './phase.ts';
import type { Status } from './types.ts';

type Labels = Record<string, string | number | undefined>;
/** A sample whose value is not known is left out. */
type Sample = [Labels, number | boolean | undefined];

const seconds = (time: string | undefined) => (time ? Date.parse(time) / 1000 : undefined);

function gauge(name: string, help: string, samples: Sample[]): string[] {
  const lines = samples.flatMap(([labels, value]) => {
    const pairs = Object.entries(labels)
      .filter(([, text]) => text !== undefined)
      .map(([label, text]) => `${label}=${JSON.stringify(String(text))}`);
    return value === undefined
      ? []
      : `ocpgw_${name}${pairs.length ? `{${pairs.join(',')}}` : ''} ${Number(value)}`;
  });
  return lines.length > 0 ? [`# HELP ocpgw_${name} ${help}`, `# TYPE ocpgw_${name} gauge`, ...lines] : [];
}

export function formatMetrics(status: Status): string {
  const each = (samples: (gateway: GatewayStatus) => Sample[]) =>
    status.gateways.flatMap((one) =>
      samples(one).map(([labels, value]): Sample => [{ gateway: one.name, ...labels }, value]),
    );
  const one = (value: (gateway: GatewayStatus) => Sample[1]) => each((gateway) => [[{}, value(gateway)]]);
  const members = (state: string) =>
    each(({ pools }) =>
      pools.flatMap(({ name: pool, cluster, members }) =>
        members.map((member): Sample => [
          { cluster, pool, node: member.name, address: member.address },
          member.state === state,
        ]),
      ),
    );
  const phases = status.clusters.flatMap(({ name, phase }) =>
    Object.keys(PHASES).map((possible): Sample => [{ cluster: name, phase: possible }, possible === phase]),
  );

  return [
    gauge('faults', 'Faults that status found.', [[{}, status.faults.length]]),
    gauge('warnings', 'Warnings that status gave.', [[{}, status.warnings.length]]),
    gauge('status_timestamp_seconds', 'When this status was read.', [[{}, seconds(status.time)]]),
    gauge('pending_edits', 'Edits of the inventory that are not applied.', [
      [{}, status.pendingEdits.length],
    ]),
    gauge('cluster_phase', 'Whether the cluster is in this phase.', phases),
    gauge(
      'gateway_up',
      'Whether the gateway could be read.',
      one(({ reachable }) => reachable),
    ),
    gauge(
      'drift_changes',
      'Changes that would bring the gateway back to what was applied.',
      one(({ drift }) => drift?.length),
    ),
    gauge(
      'last_change_timestamp_seconds',
      'When the last change began.',
      one(({ lastChange }) => seconds(lastChange?.when)),
    ),
    gauge(
      'sync_paused',
      'Whether sync is paused.',
      one(({ sync }) => sync?.paused),
    ),
    gauge(
      'carp_demotion',
      "The carp group's demotion count.",
      one(({ demotion }) => demotion?.count),
    ),
    gauge(
      'daemon_up',
      'Whether pf, or a daemon that should run, does.',
      each(({ daemons }) => Object.entries(daemons).map(([daemon, up]) => [{ daemon }, up])),
    ),
    gauge(
      'vip_held',
      'Whether the gateway answers for the VIP.',
      each(({ vips }) => vips.map((vip) => [{ address: vip.address, purpose: vip.purpose }, isHeld(vip)])),
    ),
    gauge(
      'pool_healthy_members',
      'Members that pass their check.',
      each(({ pools }) =>
        pools.map((pool) => [
          { cluster: pool.cluster, pool: pool.name, address: pool.address, port: pool.port },
          healthy(pool).length,
        ]),
      ),
    ),
    gauge('member_up', 'Whether the member passes its check.', members('up')),
    gauge('member_drained', 'Whether the member is drained.', members('drained')),
    gauge(
      'certificate_expiry_timestamp_seconds',
      'When an installed certificate expires.',
      each(({ certificates }) =>
        certificates.map(({ service, kind, expires }) => [{ service, kind }, seconds(expires)]),
      ),
    ),
  ]
    .flat()
    .join('\n');
}
