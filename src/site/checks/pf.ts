import type { Problem } from '../../errors.ts';
import { pfEnabled } from '../../openbsd/pfctl.ts';
import type { Pool } from '../../topology/types.ts';
import { holds, inRange } from '../net.ts';
import { names } from '../owner.ts';
import { callsRelayd, PF_CONF, type PfRule } from '../pf-conf.ts';
import { sources } from '../sources.ts';
import { at, isPair, isServed, warningAt, type Subject } from './subject.ts';

export function checkPf(subject: Subject): Problem[] {
  return [...checkEnabled(subject), ...checkRotation(subject), ...checkRelaydAnchor(subject)];
}

function checkEnabled(subject: Subject): Problem[] {
  const setting = subject.owner.rc.get('pf');
  const fix =
    'see that /etc/pf.conf lets you in, then run "rcctl enable pf; pfctl -f /etc/pf.conf; pfctl -e"';
  if (setting?.value === 'NO') return [{ ...at(subject, setting), cause: 'pf is disabled at boot', fix }];
  if (subject.facts.get(pfEnabled)) return [];
  return [{ place: subject.topology.gateway.name, cause: 'pf is disabled', fix }];
}

/** An interface name stands for all its addresses, and a translation takes turns among them. */
function checkRotation(subject: Subject): Problem[] {
  const { topology, owner } = subject;
  return owner.pf.rules.flatMap((rule) =>
    rule.natTo.flatMap((target) => {
      const word = target.replace(/[()]/g, '');
      const gained = topology.vips.filter((vip) => {
        const holder = isPair(subject)
          ? { name: 'carp', groups: [] }
          : owner.interfaces.find(({ name }) => name === vip.interface);
        return holder && names(word, holder) && (rule.family ?? vip.family) === vip.family;
      });
      if (gained.length === 0) return [];
      return {
        ...at(subject, rule),
        cause: `"nat-to ${target}" would start to rotate over the VIPs (${gained.map((vip) => vip.address).join(', ')})`,
        fix: `write ${isPair(subject) ? 'the address that you mean' : `"${target.replace(word, `${word}:0`)}", which leaves aliases out`}, and run "pfctl -f ${PF_CONF}"`,
      };
    }),
  );
}

function checkRelaydAnchor(subject: Subject): Problem[] {
  const calls = subject.owner.pf.rules.filter(callsRelayd);
  const [first] = calls;
  if (!first || subject.topology.pools.length === 0) return [];
  const hook = hookLine(subject);
  if (hook !== undefined && first.top < hook) {
    return [
      {
        ...at(subject, first),
        cause:
          "relayd's anchor stands above ours, so the rules that limit who reaches the VIPs would not apply",
        fix: `move the ocpgw block at ${PF_CONF}:${hook} above line ${first.top}, and run "pfctl -f ${PF_CONF}"`,
      },
    ];
  }
  const isWhole = ({ nested, words }: PfRule) =>
    !nested && words.slice(2).every((word) => /^(in|all|quick)$/.test(word));
  if (calls.some(isWhole)) return [];
  return [
    {
      ...at(subject, first),
      cause: "only some packets reach relayd's anchor, and the VIPs need all to",
      fix: `write a plain 'anchor "relayd/*"' outside any braces, and run "pfctl -f ${PF_CONF}";\n"listen on ... interface" in relayd.conf keeps a redirect of yours to one interface`,
    },
  ];
}

/** Where our block is, if it is there already: its owner may have moved it. */
function hookLine({ facts }: Subject): number | undefined {
  const lines = facts.get(sources).files.get(PF_CONF)?.split('\n') ?? [];
  return lines.findIndex((line) => line.trim() === '# BEGIN ocpgw') + 1 || undefined;
}

export function pfWarnings(subject: Subject): string[] {
  const { rules, hookTop } = subject.owner.pf;
  const hook = hookLine(subject) ?? hookTop ?? Infinity;
  const lastPass = rules.findLastIndex((rule) => rule.action === 'pass' && rule.matchesAll && !rule.nested);
  return rules.flatMap((rule, index) => {
    const warn = (text: string) => warningAt(subject, rule, text);
    if (rule.rdrTo.some((target) => isServed(subject, target))) {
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

function translatesRoutedClients({ topology }: Subject, { natTo, from }: PfRule): boolean {
  const onLink = topology.links.flatMap((link) => [link.network, `${link.interface}:network`]);
  const sparesThem = from.length > 0 && from.every((host) => onLink.includes(host.replace(/[()]/g, '')));
  return natTo.length > 0 && !sparesThem;
}

/** Whether a rule might match a connection to a pool, on its way in or on its way out to a member. */
function mayMatch({ topology, owner }: Subject, rule: PfRule, pool: Pool): boolean {
  const any = <T>(list: T[], test: (item: T) => boolean) => list.length === 0 || list.some(test);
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
