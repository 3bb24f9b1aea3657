// On an interface that pf skips, nothing is redirected, and the gateway's own daemons answer on the VIPs.
import { isRelay } from '../../../inventory/topology/pools.ts';
import { overlap, rangeOf } from '../../../lib/address.ts';
import type { Problem } from '../../../lib/errors.ts';
import type { Statement } from '../../../openbsd/config/statements.ts';
import type { Interface } from '../../../openbsd/ifconfig.ts';
import { skippedInterfaces } from '../../../openbsd/pfctl.ts';
import { type FeatureContext, locate, warningAt } from '../../context.ts';
import { listAfter, PF_CONF, pfConf } from '../conf.ts';
import { addressesOf } from '../hosts.ts';
import { respell } from '../spelling.ts';
import { pfList } from '../variables/lists.ts';
import { clientInterfaces, interfaceOf, isWan } from './traffic.ts';

const EFFECT = "nothing would be redirected there, and the gateway's own daemons would answer on the VIPs";

export function checkSkips(context: FeatureContext): Problem[] {
  const needed = clientInterfaces(context).filter((each) => isNeeded(context, each));
  const statements = skipsInForce(context);
  const inFile = statements.flatMap((statement) => {
    const skipped = skippedBy(statement, needed);
    if (skipped.length === 0) return [];
    return {
      ...locate(context, statement),
      cause: `pf skips ${skipped.join(' and ')}, so ${EFFECT}`,
      fix: fixFor(context, statement, skipped),
    };
  });
  const onlyLive = needed
    .filter(({ name }) => context.facts.get(skippedInterfaces).includes(name))
    .filter((each) => statements.every((statement) => skippedBy(statement, [each]).length === 0))
    .map(({ name }) => ({
      place: context.topology.gateway.name,
      cause: `the running pf has "set skip on ${name}", which ${PF_CONF} does not, so ${EFFECT}`,
      fix: `run "pfctl -f ${PF_CONF}"`,
    }));
  return [...inFile, ...onlyLive];
}

export function skipWarnings(context: FeatureContext): string[] {
  if (context.topology.pools.length === 0) return [];
  const others = clientInterfaces(context).filter((each) => !each.syncDevice && !isNeeded(context, each));
  const syncLinks = context.owner.interfaces.map(({ syncDevice }) => syncDevice);
  return skipsInForce(context).flatMap((statement) => {
    const skipped = skippedBy(statement, others).filter((name) => !syncLinks.includes(name));
    if (skipped.length === 0) return [];
    return warningAt(
      context,
      statement,
      `clients on ${skipped.join(' and ')} will not reach the cluster through the VIPs, as pf does not see them`,
    );
  });
}

/** `set skip on none` takes back those above it. */
function skipsInForce({ owner }: FeatureContext): Statement[] {
  return pfConf(owner).skips.slice(pfConf(owner).skips.findLastIndex(({ words }) => words[3] === 'none') + 1);
}

const isCalled = (word: string, { name, groups }: Interface) => word === name || groups.includes(word);

function skippedBy(statement: Statement, interfaces: Interface[]): string[] {
  const { items } = listAfter(statement, 'on');
  return interfaces.filter((each) => items.some(({ word }) => isCalled(word, each))).map(({ name }) => name);
}

/** Whether a VIP, a member or a client that the inventory names is on it. */
function isNeeded(context: FeatureContext, { name }: Interface): boolean {
  const networks = addressesOf(context.owner.interfaces, `${name}:network`).map(rangeOf);
  const isHere = (host: string) => networks.some((network) => overlap(network, rangeOf(host)));
  return context.topology.pools.some(
    (pool) =>
      interfaceOf(context, pool) === name ||
      pool.members.some(({ address }) => isHere(address)) ||
      pool.allowFrom?.some(isHere) ||
      // A relay listens on its VIP, and only pf keeps the WAN away from it.
      (isWan(context, name) && (pool.publish || isRelay(pool))),
  );
}

function fixFor(context: FeatureContext, statement: Statement, skipped: string[]): string {
  const { items } = listAfter(statement, 'on');
  // The other members of a group stay skipped.
  const kept = items.flatMap(({ word }) => {
    const members = context.owner.interfaces.filter((each) => isCalled(word, each)).map(({ name }) => name);
    return members.some((name) => skipped.includes(name))
      ? members.filter((name) => !skipped.includes(name))
      : word;
  });
  const edit = { start: 3, end: statement.words.length, text: pfList(kept) };
  return [
    `write these lines in its place, with the pass above your other rules, and run "pfctl -f ${PF_CONF}"`,
    ...(kept.length > 0 ? [respell(context.owner.sources, statement, [edit])] : []),
    `pass quick on ${pfList(skipped)}`,
  ].join('\n');
}
