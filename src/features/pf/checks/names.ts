// The rules whose effect changes when the name of an interface comes to stand for the VIPs.
import { isRelay } from '../../../inventory/topology/pools.ts';
import type { Vip } from '../../../inventory/topology/types.ts';
import type { Problem } from '../../../lib/errors.ts';
import { type FeatureContext, locate } from '../../context.ts';
import { listAfter, listAt, PF_CONF, type PfRule } from '../conf.ts';
import { parseName } from '../hosts.ts';
import { coversPort } from '../printed.ts';
import { correctedLines, meaningOf, type Name, namesIn } from './gains.ts';
import {
  entrances,
  fitsProtocol,
  interfaceOf,
  isOn,
  isOnlyForOurClients,
  membersFitted,
  redirects,
} from './traffic.ts';

/** A name whose new meaning changes what a rule does. */
export interface Shift {
  name: Name;
  /** Continues a sentence that starts with the name and the VIPs. */
  effect: string;
  /** The line to add instead, if the owner does mean the VIPs. */
  otherwise?: string | undefined;
}

const TRANSLATIONS = ['nat-to', 'binat-to', 'rdr-to', 'divert-to', 'route-to', 'reply-to', 'dup-to'];

export function shiftsOf(context: FeatureContext, rule: PfRule): Shift[] {
  return [
    ...negations(context, rule),
    ...translations(context, rule),
    ...sources(context, rule),
    ...relays(context, rule),
  ];
}

/** One problem for each statement, with all its names corrected at once. */
export function shiftProblems(context: FeatureContext, shifts: Shift[]): Problem[] {
  return [...new Set(shifts.map(({ name }) => name.statement))].map((statement) => {
    const own = shifts
      .filter(({ name }) => name.statement === statement)
      .filter(({ name }, index, all) => all.findIndex((other) => other.name.index === name.index) === index);
    const causes = own.map(({ name, effect }) => {
      const vips = name.gains.map(({ address }) => address).join(', ');
      return `"${name.word}" comes to stand for ${vips} too, so ${effect}`;
    });
    const lines = correctedLines(
      context,
      statement,
      own.map(({ name }) => name),
    );
    const otherwise = own.find((shift) => shift.otherwise)?.otherwise;
    return {
      ...locate(context, statement),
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
function negations(context: FeatureContext, rule: PfRule): Shift[] {
  const items = ['from', 'to'].flatMap((keyword) => listAfter(rule, keyword).items);
  return namesIn(
    context,
    rule,
    items.filter(({ not, bracket }) => not && !bracket),
  )
    .filter(({ word, gains }) => gains.some(({ family }) => meaningOf(context, word, [family]).length === 1))
    .map((name) => ({ name, effect: `"! ${name.word}" would match every address` }));
}

function translations(context: FeatureContext, rule: PfRule): Shift[] {
  const targets = TRANSLATIONS.flatMap((keyword) => {
    // binat-to translates in both directions, so its source is a target too.
    const source =
      keyword === 'binat-to' && rule.words.includes(keyword) ? listAfter(rule, 'from').items : [];
    return namesIn(context, rule, [...source, ...listAfter(rule, keyword).items]).map((name) => ({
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
    targets.push(...namesIn(context, other, items).map((name) => ({ name, keyword: 'af-to' })));
  }
  return targets.map(({ name, keyword }) => ({
    name: { ...name, isTarget: true },
    effect: `${keyword} would rotate over the VIPs`,
  }));
}

/** We translate the nodes' neighbours to the VIP before the owner's rules see them leave. */
function sources(context: FeatureContext, rule: PfRule): Shift[] {
  const catches = (vip: Vip) =>
    redirects(context).some(
      (pool) =>
        pool.address === vip.address &&
        rule.expanded.some(
          (each) =>
            ((each.action === 'block' && each.quick) || each.natTo) &&
            each.direction !== 'in' &&
            fitsProtocol(each, pool) &&
            isOn(context, each, interfaceOf(context, pool)) &&
            membersFitted(context, each, pool).length > 0,
        ),
    );
  return namesIn(context, rule, listAfter(rule, 'from').items)
    .filter(({ word, not, gains }) => !not && !parseName(word).network && gains.some(catches))
    .map((name) => ({ name, effect: 'this rule would catch the clients that are translated to a VIP' }));
}

/** A relay's connections keep the VIP as their destination, so a pass that was meant for the gateway lets them in. */
function relays(context: FeatureContext, rule: PfRule): Shift[] {
  if (rule.action !== 'pass') return [];
  return namesIn(context, rule, listAfter(rule, 'to').items).flatMap((name) => {
    const opened = context.topology.pools.find(
      (pool) =>
        isRelay(pool) &&
        !pool.allowFrom &&
        name.gains.some(({ address }) => address === pool.address) &&
        rule.expanded.some(
          (each) =>
            coversPort(each, pool.port) &&
            entrances(context, each, pool).length > 0 &&
            !isOnlyForOurClients(context, each, pool),
        ),
    );
    if (!opened || name.not || parseName(name.word).network) return [];
    return { name, effect: `this rule would open ${opened.name} to its clients` };
  });
}
