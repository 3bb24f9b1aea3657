// One gateway's facts, as its status.
import { X509Certificate } from 'node:crypto';
import type { Session } from '../../engine/plan/session.ts';
import { pendingRun, snapshots } from '../../engine/plan/store.ts';
import { leadOf } from '../../features/carp/lead.ts';
import { drillState } from '../../features/pf/cut.ts';
import { healthFacts, poolHealth } from '../../features/relayd/health.ts';
import { poolsThatServed } from '../../features/relayd/served-pools.ts';
import { servedPools } from '../../inventory/topology/pools.ts';
import type { Topology, Vip } from '../../inventory/topology/types.ts';
import { demotedFor } from '../../openbsd/carp.ts';
import { carpDemotion, type Interface, interfaces } from '../../openbsd/ifconfig.ts';
import { loadedRules, pfEnabled } from '../../openbsd/pfctl.ts';
import { serviceRunning } from '../../openbsd/rcctl.ts';
import { syncStateOf } from '../gateways/sync-record.ts';
import type { Served } from './served.ts';
import type { Certificate, GatewayStatus, VipStatus } from './types.ts';

const hold = loadedRules('ocpgw/hold');
const failedOver = demotedFor('failover');

export const statusFacts = [
  ...healthFacts,
  ...['relayd', 'unbound', 'bgpd'].map(serviceRunning),
  ...[interfaces, carpDemotion, failedOver, pfEnabled, hold, drillState, snapshots, poolsThatServed],
];

export function vipStatus({ address, purpose }: Vip, all: Interface[]): VipStatus {
  const holder = all.find(({ addresses }) => addresses.some((held) => held.address === address));
  const role = holder ? (holder.carp?.state.toLowerCase() ?? 'alias') : 'missing';
  return { address, purpose, interface: holder?.name, role: role as VipStatus['role'] };
}

export const isHeld = ({ role }: VipStatus) => role === 'alias' || role === 'master';

function daemonsOf({ pools, dns, bgp }: Topology): string[] {
  const needs = { relayd: servedPools(pools), unbound: dns.listen, bgpd: bgp };
  return Object.entries(needs).flatMap(([name, reasons]) => (reasons.length > 0 ? name : []));
}

/** A chain ends with its first certificate; a bundle of authorities lasts as long as any of them. */
function certificatesIn(secrets: Record<string, string>): Certificate[] {
  return Object.entries(secrets).flatMap(([name, pem]) => {
    const [, service, kind] = /^tls-(.+)-(certificate|ca)$/.exec(name) ?? [];
    if (!service) return [];
    const ends = pem.split(/(?=-----BEGIN )/).map((one) => Date.parse(new X509Certificate(one).validTo));
    const expires = new Date(kind === 'ca' ? Math.max(...ends) : ends[0]!).toISOString();
    return { service, kind: kind as Certificate['kind'], expires };
  });
}

export function blankStatus(name: string, reachable: boolean): GatewayStatus {
  return { name, reachable, applied: false, daemons: {}, vips: [], pools: [], certificates: [] };
}

export function gatewayStatus(session: Session, served: Served | undefined): GatewayStatus {
  const { gateway, facts, state } = session;
  const runs = facts.get(snapshots);
  const pending = facts.get(pendingRun);
  const last = runs.findLast(({ state }) => state === 'confirmed');
  const history = {
    ...blankStatus(gateway, true),
    lastChange: last && {
      id: last.id,
      command: last.command,
      who: last.who,
      when: last.when,
      summary: last.summary,
    },
    pendingRun: pending && {
      id: pending.id,
      state: runs.find(({ id }) => id === pending.id)?.state ?? 'open',
    },
  };
  if (!served) return history;

  const { inventory, topology } = served;
  const sync = syncStateOf(session);
  const live = facts.get(interfaces);
  const running = daemonsOf(topology).map((name) => [name, facts.get(serviceRunning(name))] as const);
  return {
    ...history,
    applied: true,
    daemons: { pf: facts.get(pfEnabled), ...Object.fromEntries(running) },
    vips: topology.vips.map((vip) => vipStatus(vip, live)),
    pools: poolHealth(topology.pools, facts, facts.get(poolsThatServed)),
    demotion:
      inventory.gateways.length > 1
        ? { count: facts.get(carpDemotion), failover: facts.get(failedOver) }
        : undefined,
    leads: leadOf(state.manifest.tasks) ? true : undefined,
    hold: facts.get(hold).length > 0,
    drill: facts.get(drillState),
    sync: sync && { paused: sync.paused },
    certificates: certificatesIn(state.secrets),
  };
}
