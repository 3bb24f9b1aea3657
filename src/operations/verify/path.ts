// Verifies a packet's path through the gateway: the address, pf, the redirect and the reply.
import { isHeld, vipStatus } from '../../features/network/status.ts';
import { endpoint, healthy, serviceOf } from '../../features/relayd/health.ts';
import { relaydSummary } from '../../features/relayd/relayctl.ts';
import { APPLY, type PoolHealth, when } from '../../features/status.ts';
import { notChecked, type Outcome, type Outcomes, passUnless, worst } from '../../features/verdict.ts';
import { addressesOf, hostsOf } from '../../inventory/topology/hosts.ts';
import { tagOf } from '../../inventory/topology/names.ts';
import { inService, isRelay } from '../../inventory/topology/pools.ts';
import type { Problem } from '../../lib/errors.ts';
import { interfaces } from '../../openbsd/ifconfig.ts';
import { pfEnabled } from '../../openbsd/pfctl.ts';
import { sysctlValue } from '../../openbsd/sysctl.ts';
import { ALL_LOST } from '../status/pool-findings.ts';
import {
  FORWARDING,
  isFor,
  lacksRule,
  lastRules,
  mainRules,
  type Observation,
  ourRules,
  tableOf,
} from './observation.ts';
import { bypasses, hookIndex } from './owners-rules.ts';

const vipsOf = ({ topology, pools }: Observation) =>
  topology.vips.filter(({ address }) => pools.some((pool) => pool.address === address));

/** `peers` are the other gateways that answer; `alone` says that some do not. */
function vips(observed: Observation, peers: Observation[], alone: boolean): Outcome {
  const problems = vipsOf(observed).flatMap((vip): Problem[] => {
    const [own, ...others] = [observed, ...peers].map(({ facts }) => vipStatus(vip, facts.get(interfaces)));
    const holders = [own!, ...others].filter(isHeld).length;
    if (own!.role === 'missing') return [{ cause: `no interface has ${vip.address}`, fix: APPLY }];
    if (own!.role === 'init')
      return [
        {
          cause: `${own!.interface}, with ${vip.address}, is down or has no link`,
          fix: `see to the cable, then ${APPLY}`,
        },
      ];
    return when(holders > 1 || (holders === 0 && !alone), {
      cause: `${vip.address} has ${holders > 1 ? 'two masters' : 'no master'}`,
      fix: 'see that the switch and your own pf rules pass CARP (protocol 112, to 224.0.0.18)',
    });
  });
  return passUnless(problems);
}

function anchorProblems({ facts }: Observation): Problem[] {
  const main = facts.get(mainRules);
  const anchors = { ocpgw: facts.get(ourRules), 'ocpgw-last': facts.get(lastRules) };
  const above = bypasses(main);
  return [
    ...Object.entries(anchors).flatMap(([name, rules]) => [
      ...when(hookIndex(main, name) < 0, {
        cause: `the rules that pf has loaded do not call the anchor "${name}"`,
        fix: APPLY,
      }),
      ...when(rules.length === 0, { cause: `the pf anchor "${name}" is empty`, fix: APPLY }),
    ]),
    ...when(above.length, {
      cause: 'rules above the anchor "ocpgw" can take packets past its blocks and redirects',
      detail: above.join('\n'),
      fix: `${APPLY}, which moves its hook above them`,
    }),
  ];
}

function forwarding(observed: Observation): Outcome {
  const { facts } = observed;
  const names = [...new Set(observed.pools.map(({ family }) => FORWARDING[family]))];
  return passUnless([
    ...when(!facts.get(pfEnabled), { cause: 'pf is disabled', fix: 'run "pfctl -e" there' }),
    ...anchorProblems(observed),
    ...names.flatMap((name) =>
      when(facts.get(sysctlValue(name)) === '0', { cause: `${name} is off`, fix: APPLY }),
    ),
  ]);
}

/** A missing frontend is a failure. A backend that has never been up is not, as the cluster may not exist yet. */
export function served({ facts, configured, cluster }: Observation, pool: PoolHealth): Outcome {
  const { name, address, port } = pool;
  const where = endpoint(address, port);
  if (inService(pool).length === 0) return notChecked(`no member in service for ${port}`);
  const missing = (why: string, fix = APPLY) =>
    passUnless([{ cause: `no frontend on ${where}: ${why}`, fix }]);
  if (!facts.get(relaydSummary)) return missing('relayd is not running');
  if (serviceOf(pool, facts.get(relaydSummary)) && !pool.frontend)
    return missing(`${name} has been disabled with relayctl`, 'run "rcctl restart relayd" there');
  if (!pool.frontend) return missing(`relayd does not serve ${name}`);
  const listens = configured.get(pool.site?.relay ?? name);
  if (listens?.address && (listens.address !== address || listens.port !== port))
    return missing(`${name} listens on ${endpoint(listens.address, listens.port)}`);

  if (healthy(pool).length > 0) {
    if (lacksRule(pool, facts)) return missing(`pf has no rule for ${name}`);
    return passUnless([], [...new Set(healthy(pool).map((member) => member.name))].join(', '));
  }
  if (!pool.hasServed || cluster?.bootstrap) return notChecked('the frontend is there; no backend yet');
  const lost = pool.members.filter(({ drained, name }) => !drained && name !== 'bootstrap');
  const detail = lost.map((member) => `${member.name}: ${member.why ?? member.state}`).join('\n');
  return passUnless([
    { cause: `${where} has a frontend, and has lost every backend`, detail, fix: ALL_LOST },
  ]);
}

