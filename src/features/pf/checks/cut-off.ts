// A quick block holds against the cluster too, which cannot work without its health checks and its own API.
import type { Member, Pool } from '../../../inventory/topology/types.ts';
import { contains } from '../../../lib/address.ts';
import type { Problem } from '../../../lib/errors.ts';
import { type FeatureContext, locate } from '../../context.ts';
import { PF_CONF, pfConf, type PfRule } from '../conf.ts';
import { addressesOf, holdsAddress, isLinkLocal } from '../hosts.ts';
import { coversPort, type PrintedRule } from '../printed.ts';
import { pfList } from '../variables/lists.ts';
import { fitsProtocol, interfaceOf, isOn } from './traffic.ts';

/** TCP connections to the members of a pool, on the pool's interface. */
interface Need {
  what: string;
  pool: Pool;
  direction: 'in' | 'out';
  /** Unset for the members themselves. */
  from?: string | undefined;
  port: number;
}

export function checkCutOff(context: FeatureContext): Problem[] {
  const needs = context.topology.pools.flatMap((pool) => needsOf(context, pool));
  const stopped = needs.map((need) => ({ ...need, block: blockOf(context, need) }));
  return [...new Set(stopped.flatMap(({ block }) => block ?? []))].map((block) => {
    const own = stopped.filter((need) => need.block === block);
    const pools = own.map(({ pool }) => pool);
    const on = pfList(pools.map((pool) => interfaceOf(context, pool)));
    const from = pfList(pools.flatMap((pool) => networkOf(context, pool) ?? []));
    const to = pfList(pools.flatMap(({ members }) => members.map(({ address }) => address)));
    const ports = pfList([...own.map(({ port }) => port), ...pools.map(({ targetPort }) => targetPort)]);
    return {
      ...locate(context, block),
      cause: `this block would stop ${[...new Set(own.map(({ what }) => what))].join(' and ')}`,
      fix: `add this line above it, and run "pfctl -f ${PF_CONF}"\npass quick on ${on} proto tcp from ${from} to ${to} port ${ports}`,
    };
  });
}

const networkOf = ({ topology }: FeatureContext, pool: Pool) =>
  topology.vips.find(({ address }) => address === pool.address)?.network;

function needsOf(context: FeatureContext, pool: Pool): Need[] {
  const network = networkOf(context, pool);
  // Members on another network are reached through another interface.
  if (
    !network ||
    pool.members.length === 0 ||
    !pool.members.every(({ address }) => contains(network, address))
  )
    return [];
  const needs: Need[] = [];
  const own = addressesOf(context.owner.interfaces, interfaceOf(context, pool)).find(
    (address) => !isLinkLocal(address) && contains(network, address),
  );
  if (own && pool.check.type !== 'icmp') {
    needs.push({ what: 'the health checks', pool, direction: 'out', from: own, port: pool.check.port });
  }
  if (pool.kind === 'api') {
    const api = { what: "the nodes' connections to the API", pool, port: pool.targetPort };
    needs.push({ ...api, direction: 'in' }, { ...api, direction: 'out', from: pool.address });
  }
  return needs;
}

/** The first quick rule that fits decides. A pass counts if it may fit, and a block only if it surely does. */
function blockOf(context: FeatureContext, { pool, direction, from, port }: Need): PfRule | undefined {
  const applies = (rule: PrintedRule) =>
    rule.quick &&
    (rule.direction ?? direction) === direction &&
    (rule.action !== 'block' || rule.conditions.length === 0) &&
    fitsProtocol({ ...rule, conditions: [] }, { ...pool, protocol: 'tcp' }) &&
    coversPort(rule, port) &&
    isOn(context, rule, interfaceOf(context, pool));
  const fits = (rule: PrintedRule, member: string) =>
    holdsAddress(context.owner, rule.from, from ?? member) && holdsAddress(context.owner, rule.to, member);
  const first = pfConf(context.owner).rules.find(({ action, expanded }) => {
    const rules = expanded.filter(applies);
    const isFitted = ({ address }: Member) => rules.some((rule) => fits(rule, address));
    return (
      rules.length > 0 && (action === 'block' ? pool.members.every(isFitted) : pool.members.some(isFitted))
    );
  });
  return first?.action === 'block' ? first : undefined;
}
