// Whether one of the owner's rules, as pfctl expanded it, fits the cluster's traffic.
import { isRelay } from '../../../inventory/topology/pools.ts';
import type { Pool } from '../../../inventory/topology/types.ts';
import { overlap, rangeOf } from '../../../lib/address.ts';
import { once } from '../../../lib/once.ts';
import type { Interface } from '../../../openbsd/ifconfig.ts';
import type { FeatureContext } from '../../context.ts';
import { pfConf } from '../conf.ts';
import { addressesOf, holdsAddress, printedRange } from '../hosts.ts';
import { coversPort, isOnInterface, isUnconditional, type PrintedRule } from '../printed.ts';

const expandedRules = once(({ owner }: FeatureContext) =>
  pfConf(owner).rules.flatMap(({ expanded }) => expanded),
);

/** Each rule's place in the order. What one statement expands to has one place. */
const places = once(({ owner }: FeatureContext) => {
  const entries = pfConf(owner).rules.flatMap(({ expanded }, place) =>
    expanded.map((rule) => [rule, place] as const),
  );
  // A file that is included twice gives the same rules twice, and the first counts.
  return new Map(entries.reverse());
});

export const placeOf = (context: FeatureContext, rule: PrintedRule) => places(context).get(rule)!;

/** The pools that pf redirects. The others are relays, whose connections end at the VIP. */
export const redirects = ({ topology }: FeatureContext) =>
  topology.pools.filter((pool) => !isRelay(pool) && pool.members.length > 0);

/** The interface that carries a pool's VIP. */
export function interfaceOf({ topology }: FeatureContext, pool: Pool): string {
  return (
    topology.vips.find(({ address }) => address === pool.address)?.interface ?? topology.gateway.interface
  );
}

export function isWan({ topology, owner }: FeatureContext, name: string): boolean {
  const egress = owner.interfaces.filter(({ groups }) => groups.includes('egress'));
  return (
    egress.some((each) => (each.carp?.device ?? each.name) === name) &&
    !topology.links.some((link) => link.interface === name)
  );
}

/** The interfaces on which pf may see a client. It sees the traffic of a carp interface on the parent. */
export function clientInterfaces({ owner, carp }: FeatureContext): Interface[] {
  return owner.interfaces.filter(
    ({ name, groups, addresses, carp: isCarp }) =>
      !isCarp &&
      !groups.includes('lo') &&
      name !== carp?.syncInterface &&
      (addresses.length > 0 || owner.interfaces.some((other) => other.carp?.device === name)),
  );
}

export function isOn({ owner }: FeatureContext, rule: PrintedRule, name: string): boolean {
  return isOnInterface(rule, owner.interfaces.find((each) => each.name === name) ?? { name, groups: [] });
}

/** A forwarded packet has no socket, so a rule with a user or a group is about the gateway's own. */
export function fitsProtocol(rule: PrintedRule, { family, protocol }: Pool): boolean {
  return (
    (rule.family ?? family) === family &&
    (rule.protocol ?? protocol) === protocol &&
    !rule.conditions.some((condition) => /^(user|group) /.test(condition))
  );
}

/** The interfaces on which a rule meets a pool's clients as they come in. We close the WAN to most pools. */
export function entrances(context: FeatureContext, rule: PrintedRule, pool: Pool): string[] {
  if (rule.direction === 'out' || !fitsProtocol(rule, pool)) return [];
  const openToWan = pool.publish || (pool.allowFrom !== undefined && !pool.internal);
  return clientInterfaces(context)
    .map(({ name }) => name)
    .filter((name) => isOn(context, rule, name) && (openToWan || !isWan(context, name)));
}

export const fitsVip = ({ owner }: FeatureContext, rule: PrintedRule, pool: Pool) =>
  coversPort(rule, pool.port) && holdsAddress(owner, rule.to, pool.address);

/** The members for which a rule fits a redirected connection, which it sees with their address and port. */
export function membersFitted({ owner }: FeatureContext, rule: PrintedRule, pool: Pool): string[] {
  if (!coversPort(rule, pool.targetPort)) return [];
  return pool.members
    .map(({ address }) => address)
    .filter((address) => holdsAddress(owner, rule.to, address));
}

/** The sources of a rule; undefined if they are not a plain list. */
function sourcesOf({ owner }: FeatureContext, { from }: PrintedRule) {
  if (from.not) return undefined;
  const [, dynamic] = /^\((.*)\)$/.exec(from.name) ?? [];
  const ranges = (dynamic ? addressesOf(owner.interfaces, dynamic) : [from.name]).map(printedRange);
  return ranges.every((range) => range !== undefined) ? ranges : undefined;
}

type Sources = ReturnType<typeof sourcesOf>;

const mayOverlap = (first: Sources, second: Sources) =>
  !first || !second || first.some((one) => second.some((other) => overlap(one, other)));

/** The clients whom our last anchor passes: those of the cluster's networks, and of the pool's `allowFrom`. */
function ourClients({ topology }: FeatureContext, pool: Pool) {
  const networks = [...topology.links, ...topology.subnets].map(({ network }) => network);
  return [...networks, ...(pool.allowFrom ?? [])].map(rangeOf);
}

/** Whether a rule is about our clients alone, by its sources or its interface. */
export function isOnlyForOurClients(context: FeatureContext, rule: PrintedRule, pool: Pool): boolean {
  const sources = sourcesOf(context, rule);
  if (!sources) return entrances(context, rule, pool).every((name) => name === interfaceOf(context, pool));
  const ours = ourClients(context, pool);
  return sources.every(({ first, last }) => ours.some((range) => range.first <= first && last <= range.last));
}

/** The owner's passes that fit a pool's members. Many rules are set against each, so they are found only once. */
const passesTo = once((context: FeatureContext) =>
  once((pool: Pool) =>
    expandedRules(context)
      .filter((pass) => pass.action === 'pass' && membersFitted(context, pass, pool).length > 0)
      .map((pass) => ({ pass, ways: entrances(context, pass, pool), sources: sourcesOf(context, pass) })),
  ),
);

/** The owner's passes that let some of a rule's clients in to the pool's members. */
export function passesFor(context: FeatureContext, rule: PrintedRule, pool: Pool): PrintedRule[] {
  const [ways, sources] = [entrances(context, rule, pool), sourcesOf(context, rule)];
  return passesTo(context)(pool)
    .filter((other) => mayOverlap(other.sources, sources) && other.ways.some((name) => ways.includes(name)))
    .map(({ pass }) => pass);
}

/** pf passes what no rule matches, unless a block stands for everything else. */
export const blocksByDefault = once((context: FeatureContext) =>
  expandedRules(context).some(
    (rule) => rule.action === 'block' && rule.direction !== 'out' && !rule.on && isUnconditional(rule),
  ),
);
