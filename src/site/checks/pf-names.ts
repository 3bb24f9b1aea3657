// The name of an interface stands for all its addresses, so it comes to stand for the VIPs as well.
import type { Problem } from '../../errors.ts';
import { coversPort } from '../../openbsd/pf-printed.ts';
import type { Vip } from '../../topology/types.ts';
import { pfList } from '../../variables/pf-lists.ts';
import { names } from '../owner.ts';
import { listAfter, listAt, PF_CONF, type Item, type PfRule } from '../pf-conf.ts';
import { addressesOf, isLinkLocal, parseName, rangeOf } from '../pf-hosts.ts';
import { respell, type Edit } from '../pf-spelling.ts';
import {
  entrances,
  fitsProtocol,
  interfaceOf,
  isOn,
  isOnlyForOurClients,
  membersFitted,
  redirects,
} from './pf-traffic.ts';
import { at, isPair, type Subject } from './subject.ts';

/** A name that a rule uses, in the rule itself or in the definition of a table. */
export interface Name extends Item {
  /** The VIPs that it gains, in the address families of the rule. */
  gains: Vip[];
  families: string[];
}

/** A name whose new meaning changes what a rule does. */
export interface Shift {
  name: Name;
  /** Continues a sentence that starts with the name and the VIPs. */
  effect: string;
  /** The line to add instead, if the owner does mean the VIPs. */
  otherwise?: string | undefined;
}

const TRANSLATIONS = ['nat-to', 'binat-to', 'rdr-to', 'divert-to', 'route-to', 'reply-to', 'dup-to'];

export function shiftsOf(subject: Subject, rule: PfRule): Shift[] {
  return [
    ...negations(subject, rule),
    ...translations(subject, rule),
    ...sources(subject, rule),
    ...relays(subject, rule),
  ];
}

/** One problem for each statement, with all its names corrected at once. */
export function shiftProblems(subject: Subject, shifts: Shift[]): Problem[] {
  return [...new Set(shifts.map(({ name }) => name.statement))].map((statement) => {
    const own = shifts
      .filter(({ name }) => name.statement === statement)
      .filter(({ name }, index, all) => all.findIndex((other) => other.name.index === name.index) === index);
    const causes = own.map(({ name, effect }) => {
      const vips = name.gains.map(({ address }) => address).join(', ');
      return `"${name.word}" comes to stand for ${vips} too, so ${effect}`;
    });
    const line = respell(
      subject.owner.sources,
      statement,
      own.map(({ name }) => withoutVips(subject, name)),
    );
    const otherwise = own.find((shift) => shift.otherwise)?.otherwise;
    return {
      ...at(subject, statement),
      cause: [...new Set(causes)].join('; '),
      fix: `write it as follows, and run "pfctl -f ${PF_CONF}"\n${line}${otherwise ? `\nor, to close the cluster to these clients too, add below the block\n${otherwise}` : ''}`,
    };
  });
}

/** The names in a list that gain a VIP, and those in the tables that it lists. */
export function namesIn(subject: Subject, rule: PfRule, items: Item[]): Name[] {
  const families = ['inet', 'inet6'].filter((family) =>
    rule.expanded.some((each) => (each.family ?? family) === family),
  );
  return items.flatMap((item) => {
    if (item.bracket !== '<') {
      const gains = gainsOf(subject, item.word).filter(({ family }) => families.includes(family));
      return gains.length > 0 ? { ...item, gains, families } : [];
    }
    const entries = subject.owner.pf.tables
      .filter(({ words }) => words[2] === item.word && words.includes('{'))
      .flatMap((table) => listAt(table, table.words.indexOf('{')).items)
      .filter(({ word, not, bracket }) => !not && !bracket && /^[a-z]/i.test(word));
    // Other rules may use the table, for either family.
    return namesIn(subject, rule, entries).map((name) => ({
      ...name,
      not: item.not,
      families: ['inet', 'inet6'],
    }));
  });
}

function gainsOf(subject: Subject, word: string): Vip[] {
  const { name, mask, noAliases, remote } = parseName(word);
  if (remote || mask) return [];
  // On a pair each VIP is the first address of a carp interface of its own.
  if (isPair(subject)) return name === 'self' || name === 'carp' ? subject.topology.vips : [];
  return subject.topology.vips.filter((vip) => {
    const holder = subject.owner.interfaces.find((each) => each.name === vip.interface);
    return holder && !noAliases && names(name, holder);
  });
}

/** What a name stands for without the VIPs. */
function meaningOf({ owner, topology }: Subject, word: string, families: string[]): string[] {
  const interfaces = owner.interfaces.map((each) => ({
    ...each,
    addresses: each.addresses.filter(
      ({ address, family }) =>
        families.includes(family) && !topology.vips.some((vip) => vip.address === address),
    ),
  }));
  return [...new Set(addressesOf(interfaces, word))];
}

/**
 * `:0` leaves aliases out, but the owner's too, and of the IPv6 addresses it keeps the link-local one. On a pair it
 * leaves nothing out. Where it is not what the name means today, the name is spelt out.
 */
