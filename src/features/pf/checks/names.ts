// The rules whose effect changes when the name of an interface comes to stand for the VIPs.
import type { Problem } from '../../../lib/errors.ts';
import { coversPort } from '../printed.ts';
import type { Vip } from '../../../inventory/topology/types.ts';
import { listAfter, listAt, PF_CONF, type PfRule } from '../conf.ts';
import { parseName } from '../hosts.ts';
import { correctedLines, meaningOf, namesIn, type Name } from './gains.ts';
import {
  entrances,
  fitsProtocol,
  interfaceOf,
  isOn,
  isOnlyForOurClients,
  membersFitted,
  redirects,
} from './traffic.ts';
import { at, type Subject } from '../../context.ts';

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
    const lines = correctedLines(
      subject,
      statement,
      own.map(({ name }) => name),
    );
    const otherwise = own.find((shift) => shift.otherwise)?.otherwise;
    return {
      ...at(subject, statement),
      cause: [...new Set(causes)].join('; '),
      fix: [
        `${lines.length > 0 ? 'write it as follows' : 'remove it'}, and run "pfctl -f ${PF_CONF}"`,
        ...lines,
        ...(otherwise
          ? ['or, to close the cluster to these clients too, add below the block', otherwise]
          : []),
      ].join('\n'),
    };
  });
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
  return targets.map(({ name, keyword }) => ({
    name: { ...name, isTarget: true },
    effect: `${keyword} would rotate over the VIPs`,
  }));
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