/** A node answers its neighbour directly, past the gateway, unless the neighbour's address is translated. */
function hairpin(observed: Observation): Outcome {
  const rules = observed.facts.get(ourRules);
  const translated = (address: string) =>
    rules.some((rule) => `${rule} `.includes(` tagged ${tagOf(address)} nat-to ${address} `));
  const addresses = observed.pools
    .filter((pool) => !isRelay(pool) && inService(pool).length > 0)
    .map(({ address }) => address);
  return passUnless(
    [...new Set(addresses)].flatMap((address) =>
      when(!translated(address), {
        cause: `pf does not translate the nodes' neighbours to ${address}, so the answers would pass the gateway by`,
        fix: APPLY,
      }),
    ),
  );
}

function ignitionPrivate({ facts, pools, cluster }: Observation): Outcome {
  const rules = facts.get(ourRules);
  const redirects = rules.findIndex((rule) => rule.startsWith('anchor') && rule.includes('relayd/'));
  const guards = rules
    .slice(0, redirects < 0 ? undefined : redirects)
    .filter((rule) => /^block \w+ in quick (?!on)/.test(rule));
  const bare = (source: string) => source.replace(source.includes(':') ? /\/128$/ : /\/32$/, '');
  const problems = pools
    .filter(({ kind }) => kind === 'machine-config')
    .flatMap(({ address, port, allowFrom = [] }) => {
      const where = endpoint(address, port);
      const table = /from ! <([^>]+)>/.exec(guards.find((rule) => isFor(rule, address, port)) ?? '')?.[1];
      if (!table)
        return [{ cause: `no pf rule keeps others from ${where}, which hands out credentials`, fix: APPLY }];
      const admitted = facts.get(tableOf(table));
      const strangers = admitted.filter((source) => !allowFrom.map(bare).includes(source));
      const barred = addressesOf(hostsOf(cluster!)).filter((host) => !admitted.includes(host));
      const fix = `${APPLY}, or "pfctl -a ocpgw -f /etc/ocpgw/pf.conf" there`;
      return [
        ...when(strangers.length, { cause: `pf also lets ${strangers.join(', ')} reach ${where}`, fix }),
        ...when(barred.length, { cause: `pf keeps ${barred.join(', ')} from ${where}`, fix }),
      ];
    });
  return passUnless(problems);
}

export const statsPorts = (pools: PoolHealth[]) =>
  pools
    .filter(({ kind, follows }) => kind === 'ingress' && !follows)
    .map(({ address, check }) => ({ address, port: check.port }));

function statsPrivate({ facts, pools, configured }: Observation): Outcome {
  const ports = new Set(statsPorts(pools).map(({ port }) => port));
  const nodes = pools.flatMap(({ members }) => members.map(({ address }) => address));
  const vips = pools.map(({ address }) => address);
  const ours = (rule: string) => [...vips, ...nodes].some((address) => `${rule} `.includes(` ${address} `));
  const rules = [...facts.get(mainRules), ...facts.get(ourRules)].filter(
    (rule) =>
      ours(rule) &&
      [...ports].some((port) => new RegExp(` rdr-to .*port ${port}\\b|port = ${port} .*rdr-to`).test(rule)),
  );
  const redirects = [...configured].filter(
    ([, one]) => ports.has(one.targetPort) && vips.includes(one.address ?? ''),
  );
  return passUnless([
    ...redirects.map(([name, { place, targetPort }]) => ({
      place,
      cause: `relayd's ${name} forwards to the routers' statistics on ${targetPort}`,
      fix: 'remove it, and restart relayd',
    })),
    ...rules.map((detail) => ({
      cause: "a pf rule forwards to the routers' statistics",
      detail,
      fix: 'remove it',
    })),
  ]);
}

export function pathOutcomes(observed: Observation, peers: Observation[], alone: boolean): Outcomes {
  const servedAll = (wanted: PoolHealth['kind']) =>
    worst(observed.pools.filter(({ kind }) => kind === wanted).map((pool) => served(observed, pool)));
  const common = { vips: vips(observed, peers, alone), forwarding: forwarding(observed) };
  if (!observed.cluster) return { ...common, services: servedAll('service') };
  return {
    ...common,
    api: servedAll('api'),
    'machine-config': servedAll('machine-config'),
    ingress: servedAll('ingress'),
    // Ironic need not run once the hosts are installed, so to have lost its backends is no fault.
    ironic: worst(
      observed.pools
        .filter(({ kind }) => kind === 'ironic')
        .map((pool) => served(observed, { ...pool, hasServed: false })),
    ),
    hairpin: hairpin(observed),
    'ignition-private': ignitionPrivate(observed),
    'stats-private': statsPrivate(observed),
  };
}
