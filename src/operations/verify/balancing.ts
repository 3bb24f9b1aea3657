// How relayd has been told to balance and to probe a cluster's pools.
import { PF_CONF, pfFiles } from '../../features/pf/conf.ts';
import { relaydSummary } from '../../features/relayd/relayctl.ts';
import type { Configured } from '../../features/relayd/settings.ts';
import { APPLY, type PoolHealth, when } from '../../features/status.ts';
import { notChecked, type Outcome, type Outcomes, passUnless, worst } from '../../features/verdict.ts';
import { REMOVAL_LIMIT } from '../../inventory/openshift.ts';
import { tagOf } from '../../inventory/topology/names.ts';
import { inService } from '../../inventory/topology/pools.ts';
import type { Problem } from '../../lib/errors.ts';
import { readStatements, wordAfter } from '../../openbsd/config/statements.ts';
import { fileState } from '../../openbsd/files.ts';
import { phaseOf } from '../status/phase.ts';
import { CHECK_SCRIPT, isFor, lastRules, mainRules, type Observation, relaydRules } from './observation.ts';
import { quickTimeouts, timeoutOf } from './owners-rules.ts';

/** The file may be right while the running relayd still has an older one. */
const RESTART = `${APPLY}; if it has nothing to do, run "rcctl restart relayd" there`;
/** The routers keep an idle WebSocket open for this long, and the API does the same for a watch. */
const HOUR = 3600;
const DAY = 24 * HOUR;

type Test = (pool: PoolHealth, conf: Configured, observed: Observation) => Outcome;

const failIf = (condition: unknown, { place }: Configured, cause: string, note?: string) =>
  passUnless(when(condition, { place, cause, fix: APPLY }), note);

/** The redirects whose checks decide for this one. */
function deciders(conf: Configured, { configured }: Observation): Configured[] {
  const parents = conf.parents.flatMap((name) => configured.get(name) ?? []);
  return parents.length > 0 ? parents : [conf];
}

const members: Test = (pool, _, { facts }) => {
  const service = facts.get(relaydSummary)?.find(({ name }) => name === pool.name);
  if (!service) return notChecked('no frontend');
  const listed = service.tables.flatMap(({ hosts }) => hosts.map(({ address }) => address));
  const lacking = inService(pool).filter(({ address }) => !listed.includes(address));
  const expected = pool.members.filter(({ drained, state }) => !drained || state === 'drained');
  const extra = listed.filter((host) => !expected.some(({ address }) => address === host));
  return passUnless([
    ...when(lacking.length, {
      cause: `${pool.name} lacks ${lacking.map(({ name }) => name).join(', ')}`,
      fix: RESTART,
    }),
    ...when(extra.length, { cause: `${pool.name} should not have ${extra.join(', ')}`, fix: RESTART }),
  ]);
};

const layer4: Test = ({ name }, conf) =>
  failIf(
    conf.type !== 'redirect',
    conf,
    `${name} is a relay, which ends the client's connection on the gateway`,
  );

/** The setting that keeps a client on one node, in pf's loaded rule or in relayd's file. */
function persistence({ address, port }: PoolHealth, conf: Configured, { facts }: Observation) {
  const rules = facts.get(relaydRules).filter((rule) => isFor(rule, address, port));
  return [...rules, `${conf.mode} ${conf.sticky ? 'sticky-address' : ''}`].map(
    (text) => /source-hash|sticky-address/.exec(text)?.[0],
  );
}

const stateless: Test = (pool, conf, observed) => {
  const kind = persistence(pool, conf, observed).find(Boolean);
  const cause = `${pool.name} has ${kind}, which OpenShift forbids for the API`;
  return passUnless(when(kind, { place: conf.place, cause, fix: RESTART }));
};

const affinity: Test = (pool, conf, observed) =>
  failIf(
    persistence(pool, conf, observed).includes(undefined),
    conf,
    `${pool.name} spreads one client's connections over the routers`,
  );

