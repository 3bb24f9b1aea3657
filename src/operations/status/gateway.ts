// One gateway's facts, as its status.
import type { Session } from '../../engine/plan/session.ts';
import { pendingRun, snapshots } from '../../engine/plan/store.ts';
import { daemonFacts, features } from '../../features/index.ts';
import type { GatewayStatus } from '../../features/status.ts';
import { serviceRunning } from '../../openbsd/rcctl.ts';
import { syncStateOf } from '../gateways/sync-record.ts';
import type { Served } from './served.ts';

export const statusFacts = [
  snapshots,
  ...daemonFacts,
  ...features.flatMap((feature) => feature.statusFacts ?? []),
];

export function blankStatus(name: string, reachable: boolean): GatewayStatus {
  return { name, reachable, applied: false, daemons: {}, vips: [], pools: [], certificates: [] };
}

export function gatewayStatus(session: Session, served: Served | undefined): GatewayStatus {
  const { gateway, facts } = session;
  const runs = facts.get(snapshots);
  const pending = facts.get(pendingRun);
  const last = runs.findLast(({ state }) => state === 'confirmed');
  const history = {
    ...blankStatus(gateway, true),
    lastChange: last && {
      id: last.id,
      command: last.command,
      who: last.who,
      operator: last.operator,
      when: last.when,
      summary: last.summary,
    },
    pendingRun: pending && {
      id: pending.id,
      state: runs.find(({ id }) => id === pending.id)?.state ?? 'open',
    },
  };
  if (!served) return history;

  const sync = syncStateOf(session);
  const own = features.map((feature) => feature.status?.(session, served) ?? {});
  const daemons = features.flatMap((feature, index) =>
    feature.runsDaemon?.(served.topology)
      ? [[feature.name, facts.get(serviceRunning(feature.name))] as const]
      : Object.entries(own[index]?.daemons ?? {}),
  );
  return {
    ...own.reduce<GatewayStatus>((status, part) => ({ ...status, ...part }), history),
    applied: true,
    daemons: Object.fromEntries(daemons),
    sync: sync && { paused: sync.paused },
  };
}
