// Whether one of the owner's rules, as pfctl expanded it, fits the cluster's traffic.
import { overlap, span } from '../../../lib/address.ts';
import type { Interface } from '../../../openbsd/ifconfig.ts';
import { coversPort, isOnInterface, isUnconditional, type PrintedRule } from '../printed.ts';
import type { Pool } from '../../../inventory/topology/types.ts';
import { addressesOf, holdsAddress, rangeOf } from '../hosts.ts';
import type { Subject } from '../../context.ts';

export const expandedRules = ({ owner }: Subject) => owner.pf.rules.flatMap(({ expanded }) => expanded);

/** The pools that pf redirects. The others are relays, whose connections end at the VIP. */
export const redirects = ({ topology }: Subject) =>
  topology.pools.filter(({ tls, members }) => !tls && members.length > 0);

/** The interface that carries a pool's VIP. */
export function interfaceOf({ topology }: Subject, pool: Pool): string {
  return (
    topology.vips.find(({ address }) => address === pool.address)?.interface ?? topology.gateway.interface
  );
}

export function isWan({ topology, owner }: Subject, name: string): boolean {
  const egress = owner.interfaces.filter(({ groups }) => groups.includes('egress'));
  return (
    egress.some((each) => (each.carp?.device ?? each.name) === name) &&
    !topology.links.some((link) => link.interface === name)
  );
}

/** The interfaces on which pf may see a client. It sees the traffic of a carp interface on the parent. */
export function clientInterfaces({ owner, carp }: Subject): Interface[] {
  return owner.interfaces.filter(
    ({ name, groups, addresses, carp: isCarp }) =>
      !isCarp &&
      !groups.includes('lo') &&
      name !== carp?.syncInterface &&
      (addresses.length > 0 || owner.interfaces.some((other) => other.carp?.device === name)),
  );
}

export function isOn({ owner }: Subject, rule: PrintedRule, name: string): boolean {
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
export function entrances(subject: Subject, rule: PrintedRule, pool: Pool): string[] {
  if (rule.direction === 'out' || !fitsProtocol(rule, pool)) return [];
  const openToWan = pool.publish || (pool.allowFrom !== undefined && !pool.internal);
  return clientInterfaces(subject)
    .map(({ name }) => name)
    .filter((name) => isOn(subject, rule, name) && (openToWan || !isWan(subject, name)));
}

export const fitsVip = ({ owner }: Subject, rule: PrintedRule, pool: Pool) =>
  coversPort(rule, pool.port) && holdsAddress(owner, rule.to, pool.address);

/** The members for which a rule fits a redirected connection, which it sees with their address and port. */
export function membersFitted({ owner }: Subject, rule: PrintedRule, pool: Pool): string[] {
  if (!coversPort(rule, pool.targetPort)) return [];
  return pool.members
    .map(({ address }) => address)
    .filter((address) => holdsAddress(owner, rule.to, address));
}

/** The sources of a rule; undefined if they are not a plain list. */
function sourcesOf({ owner }: Subject, { from }: PrintedRule) {
  if (from.not) return undefined;
  const [, dynamic] = /^\((.*)\)$/.exec(from.name) ?? [];
  const ranges = (dynamic ? addressesOf(owner.interfaces, dynamic) : [from.name]).map(rangeOf);
  return ranges.every((range) => range !== undefined) ? ranges : undefined;
}

export function mayShareClients(subject: Subject, a: PrintedRule, b: PrintedRule): boolean {
  const [first, second] = [sourcesOf(subject, a), sourcesOf(subject, b)];
  return !first || !second || first.some((one) => second.some((other) => overlap(one, other)));
}

/** The clients whom our last anchor passes: those of the cluster's networks, and of the pool's `allowFrom`. */
function ourClients({ topology }: Subject, pool: Pool) {
  return [...topology.links.map(({ network }) => network), ...(pool.allowFrom ?? [])].map(span);
}

/** Whether a rule is about our clients alone, by its sources or its interface. */
export function isOnlyForOurClients(subject: Subject, rule: PrintedRule, pool: Pool): boolean {
  const sources = sourcesOf(subject, rule);
  if (!sources) return entrances(subject, rule, pool).every((name) => name === interfaceOf(subject, pool));
  const ours = ourClients(subject, pool);
  return sources.every(({ first, last }) => ours.some((range) => range.first <= first && last <= range.last));
}

/** The owner's passes that let some of a rule's clients in to the pool's members. */
export function passesFor(subject: Subject, rule: PrintedRule, pool: Pool): PrintedRule[] {
  const ways = entrances(subject, rule, pool);
  return expandedRules(subject).filter(
    (pass) =>
      pass.action === 'pass' &&
      entrances(subject, pass, pool).some((name) => ways.includes(name)) &&
      mayShareClients(subject, pass, rule) &&
      membersFitted(subject, pass, pool).length > 0,
  );
}

/** pf passes what no rule matches, unless a block stands for everything else. */
export function blocksByDefault(subject: Subject): boolean {
  return expandedRules(subject).some(
    (rule) => rule.action === 'block' && rule.direction !== 'out' && !rule.on && isUnconditional(rule),
  );
}
