import type { Pool } from '../../../inventory/topology/types.ts';
import { type FeatureContext, warningAt } from '../../context.ts';
import { listAfter, pfConf, type PfRule } from '../conf.ts';
import { holdsAddress } from '../hosts.ts';
import { coversPort, type PrintedRule } from '../printed.ts';
import { isBackedUp, lineForMembers, listeners } from './blocks.ts';
import { namesIn } from './gains.ts';
import { skipWarnings } from './skip.ts';
import {
  blocksByDefault,
  entrances,
  fitsProtocol,
  fitsVip,
  interfaceOf,
  isOn,
  isOnlyForOurClients,
  isWan,
  membersFitted,
  passesFor,
  redirects,
} from './traffic.ts';

interface Hazard {
  applies: (context: FeatureContext, rule: PrintedRule, pool: Pool, written: PfRule) => boolean;
  text: (pools: Pool[], context: FeatureContext, written: PfRule) => string;
}

const namesOf = (pools: Pool[]) => pools.map(({ name }) => name).join(', ');

const VAIN_PASS: Hazard = {
  applies: passesInVain,
  text: (pools, context, written) =>
    `this rule cannot open ${listeners(pools)}, as it sees the node in place of the VIP; use allowFrom, or add "${lineForMembers(context, written, pools)}"`,
};

/** The first that applies to a rule is told. */
const HAZARDS: Hazard[] = [
  {
    applies: forwardsPublishedPort,
    text: (pools) => `${namesOf(pools)} is published on the port of this rule, and the two compete for it`,
  },
  {
    applies: (context, rule, pool) => Boolean(rule.redirect) && decidesForClients(context, rule, pool),
    text: (pools) => `this rule also takes connections to ${listeners(pools)} away from the nodes`,
  },
  {
    applies: (context, rule, pool) => rule.stateless && decidesForClients(context, rule, pool),
    text: (pools) =>
      `pf redirects only with a state, so the clients of this rule will not reach ${listeners(pools)}`,
  },
  {
    applies: translatesRoutedClients,
    text: () =>
      "the nodes will see the gateway's address in place of a routed client's, because of this rule",
  },
  VAIN_PASS,
  {
    applies: exemptsInVain,
    text: (pools) => `this rule blocks ${listeners(pools)} too, as it sees the node in place of the VIP`,
  },
  {
    applies: blocksOtherPort,
    text: (pools) =>
      `this rule cannot close ${listeners(pools)}, as it sees the nodes' port, ${pools.map(({ targetPort }) => targetPort).join(', ')}`,
  },
];

/** The owner's rules that will not do to the cluster's traffic what they seem to, or will do more. */
export function pfWarnings(context: FeatureContext): string[] {
  return [
    ...skipWarnings(context),
    ...pfConf(context.owner).rules.flatMap((rule) => ruleWarning(context, rule)),
  ];
}

export const warningOfVainPass = (context: FeatureContext, written: PfRule) =>
  ruleWarning(context, written, [VAIN_PASS]);

function ruleWarning(context: FeatureContext, written: PfRule, hazards = HAZARDS): string[] {
  for (const { applies, text } of hazards) {
    const pools = redirects(context).filter((pool) =>
      written.expanded.some((rule) => applies(context, rule, pool, written)),
    );
    if (pools.length > 0) return [warningAt(context, written, text(pools, context, written))];
  }
  return [];
}

function forwardsPublishedPort(context: FeatureContext, rule: PrintedRule, pool: Pool): boolean {
  return (
    Boolean(pool.publish && rule.redirect && rule.ports) &&
    coversPort(rule, pool.port) &&
    entrances(context, rule, pool).some((name) => isWan(context, name))
  );
}

/** Our last anchor overrides a pass for our own clients, unless it is quick. */
function decidesForClients(context: FeatureContext, rule: PrintedRule, pool: Pool): boolean {
  return (
    entrances(context, rule, pool).some((name) => pool.publish || !isWan(context, name)) &&
    membersFitted(context, rule, pool).length > 0 &&
    (rule.quick || rule.action === 'match' || !isOnlyForOurClients(context, rule, pool))
  );
}

function translatesRoutedClients(context: FeatureContext, rule: PrintedRule, pool: Pool): boolean {
  const anyWayIn = { ...rule, direction: undefined, on: undefined };
  return (
    rule.natTo !== undefined &&
    pool.sourceNat !== 'always' &&
    fitsProtocol(rule, pool) &&
    isOn(context, rule, interfaceOf(context, pool)) &&
    membersFitted(context, rule, pool).length > 0 &&
    !isOnlyForOurClients(context, anyWayIn, { ...pool, allowFrom: undefined })
  );
}

/** Whether the rule has a VIP as its destination in so many words, rather than through the name of an interface. */
function spellsVip(context: FeatureContext, rule: PrintedRule, pool: Pool, written: PfRule): boolean {
  return (
    rule.to.name !== 'any' &&
    written.words.includes('to') &&
    fitsVip(context, { ...rule, to: { ...rule.to, not: false } }, pool) &&
    !pool.members.some(({ address }) => holdsAddress(context.owner, { ...rule.to, not: false }, address)) &&
    entrances(context, rule, pool).length > 0 &&
    namesIn(context, written, listAfter(written, 'to').items).length === 0
  );
}

function passesInVain(context: FeatureContext, rule: PrintedRule, pool: Pool, written: PfRule): boolean {
  return (
    rule.action === 'pass' &&
    !rule.to.not &&
    spellsVip(context, rule, pool, written) &&
    !isOnlyForOurClients(context, rule, pool) &&
    blocksByDefault(context) &&
    passesFor(context, rule, pool).every((pass) => isOnlyForOurClients(context, pass, pool))
  );
}

function exemptsInVain(context: FeatureContext, rule: PrintedRule, pool: Pool, written: PfRule): boolean {
  return (
    rule.action === 'block' &&
    rule.to.not &&
    spellsVip(context, rule, pool, written) &&
    decidesForClients(context, rule, pool)
  );
}

function blocksOtherPort(context: FeatureContext, rule: PrintedRule, pool: Pool): boolean {
  return (
    rule.action === 'block' &&
    !coversPort(rule, pool.targetPort) &&
    fitsVip(context, rule, pool) &&
    entrances(context, rule, pool).length > 0 &&
    (rule.quick || !isOnlyForOurClients(context, rule, pool)) &&
    !isBackedUp(context, rule, pool)
  );
}
