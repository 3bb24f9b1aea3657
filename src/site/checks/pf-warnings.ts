import type { Pool } from '../../topology/types.ts';
import { holds, inRange } from '../net.ts';
import { names } from '../owner.ts';
import type { PfRule } from '../pf-conf.ts';
import { hookLine } from './pf.ts';
import { isServed, warningAt, type Subject } from './subject.ts';

/** The owner's rules that will not do to VIP traffic what they seem to, or will do more. */
export function pfWarnings(subject: Subject): string[] {
  const { rules, hookTop } = subject.owner.pf;
  const hook = hookLine(subject) ?? hookTop ?? Infinity;
  const lastPass = rules.findLastIndex((rule) => rule.action === 'pass' && rule.matchesAll && !rule.nested);
  return rules.flatMap((rule, index) => {
    const warn = (text: string) => warningAt(subject, rule, text);
    const published = subject.topology.pools.find(
      (pool) => pool.publish && forwardsFromWan(subject, rule, pool),
    );
    if (published)
      return warn(`${published.name} is published on the port of this rule, and the two compete for it`);
    // Later rules see what a match rule has translated.
    const oursSeeIt = rule.action === 'match' && rule.top < hook;
    if (!oursSeeIt && rule.rdrTo.some((target) => isServed(subject, target))) {
      return warn('pf redirects a packet only once, so this rule reaches the gateway itself, not the nodes');
    }
    if (!subject.topology.pools.some((pool) => mayMatch(subject, rule, pool))) return [];
    if (rule.top < hook) {
      if (rule.quick)
        return warn('traffic to the VIPs that matches this rule never reaches the ocpgw block below it');
      if (rule.action === 'match' && translatesRoutedClients(subject, rule)) {
        return warn(
          "the nodes will see the gateway's address in place of a routed client's, because of this rule",
        );
      }
    }
    // The stock `block return` is one that a later `pass` overrides anyway.
    const matters = rule.action === 'block' && (rule.quick || index > lastPass);
    return matters ? warn('traffic to the VIPs will bypass this rule') : [];
  });
}

function forwardsFromWan({ owner }: Subject, rule: PfRule, { protocol, port }: Pool): boolean {
  const wan = owner.interfaces.filter(({ groups }) => groups.includes('egress'));
  return (
    rule.rdrTo.length > 0 &&
    any(rule.on, (word) => wan.some((each) => names(word, each))) &&
    any(rule.protocols, (each) => each === protocol) &&
    rule.ports.some((range) => inRange(range, port))
  );
}

function translatesRoutedClients({ topology }: Subject, { natTo, from }: PfRule): boolean {
  const onLink = topology.links.flatMap((link) => [link.network, `${link.interface}:network`]);
  const sparesThem = from.length > 0 && from.every((host) => onLink.includes(host.replace(/[()]/g, '')));
  return natTo.length > 0 && !sparesThem;
}

/** Whether a rule might match a connection to a pool, on its way in or on its way out to a member. */
function mayMatch({ topology, owner }: Subject, rule: PfRule, pool: Pool): boolean {
  // Forwarded packets have no socket, and so no user. A tag is the owner's own.
  if (rule.words.some((word) => word === 'user' || word === 'group')) return false;
  if (rule.words.includes('tagged') && !rule.words.join(' ').includes('! tagged')) return false;
  if ((rule.family ?? pool.family) !== pool.family) return false;
  if (!any(rule.protocols, (protocol) => protocol === pool.protocol)) return false;

  const reaches = (addresses: string[], port: number) =>
    any(rule.ports, (range) => inRange(range, port)) &&
    any(rule.to, (host) =>
      addresses.some((address) => {
        const held = holds(host.replace(/^!/, ''), address);
        return held === undefined || held !== host.startsWith('!');
      }),
    );
  const name = topology.vips.find(({ address }) => address === pool.address)?.interface;
  const lan = owner.interfaces.find((each) => each.name === (name ?? topology.gateway.interface));
  const onLan = any(rule.on, (word) => !lan || names(word.replace(/^!/, ''), lan) !== word.startsWith('!'));
  const members = pool.members.map(({ address }) => address);
  return (
    (rule.direction !== 'out' && rule.natTo.length === 0 && reaches([pool.address], pool.port)) ||
    (rule.direction !== 'in' && onLan && reaches(members, pool.targetPort))
  );
}

/** A rule that lists nothing means any. */
const any = <T>(list: T[], test: (item: T) => boolean) => list.length === 0 || list.some(test);
