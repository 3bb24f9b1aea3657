// The name of an interface stands for all its addresses, so it gains the VIPs. This finds such names, and respells them.
import type { Vip } from '../../../inventory/topology/types.ts';
import { isIpv6 } from '../../../lib/address.ts';
import { once } from '../../../lib/once.ts';
import { standsFor } from '../../../openbsd/config/owner.ts';
import type { Statement } from '../../../openbsd/config/statements.ts';
import { type FeatureContext, isPair } from '../../context.ts';
import { type Item, listAfter, listAt, pfConf, type PfRule } from '../conf.ts';
import { addressesOf, isLinkLocal, parseName, printedRange } from '../hosts.ts';
import { type Edit, respell } from '../spelling.ts';
import { pfList } from '../variables/lists.ts';

/** A name that a rule uses, in the rule itself or in the definition of a table. */
export interface Name extends Item {
  /** The VIPs that it gains, in the address families of the rule. */
  gains: Vip[];
  families: string[];
  /** Whether packets are translated or routed to it. */
  isTarget?: boolean;
}

/** The entries of a table that may be names. A table can be long, and many rules can use it. */
const namedEntries = once((table: Statement) => {
  const start = table.words.indexOf('{');
  const items = start < 0 ? [] : listAt(table, start).items;
  return items.filter(({ word, not, bracket }) => !not && !bracket && /^[a-z]/i.test(word));
});

/** The names in a list that gain a VIP, and those in the tables that it lists. */
export function namesIn(context: FeatureContext, rule: PfRule, items: Item[]): Name[] {
  const families = ['inet', 'inet6'].filter((family) =>
    rule.expanded.some((each) => (each.family ?? family) === family),
  );
  return items.flatMap((item) => {
    if (item.bracket !== '<') {
      const gains = gainsOf(context, item.word).filter(({ family }) => families.includes(family));
      return gains.length > 0 ? { ...item, gains, families } : [];
    }
    const entries = pfConf(context.owner)
      .tables.filter(({ words }) => words[2] === item.word)
      .flatMap(namedEntries);
    // Other rules may use the table, for either family.
    return namesIn(context, rule, entries).map((name) => ({
      ...name,
      not: item.not,
      families: ['inet', 'inet6'],
    }));
  });
}

function gainsOf(context: FeatureContext, word: string): Vip[] {
  const { name, mask, noAliases, remote } = parseName(word);
  if (remote || mask) return [];
  // On a pair each VIP is the first address of a carp interface of its own.
  if (isPair(context)) return name === 'self' || name === 'carp' ? context.topology.vips : [];
  return context.topology.vips.filter((vip) => {
    const holder = context.owner.interfaces.find((each) => each.name === vip.interface);
    return holder && !noAliases && standsFor(name, holder);
  });
}

/** What a name stands for without the VIPs. */
export function meaningOf({ owner, topology }: FeatureContext, word: string, families: string[]): string[] {
  const interfaces = owner.interfaces.map((each) => ({
    ...each,
    addresses: each.addresses.filter(
      ({ address, family }) =>
        families.includes(family) && !topology.vips.some((vip) => vip.address === address),
    ),
  }));
  return [...new Set(addressesOf(interfaces, word))];
}

/** A statement in which these names mean what they do today. It has no lines if they mean nothing but the VIPs. */
export function correctedLines(context: FeatureContext, statement: Statement, found: Name[]): string[] {
  const hosts = found.map((name) => hostsFor(context, name));
  if (hosts.some(({ length }) => length === 0)) return [];
  const line = (each: Name[], ...more: Edit[]) =>
    respell(context.owner.sources, statement, [...more, ...each.map((name) => editFor(context, name))]);

  // The addresses that one rule translates to must be of one family.
  const isMixed = (list: string[]) => list.length > 1 && list.some(isIpv6) && !list.every(isIpv6);
  const mustSplit = found.some(({ isTarget }, index) => isTarget && isMixed(hosts[index] ?? []));
  if (!mustSplit || statement.words[0] === 'table') return [line(found)];
  const start = placeOfFamily(statement);
  return ['inet', 'inet6'].map((family) =>
    line(
      found.map((name) => ({ ...name, families: [family] })),
      { start, end: start, text: family },
    ),
  );
}

function placeOfFamily(rule: Statement): number {
  if (rule.words.includes('on')) return listAfter(rule, 'on').end;
  return rule.words.findIndex((word) => /^(proto|from|to|all|\w+-to)$/.test(word));
}

/**
 * `:0` leaves aliases out, but the owner's too, and of the IPv6 addresses it keeps only the link-local one. On a pair
 * it leaves nothing out. What it cannot say is spelt out.
 */
function hostsFor(context: FeatureContext, name: Name): string[] {
  const { word, families, isTarget } = name;
  const meant = meaningOf(context, word, families).filter((address) => !isLinkLocal(address));
  const first = meaningOf(context, `${word}:0`, families);
  const missing = meant.filter((address) => !first.includes(address));
  if (!isPair(context) && missing.length === 0) return [`${word}:0`];
  if (isTarget) return meant;

  const group = parseName(word).name;
  const members = context.owner.interfaces.filter(
    (each) => standsFor(group, each) && each.addresses.length > 0,
  );
  if (members.some((each) => each.name === group)) return [`${word}:0`, ...missing];
  // Names, where they gain nothing, so that the rule goes on following an address that DHCP changes.
  const own = members
    .map((each) => word.replace(group, each.name))
    .flatMap((each) =>
      gainsOf(context, each).length > 0 ? hostsFor(context, { ...name, word: each }) : each,
    );
  // The gateway's daemons answer on the router's shared address too.
  const shared = context.topology.vips.filter(
    ({ purpose, family }) => purpose === 'router' && families.includes(family),
  );
  return [...own, ...shared.map(({ address }) => address)];
}

function editFor(context: FeatureContext, name: Name): Edit {
  const { word, index, bracket, statement } = name;
  const hosts = hostsFor(context, name);
  if (hosts.join() === `${word}:0`) return { start: index, end: index + 1, text: `${word}:0` };

  const start = bracket ? index - 1 : index;
  const inList = statement.words.lastIndexOf('{', index) > statement.words.lastIndexOf('}', index);
  // pf cannot negate a list.
  const negated = statement.words[start - 1] === '!';
  const items = hosts
    .map((host) => (bracket && !printedRange(host) ? `(${host})` : host))
    .map((host) => (negated ? `! ${host}` : host));
  return {
    start: negated ? start - 1 : start,
    end: bracket ? index + 2 : index + 1,
    text: inList ? items.join(' ') : pfList(items),
  };
}