function hostsFor(subject: Subject, word: string, families: string[]): string[] {
  const { owner, topology } = subject;
  const meant = meaningOf(subject, word, families).filter((address) => !isLinkLocal(address));
  const first = meaningOf(subject, `${word}:0`, families);
  if (!isPair(subject) && meant.every((address) => first.includes(address))) return [`${word}:0`];
  if (parseName(word).name !== 'self') return meant;

  // Names, where they gain nothing, so that the rule goes on following an address that DHCP changes.
  const own = owner.interfaces
    .filter(({ name }) => meaningOf(subject, name, families).length > 0)
    .map(({ name }) => word.replace('self', name))
    .flatMap((name) => (gainsOf(subject, name).length > 0 ? hostsFor(subject, name, families) : name));
  // The gateway's daemons answer on the router's shared address too.
  const shared = topology.vips.filter(
    ({ purpose, family }) => purpose === 'router' && families.includes(family),
  );
  return [...own, ...shared.map(({ address }) => address)];
}

function withoutVips(subject: Subject, { word, index, bracket, families, not, statement }: Name): Edit {
  const hosts = hostsFor(subject, word, families);
  if (hosts.join() === `${word}:0`) return { start: index, end: index + 1, text: `${word}:0` };
  const start = bracket ? index - 1 : index;
  const inList = statement.words.lastIndexOf('{', index) > statement.words.lastIndexOf('}', index);
  // pf cannot negate a list.
  const negated = not && statement.words[start - 1] === '!';
  const items = hosts
    .map((host) => (bracket && !rangeOf(host) ? `(${host})` : host))
    .map((host) => (negated ? `! ${host}` : host));
  return {
    start: negated ? start - 1 : start,
    end: bracket ? index + 2 : index + 1,
    text: inList ? items.join(' ') : pfList(items),
  };
}

/**
 * pfctl makes a rule for each address of a name, so "! igc1" becomes "not the first, or not the second": anything.
 * That is no change where the name has two addresses already. A table, or a name in parentheses, stays one rule.
 */
function negations(subject: Subject, rule: PfRule): Shift[] {
  const items = ['from', 'to'].flatMap((keyword) => listAfter(rule, keyword).items);
  return namesIn(
    subject,
    rule,
    items.filter(({ not, bracket }) => not && !bracket),
  )
    .filter(({ word, gains }) => gains.some(({ family }) => meaningOf(subject, word, [family]).length === 1))
    .map((name) => ({ name, effect: `"! ${name.word}" would match every address` }));
}

function translations(subject: Subject, rule: PfRule): Shift[] {
  const targets = TRANSLATIONS.flatMap((keyword) => {
    // binat-to translates in both directions, so its source is a target too.
    const source =
      keyword === 'binat-to' && rule.words.includes(keyword) ? listAfter(rule, 'from').items : [];
    return namesIn(subject, rule, [...source, ...listAfter(rule, keyword).items]).map((name) => ({
      name,
      keyword,
    }));
  });
  // "af-to inet from A to B" translates to the other family.
  const afTo = rule.words.indexOf('af-to');
  if (afTo >= 0) {
    const other = {
      ...rule,
      expanded: rule.expanded.map((each) => ({ ...each, family: rule.words[afTo + 1] })),
    };
    const source = listAt(rule, afTo + 3);
    const items = [
      ...source.items,
      ...(rule.words[source.end] === 'to' ? listAt(rule, source.end + 1).items : []),
    ];
    targets.push(...namesIn(subject, other, items).map((name) => ({ name, keyword: 'af-to' })));
  }
  return targets.map(({ name, keyword }) => ({ name, effect: `${keyword} would rotate over the VIPs` }));
}

/** We translate the nodes' neighbours to the VIP before the owner's rules see them leave. */
function sources(subject: Subject, rule: PfRule): Shift[] {
  const catches = (vip: Vip) =>
    redirects(subject).some(
      (pool) =>
        pool.address === vip.address &&
        rule.expanded.some(
          (each) =>
            ((each.action === 'block' && each.quick) || each.natTo) &&
            each.direction !== 'in' &&
            fitsProtocol(each, pool) &&
            isOn(subject, each, interfaceOf(subject, pool)) &&
            membersFitted(subject, each, pool).length > 0,
        ),
    );
  return namesIn(subject, rule, listAfter(rule, 'from').items)
    .filter(({ word, not, gains }) => !not && !parseName(word).network && gains.some(catches))
    .map((name) => ({ name, effect: 'this rule would catch the clients that are translated to a VIP' }));
}

/** A relay's connections keep the VIP as their destination, so a pass that was meant for the gateway lets them in. */
function relays(subject: Subject, rule: PfRule): Shift[] {
  if (rule.action !== 'pass') return [];
  return namesIn(subject, rule, listAfter(rule, 'to').items).flatMap((name) => {
    const opened = subject.topology.pools.find(
      (pool) =>
        pool.tls &&
        !pool.allowFrom &&
        name.gains.some(({ address }) => address === pool.address) &&
        rule.expanded.some(
          (each) =>
            coversPort(each, pool.port) &&
            entrances(subject, each, pool).length > 0 &&
            !isOnlyForOurClients(subject, each, pool),
        ),
    );
    if (!opened || name.not || parseName(name.word).network) return [];
    return { name, effect: `this rule would open ${opened.name} to its clients` };
  });
}
