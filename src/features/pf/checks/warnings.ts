import { coversPort, type PrintedRule } from '../printed.ts';
import type { Pool } from '../../../inventory/topology/types.ts';
import { listAfter, type PfRule } from '../conf.ts';
import { holdsAddress } from '../hosts.ts';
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
import { warningAt, type Subject } from '../../context.ts';

interface Hazard {
  applies: (subject: Subject, rule: PrintedRule, pool: Pool, written: PfRule) => boolean;
  text: (pools: Pool[], subject: Subject, written: PfRule) => string;
}

const namesOf = (pools: Pool[]) => pools.map(({ name }) => name).join(', ');

const VAIN_PASS: Hazard = {
  applies: passesInVain,
  text: (pools, subject, written) =>
    `this rule cannot open ${listeners(pools)}, as it sees the node in place of the VIP; use allowFrom, or add "${lineForMembers(subject, written, pools)}"`,
};

/** The first that applies to a rule is told. */
const HAZARDS: Hazard[] = [
  {
    applies: forwardsPublishedPort,
    text: (pools) => `${namesOf(pools)} is published on the port of this rule, and the two compete for it`,
  },
  {
    applies: (subject, rule, pool) => Boolean(rule.redirect) && decidesForClients(subject, rule, pool),
    text: (pools) => `this rule also takes connections to ${listeners(pools)} away from the nodes`,
  },
  {
    applies: (subject, rule, pool) => rule.stateless && decidesForClients(subject, rule, pool),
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
export function pfWarnings(subject: Subject): string[] {
  return [...skipWarnings(subject), ...subject.owner.pf.rules.flatMap((rule) => ruleWarning(subject, rule))];
}

export const warningOfVainPass = (subject: Subject, written: PfRule) =>
  ruleWarning(subject, written, [VAIN_PASS]);

function ruleWarning(subject: Subject, written: PfRule, hazards = HAZARDS): string[] {
  for (const { applies, text } of hazards) {
    const pools = redirects(subject).filter((pool) =>
      written.expanded.some((rule) => applies(subject, rule, pool, written)),
    );
    if (pools.length > 0) return [warningAt(subject, written, text(pools, subject, written))];
  }
  return [];
}

function forwardsPublishedPort(subject: Subject, rule: PrintedRule, pool: Pool): boolean {
  return (
    Boolean(pool.publish && rule.redirect && rule.ports) &&
    coversPort(rule, pool.port) &&
    entrances(subject, rule, pool).some((name) => isWan(subject, name))
  );
}

/** Our last anchor overrides a pass for our own clients, unless it is quick. */
function decidesForClients(subject: Subject, rule: PrintedRule, pool: Pool): boolean {
  return (
    entrances(subject, rule, pool).some((name) => pool.publish || !isWan(subject, name)) &&
    membersFitted(subject, rule, pool).length > 0 &&
    (rule.quick || rule.action === 'match' || !isOnlyForOurClients(subject, rule, pool))
  );
}

function translatesRoutedClients(subject: Subject, rule: PrintedRule, pool: Pool): boolean {
  const anyWayIn = { ...rule, direction: undefined, on: undefined };
  return (
    rule.natTo !== undefined &&
    pool.sourceNat !== 'always' &&
    fitsProtocol(rule, pool) &&
    isOn(subject, rule, interfaceOf(subject, pool)) &&
    membersFitted(subject, rule, pool).length > 0 &&
    !isOnlyForOurClients(subject, anyWayIn, { ...pool, allowFrom: undefined })
  );
}

/** Whether the rule has a VIP as its destination in so many words, rather than through the name of an interface. */
function spellsVip(subject: Subject, rule: PrintedRule, pool: Pool, written: PfRule): boolean {
  return (
    rule.to.name !== 'any' &&
    written.words.includes('to') &&
    fitsVip(subject, { ...rule, to: { ...rule.to, not: false } }, pool) &&
    !pool.members.some(({ address }) => holdsAddress(subject.owner, { ...rule.to, not: false }, address)) &&
    entrances(subject, rule, pool).length > 0 &&
    namesIn(subject, written, listAfter(written, 'to').items).length === 0
  );
}

function passesInVain(subject: Subject, rule: PrintedRule, pool: Pool, written: PfRule): boolean {
  return (
    rule.action === 'pass' &&
    !rule.to.not &&
    spellsVip(subject, rule, pool, written) &&
    !isOnlyForOurClients(subject, rule, pool) &&
    blocksByDefault(subject) &&
    passesFor(subject, rule, pool).every((pass) => isOnlyForOurClients(subject, pass, pool))
  );
}

function exemptsInVain(subject: Subject, rule: PrintedRule, pool: Pool, written: PfRule): boolean {
  return (
    rule.action === 'block' &&
    rule.to.not &&
    spellsVip(subject, rule, pool, written) &&
    decidesForClients(subject, rule, pool)
  );
}

function blocksOtherPort(subject: Subject, rule: PrintedRule, pool: Pool): boolean {
  return (
    rule.action === 'block' &&
    !coversPort(rule, pool.targetPort) &&
    fitsVip(subject, rule, pool) &&
    entrances(subject, rule, pool).length > 0 &&
    (rule.quick || !isOnlyForOurClients(subject, rule, pool)) &&
    !isBackedUp(subject, rule, pool)
  );
}
