// We redirect before the owner's rules run, so these see a node where the client asked for a VIP.
import type { Pool } from '../../../inventory/topology/types.ts';
import type { Problem } from '../../../lib/errors.ts';
import { once } from '../../../lib/once.ts';
import { type FeatureContext, locate } from '../../context.ts';
import { indexBy } from '../../effects.ts';
import { indexOf, listAfter, PF_CONF, pfConf, type PfRule } from '../conf.ts';
import { holdsAddress, parseName } from '../hosts.ts';
import { coversPort, type PrintedRule } from '../printed.ts';
import { type Edit, respell } from '../spelling.ts';
import { pfList } from '../variables/lists.ts';
import { type Name, namesIn } from './gains.ts';
import {
  blocksByDefault,
  entrances,
  fitsVip,
  isOnlyForOurClients,
  membersFitted,
  passesFor,
  placeOf,
  redirects,
} from './traffic.ts';

/** The pools whose VIP a block names, and whose clients get past it all the same. */
export function missedPools(context: FeatureContext, rule: PfRule): Pool[] {
  if (rule.action !== 'block') return [];
  const names = destinationNames(context, rule);
  return redirects(context).filter((pool) => {
    const byName = names.some(({ gains }) => gains.some(({ address }) => address === pool.address));
    return rule.expanded.some(
      (block) =>
        !block.to.not &&
        block.to.name !== 'any' &&
        (byName ? coversPort(block, pool.port) : fitsVip(context, block, pool)) &&
        !pool.members.every(({ address }) => holdsAddress(context.owner, block.to, address)) &&
        entrances(context, block, pool).length > 0 &&
        !isBackedUp(context, block, pool) &&
        // Many routers guard themselves with "block to self", from clients who cannot reach the nodes anyway.
        (!byName || overrulesPass(context, block, pool)),
    );
  });
}

/** The names in a rule's destination that come to hold a VIP. A network holds the nodes as well. */
export function destinationNames(context: FeatureContext, rule: PfRule): Name[] {
  return namesIn(context, rule, listAfter(rule, 'to').items).filter(
    ({ word, not }) => !not && !parseName(word).network,
  );
}

/** The owner's blocks with their places in the order, by the name of their source. */
const blocksBySource = once(({ owner }: FeatureContext) => {
  const blocks = pfConf(owner)
    .rules.flatMap(({ expanded }, index) => expanded.map((other) => ({ other, index })))
    .filter(({ other }) => other.action === 'block');
  return indexBy(blocks, ({ other }) => other.from.name);
});

/** Whether other blocks stop the same clients on their way to every member. */
export function isBackedUp(context: FeatureContext, block: PrintedRule, pool: Pool): boolean {
  const place = placeOf(context, block);
  const ways = entrances(context, block, pool);
  const quickPasses = passesFor(context, block, pool)
    .filter(({ quick }) => quick)
    .map((pass) => placeOf(context, pass));
  const holdsAsWell = (other: PrintedRule, index: number) =>
    block.quick
      ? other.quick && !quickPasses.some((pass) => place < pass && pass < index)
      : other.quick || index >= place;
  const covered = [...new Set(['any', block.from.name])]
    .flatMap((source) => blocksBySource(context).get(source) ?? [])
    .filter(
      ({ other, index }) =>
        holdsAsWell(other, index) &&
        (other.from.name === 'any' || other.from.not === block.from.not) &&
        other.conditions.every((condition) => block.conditions.includes(condition)) &&
        ways.every((name) => entrances(context, other, pool).includes(name)),
    )
    .flatMap(({ other }) => membersFitted(context, other, pool));
  return pool.members.every(({ address }) => covered.includes(address));
}

/** Whether some of a block's clients would be let in to the nodes by a pass that the block has the better of. */
function overrulesPass(context: FeatureContext, block: PrintedRule, pool: Pool): boolean {
  const passes = passesFor(context, block, pool);
  const isEarlier = (pass: PrintedRule) => placeOf(context, pass) < placeOf(context, block);
  if (passes.length === 0) return !blocksByDefault(context);
  return passes.some((pass) => (isEarlier(pass) ? !pass.quick : block.quick));
}

/** A line like the owner's, for the members of these pools. */
export function lineForMembers(context: FeatureContext, rule: PfRule, pools: Pool[]): string {
  const { words } = rule;
  const to = indexOf(rule, 'to');
  const { end } = listAfter(rule, 'to');
  const members = pfList(pools.flatMap((pool) => pool.members.map(({ address }) => address)));
  const ports = pfList(pools.map(({ targetPort }) => targetPort));
  const edits: Edit[] = [{ start: to + 1, end: endOfPorts(words, end), text: `${members} port ${ports}` }];

  const firstOf = (...keywords: string[]) =>
    Math.min(...keywords.map((keyword) => indexOf(rule, keyword)).filter((index) => index >= 0));
  // Without it, our last anchor would pass these clients again.
  const needsQuick = (block: PrintedRule) =>
    !block.quick &&
    block.from.name !== 'any' &&
    pools.some((pool) => isOnlyForOurClients(context, block, pool));
  if (rule.action === 'block' && rule.expanded.some(needsQuick)) {
    const start = firstOf('on', 'inet', 'inet6', 'proto', 'from', 'to');
    edits.push({ start, end: start, text: 'quick' });
  }
  if (!rule.expanded.every(({ protocol }) => pools.some((pool) => pool.protocol === protocol))) {
    const text = `proto ${pfList(pools.map(({ protocol }) => protocol))}`;
    edits.push({ start: firstOf('proto', 'from', 'to'), end: firstOf('from', 'to'), text });
  }
  return respell(context.owner.sources, rule, edits);
}

/** The first word after the port clause that may start at this one. */
function endOfPorts(words: string[], start: number): number {
  if (words[start] !== 'port') return start;
  let end = start + 1;
  let depth = 0;
  do {
    const word = words[end++] ?? '';
    depth += Number(word === '{') - Number(word === '}');
    if (/^([<>!]?=|[<>])$/.test(word)) end++;
    else if (/^(><|<>)$/.test(words[end] ?? '')) end += 2;
  } while (depth > 0 && end < words.length);
  return end;
}

export const listeners = (pools: Pool[]) =>
  [...new Set(pools.map(({ address }) => address))]
    .map(
      (address) =>
        `${address} port ${pfList(pools.filter((pool) => pool.address === address).map(({ port }) => port))}`,
    )
    .join(' and ');

export function missedBlockProblem(context: FeatureContext, rule: PfRule, pools: Pool[]): Problem {
  const reload = `and run "pfctl -f ${PF_CONF}"`;
  return {
    ...locate(context, rule),
    cause: `this block cannot close ${listeners(pools)}: your rules see such a connection after the redirect, as one to a node`,
    // A rule in an anchor may have its destination from the call.
    fix: rule.words.includes('to')
      ? `add this line below it, ${reload}\n${lineForMembers(context, rule, pools)}`
      : `name the nodes as well in the rule that calls this anchor, ${reload}`,
  };
}
