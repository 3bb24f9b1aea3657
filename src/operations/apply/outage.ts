// What a change would do to the addresses that are serving now.
import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { GatewayPlan } from '../../engine/plan/plan.ts';
import type { Session } from '../../engine/plan/session.ts';
import { endpoint, healthFacts, healthy, poolHealth } from '../../features/relayd/health.ts';
import type { PoolHealth } from '../../features/status.ts';
import { inService } from '../../inventory/topology/pools.ts';
import { buildTopology } from '../../inventory/topology/topology.ts';
import type { Pool } from '../../inventory/topology/types.ts';
import { asset } from '../../lib/assets.ts';
import type { Problem } from '../../lib/errors.ts';
import type { Fact } from '../../openbsd/fact.ts';
import { sh } from '../../openbsd/shell.ts';
import { effectiveInventory, inventoryOf } from '../gateways/applied.ts';

/** A pool that may be serving, and that keeps no member which is known to be healthy. */
interface Risk {
  now: PoolHealth;
  /** What will listen on the same address and port. */
  next: Pool | undefined;
}

interface Outage extends Problem {
  /** An API or an ingress address, or a site that is meant to stay. Losing another pool is only pointed out. */
  vital: boolean;
}

/** A check that nobody answers takes a second, and these run side by side. */
const MOST_PROBES = 32;

const unchecked = ({ members }: PoolHealth) => members.filter(({ state }) => state === 'unknown');

export function poolsAtRisk(before: PoolHealth[], after: Pool[]): Risk[] {
  const listener = ({ address, protocol, port }: Pool) => `${address} ${protocol} ${port}`;
  // Who makes the check does not matter, but what it asks does.
  const target = ({ check, targetPort }: Pool) => [check.port, check.path, targetPort];
  const coming = new Map(after.map((pool) => [listener(pool), pool]));
  // Sites share their listener, so one is followed by its name or, if that changes, by its host names.
  const successor = (now: Pool) => {
    const sites = after.filter((pool) => listener(pool) === listener(now));
    return (
      sites.find(({ name }) => name === now.name) ??
      sites.find(({ site }) => !site || site.hostnames.some((name) => now.site!.hostnames.includes(name)))
    );
  };
  return before.flatMap((now) => {
    const next = now.site ? successor(now) : coming.get(listener(now));
    const staying = next && isDeepStrictEqual(target(now), target(next)) ? inService(next) : [];
    const stays = ({ address }: { address: string }) => staying.some((member) => member.address === address);
    return healthy(now).some(stays) || [...healthy(now), ...unchecked(now)].every(stays) ? [] : { now, next };
  });
}

/** Whether any of these hosts passes the pool's check now, asked from the gateway without relayd. */
function anyPasses({ check, protocol, targetPort }: Pool, hosts: { address: string }[]): Fact<boolean> {
  const request = check.path ? [check.path, check.digest ? 'GET' : 'HEAD', String(check.status ?? 200)] : [];
  const probes = hosts.slice(0, MOST_PROBES).map(({ address }) => {
    const listens = protocol === 'tcp' ? sh` && passes ${address} tcp ${targetPort}` : '';
    return `{ ${sh`passes ${address} ${check.type} ${check.port} ${request}`}${listens} && echo up; } &`;
  });
  return {
    command: [readFileSync(asset('roles/verify/templates/pools.sh'), 'utf8'), ...probes, 'wait'].join('\n'),
    parse: ({ stdout }) => stdout.includes('up'),
  };
}

/** The direct probes that settle a risk. relayd has no verdict on a new member, or just after a restart. */
function probesOf({ now, next }: Risk) {
  return {
    servingNow: healthy(now).length > 0 ? undefined : anyPasses(now, unchecked(now)),
    servingNext: next && anyPasses(next, inService(next)),
  };
}

function outageOf({ now, next }: Risk): Outage {
  const names = (members: { name: string; address: string }[]) =>
    members.map(({ name, address }) => (name === address ? name : `${name} (${address})`)).join(', ');
  const coming = next ? inService(next) : [];
  const fate = next ? 'leave it without a live member' : 'take it away';
  return {
    vital: now.kind === 'api' || now.kind === 'ingress' || (now.site !== undefined && next !== undefined),
    cause: `${now.name} is serving on ${endpoint(now.address, now.port)}, and this change would ${fate}`,
    detail:
      next &&
      `serving now: ${names(healthy(now)) || 'not checked yet'}\nno answer from: ${names(coming) || 'it would have no member'}`,
    fix: 'correct the inventory; or, if the outage is meant, add --force',
  };
}

export async function findOutages(session: Session, after: Pool[]): Promise<Outage[]> {
  const applied = effectiveInventory(session);
  if (!applied?.gateways.some(({ name }) => name === session.gateway)) return [];
  await session.gather(healthFacts);
  const { facts } = session;
  const risks = poolsAtRisk(poolHealth(buildTopology(applied, session.gateway).pools, facts), after);
  await session.gather(risks.flatMap((risk) => Object.values(probesOf(risk)).flatMap((fact) => fact ?? [])));
  return risks.flatMap((risk) => {
    const { servingNow, servingNext } = probesOf(risk);
    const lost = (!servingNow || facts.get(servingNow)) && !(servingNext && facts.get(servingNext));
    return lost ? { ...outageOf(risk), place: session.gateway } : [];
  });
}

/** A rollback is how an operator gets out of trouble, so it is never refused, but its plan says what it costs. */
export async function warnOfOutages(
  session: Session,
  { manifest, changed, warnings }: GatewayPlan,
): Promise<void> {
  if (!changed) return;
  const { gateway } = session;
  const inventory = inventoryOf(gateway, manifest);
  const listed = inventory?.gateways.some(({ name }) => name === gateway);
  const outages = await findOutages(
    session,
    inventory && listed ? buildTopology(inventory, gateway).pools : [],
  );
  warnings.push(...outages.map(({ cause }) => `${gateway}: ${cause}`));
}
