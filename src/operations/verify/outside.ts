// The VIPs as a client finds them. A gateway cannot call its own, so this machine does.
import { linkOf, listedClients } from '../../features/pf/variables/admissions.ts';
import { endpoint } from '../../features/relayd/health.ts';
import { type PoolHealth, when } from '../../features/status.ts';
import {
  allows,
  notChecked,
  type Outcome,
  type Outcomes,
  passUnless,
  worst,
} from '../../features/verdict.ts';
import type { Cluster } from '../../inventory/schema.ts';
import { clusterPools } from '../../inventory/topology/cluster.ts';
import { networksOf } from '../../inventory/topology/hosts.ts';
import { inService, isRelay } from '../../inventory/topology/pools.ts';
import type { Pool } from '../../inventory/topology/types.ts';
import { contains } from '../../lib/address.ts';
import { sourceFor, tryConnect, tryReadyz } from '../../lib/calls.ts';
import { mainRules, type Observation } from './observation.ts';
import { bypasses, decidingBlocks } from './owners-rules.ts';
import { served, statsPorts } from './path.ts';

/** A pool, with the gateway that holds its VIP. */
export interface Target {
  pool: PoolHealth;
  observed: Observation;
}

const call = ({ kind }: Pool, address: string, port: number) =>
  (kind === 'api' ? tryReadyz : tryConnect)(address, port);

const NO_ROUTE = notChecked('this machine has no route to it');

async function reachable({ pool, observed }: Target): Promise<Outcome> {
  const { address, port, protocol, allowFrom } = pool;
  const source = await sourceFor(address);
  if (!source) return NO_ROUTE;
  if (protocol === 'udp') return notChecked('UDP shows no sign of having arrived');
  if (!allows(allowFrom, source)) return notChecked(`${source} is not among its clients`);
  const inside = served(observed, pool);
  if (inside.result === 'not checked') return inside;
  const failure = await call(pool, address, port);
  if (!failure) return passUnless([]);

  const cause = `from ${source} to ${endpoint(address, port)}, ${failure}`;
  if (inside.result === 'fail') return passUnless([{ cause, fix: `fix what fails on ${observed.gateway}` }]);
  const rules = observed.facts.get(mainRules);
  const ours = [linkOf(address, observed.topology).network, ...listedClients(pool, observed.topology)];
  const passedByUs = allowFrom !== undefined || allows(ours, source);
  const blocks = decidingBlocks(rules, isRelay(pool) ? port : pool.targetPort, passedByUs);
  if (!passedByUs && blocks.length > 0)
    return notChecked(`${failure}; ${source} is not in allowFrom, and pf.conf may keep it out`);
  const suspects = [...bypasses(rules), ...blocks];
  const fix =
    suspects.length > 0
      ? `these rules of ${observed.gateway} win over ours; see whether one is meant to take this connection`
      : `${observed.gateway} has a healthy backend, so fix what else fails here, or look at the way from this machine\n` +
        'the WAN gets no answer (use --gateway-only there); nodes with another default route need "sourceNat: always"';
  return passUnless([{ cause, detail: suspects.join('\n'), fix }]);
}

/** Only a backend that would answer can show that the port is closed. */
async function ignitionClosed({ pool, observed }: Target): Promise<Outcome> {
  const { address, port, allowFrom } = pool;
  const source = await sourceFor(address);
  if (!source) return NO_ROUTE;
  if (allows(allowFrom, source)) return notChecked(`${source} is among its clients`);
  if (served(observed, pool).result !== 'pass') return notChecked('no backend that could answer');
  const cause = `${source} is no node, and reaches ${endpoint(address, port)}, which hands out credentials`;
  const fix = 'run "ocpgw-provision apply", and look for a rule above the ocpgw block that passes it';
  return passUnless(when(!(await tryConnect(address, port)), { cause, fix }));
}

async function statsClosed({ address, port }: { address: string; port: number }): Promise<Outcome> {
  if (!(await sourceFor(address))) return NO_ROUTE;
  const problem = {
    cause: `${endpoint(address, port)} answers`,
    fix: 'remove the redirect or pf rule that forwards it',
  };
  return passUnless(when(!(await tryConnect(address, port)), problem));
}

async function each<Item>(items: Item[], check: (item: Item) => Promise<Outcome>) {
  return worst(await Promise.all(items.map(check)));
}

export async function outsideOutcomes(targets: Target[]): Promise<Outcomes> {
  const of = (kind: Pool['kind']) => targets.filter(({ pool }) => pool.kind === kind);
  const [api, ingress, services, ignition, stats] = await Promise.all([
    each(of('api'), reachable),
    each(of('ingress'), reachable),
    each(of('service'), reachable),
    each(of('machine-config'), ignitionClosed),
    each(statsPorts(targets.map(({ pool }) => pool)), statsClosed),
  ]);
  return { api, ingress, services, 'ignition-private': ignition, 'stats-private': stats };
}

/** Another load balancer can be checked only from outside. The nodes are called to learn whether it has a backend. */
export async function foreignOutcomes(cluster: Cluster): Promise<Outcomes> {
  async function check(pool: Pool): Promise<Outcome> {
    const { address, port, targetPort } = pool;
    const source = await sourceFor(address);
    if (!source) return NO_ROUTE;
    const failure = await call(pool, address, port);
    if (!failure) return passUnless([]);
    const members = inService(pool).filter((member) => member.address !== address);
    const failures = await Promise.all(members.map((member) => call(pool, member.address, targetPort)));
    const up = members.find((_, index) => !failures[index]);
    const near = networksOf(cluster).some((network) => contains(network, source));
    if (!up) return notChecked(near ? 'no backend yet' : 'no backend yet, or none within reach');
    const cause = `no frontend on ${endpoint(address, port)}: ${failure}, although ${up.name} answers`;
    return passUnless([{ cause, fix: "set up the site's load balancer, or let the gateway be it" }]);
  }
  const pools = clusterPools(cluster, false);
  const [api, ingress] = await Promise.all(
    ['api', 'ingress'].map((kind) =>
      each(
        pools.filter((pool) => pool.kind === kind),
        check,
      ),
    ),
  );
  return { api, ingress };
}