function scriptProblems({ check: { port, path = '' } }: PoolHealth, { facts }: Observation): Problem[] {
  const script = facts.get(fileState(CHECK_SCRIPT));
  const problem = (cause: string) => [{ place: CHECK_SCRIPT, cause, fix: APPLY }];
  if (!script) return problem('the check script is missing');
  const digit = script.owner === '_relayd' ? 1 : script.group === '_relayd' ? 2 : 3;
  if (!'57'.includes(script.mode.charAt(digit)))
    return problem('_relayd cannot run it, so every router counts as down');
  const text = script.content.toString().replace(/^\s*#.*/gm, '');
  return text.includes(`${path} `) && new RegExp(`\\b${port}\\b`).test(text)
    ? []
    : problem(`does not ask for ${path} on ${port}`);
}

const probe: Test = (pool, own, observed) => {
  const { type, port, path } = pool.check;
  const problems = deciders(own, observed).flatMap(({ place, check, targetPort }) => {
    const [kind = 'nothing', target] = check;
    if (kind === 'script' && target === CHECK_SCRIPT && pool.kind === 'ingress')
      return scriptProblems(pool, observed);
    const problem = (cause: string) => [{ place, cause: `${pool.name} ${cause}`, fix: APPLY }];
    if (kind !== (type === 'script' ? 'http' : type) || target !== path || targetPort !== port) {
      const found = [kind, ...(target?.startsWith('/') ? [target] : [])].join(' ');
      return problem(`is checked by ${found} on ${targetPort}, not by ${path} on ${port}`);
    }
    return pool.kind === 'api' && !check.includes('digest')
      ? problem('is checked with HEAD, which the API refuses')
      : [];
  });
  return passUnless(problems);
};

const timing: Test = ({ name }, own, observed) => {
  const [slowest = own] = deciders(own, observed).sort((a, b) => b.worstCase - a.worstCase);
  const { place, worstCase } = slowest;
  const fix = `${APPLY}; an "interval" of your own in /etc/relayd.conf counts too`;
  const cause = `a failed member can stay in ${name} for ${worstCase} s: (retry + 1) × interval + timeout`;
  return passUnless(when(worstCase > REMOVAL_LIMIT, { place, cause, fix }), `${worstCase} s at most`);
};

/** pf's timeout for a rule that sets none. */
function defaultTimeout({ facts }: Observation): number {
  const set = readStatements(facts.get(pfFiles), PF_CONF).findLast(
    ({ words }) => words[0] === 'set' && words.includes('tcp.established'),
  );
  return set ? Number(wordAfter(set.words, 'tcp.established')) : DAY;
}

/** A connection gets the timeout of the rule that passes it: ours, unless a `pass quick` of the owner's comes first. */
const idleTimeout: Test = ({ name, address, idleTimeout }, _, observed) => {
  const { facts } = observed;
  const fallback = defaultTimeout(observed);
  const passes = facts.get(lastRules).filter((rule) => rule.endsWith(` tagged ${tagOf(address)}`));
  if (passes.length === 0) return notChecked('pf has no rule that passes it');
  const ours = Math.min(...passes.map((rule) => timeoutOf(rule) ?? fallback));
  if (ours <= HOUR && ours === idleTimeout) return notChecked(`the inventory asks for ${idleTimeout} s`);
  const shortest = Math.min(ours, ...quickTimeouts(facts.get(mainRules), fallback));
  const cause = `${name} forgets an idle connection after ${shortest} s, which cuts watches and "oc rsh"`;
  const fix = shortest === ours ? APPLY : `raise tcp.established for the "pass quick" rules of ${PF_CONF}`;
  return passUnless(when(shortest <= HOUR, { cause, fix }), `${shortest} s`);
};

function bootstrap({ cluster, pools }: Observation): Outcome {
  if (!cluster?.bootstrap) return passUnless([]);
  const done = phaseOf(cluster, pools) === 'bootstrap-removable';
  const up = pools.some(({ members }) =>
    members.some(({ name, state }) => name === 'bootstrap' && state === 'up'),
  );
  if (!done || up) return notChecked('still installing');
  const cause = `the control plane is up and the bootstrap host is not, yet ${cluster.bootstrap} is still in the pools`;
  return passUnless([{ cause, fix: 'run "ocpgw-provision bootstrap remove"' }]);
}

export function balancingOutcomes(observed: Observation): Outcomes {
  const each = (test: Test, wanted?: PoolHealth['kind']) =>
    worst(
      observed.pools
        .filter((pool) => inService(pool).length > 0 && pool.kind === (wanted ?? pool.kind))
        .map((pool) => {
          const conf = observed.configured.get(pool.name);
          return conf ? test(pool, conf, observed) : notChecked('not in relayd.conf');
        }),
    );
  return {
    members: each(members),
    bootstrap: bootstrap(observed),
    'layer-4': each(layer4),
    'api-stateless': each(stateless, 'api'),
    'ingress-affinity': each(affinity, 'ingress'),
    'api-probe': each(probe, 'api'),
    'machine-config-probe': each(probe, 'machine-config'),
    'ingress-probe': each(probe, 'ingress'),
    timing: each(timing),
    'idle-timeout': each(idleTimeout),
  };
}
