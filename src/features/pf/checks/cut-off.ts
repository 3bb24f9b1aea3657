// A quick block holds against the cluster too, which cannot work without its health checks and its own API.
import type { Problem } from '../../../lib/errors.ts';
import { coversPort, type PrintedRule } from '../printed.ts';
import type { Pool } from '../../../inventory/topology/types.ts';
import { pfList } from '../variables/lists.ts';
import { PF_CONF, type PfRule } from '../conf.ts';
import { addressesOf, holdsAddress, isLinkLocal } from '../hosts.ts';
import { holds } from '../../../lib/ports.ts';
import { fitsProtocol, interfaceOf, isOn } from './traffic.ts';
import { at, type Subject } from '../../context.ts';

/** TCP connections to the members of a pool, on the pool's interface. */
interface Need {
  what: string;
  pool: Pool;
  direction: 'in' | 'out';
  /** Unset for the members themselves. */
  from?: string | undefined;
  port: number;
}

export function checkCutOff(subject: Subject): Problem[] {
  const needs = subject.topology.pools.flatMap((pool) => needsOf(subject, pool));
  const stopped = needs.map((need) => ({ ...need, block: blockOf(subject, need) }));
  return [...new Set(stopped.flatMap(({ block }) => block ?? []))].map((block) => {
    const own = stopped.filter((need) => need.block === block);
    const pools = own.map(({ pool }) => pool);
    const on = pfList(pools.map((pool) => interfaceOf(subject, pool)));
    const from = pfList(pools.flatMap((pool) => networkOf(subject, pool) ?? []));
    const to = pfList(pools.flatMap(({ members }) => members.map(({ address }) => address)));
    const ports = pfList([...own.map(({ port }) => port), ...pools.map(({ targetPort }) => targetPort)]);
    return {
      ...at(subject, block),
      cause: `this block would stop ${[...new Set(own.map(({ what }) => what))].join(' and ')}`,
      fix: `add this line above it, and run "pfctl -f ${PF_CONF}"\npass quick on ${on} proto tcp from ${from} to ${to} port ${ports}`,
    };
  });
}

const networkOf = ({ topology }: Subject, pool: Pool) =>
  topology.vips.find(({ address }) => address === pool.address)?.network;

function needsOf(subject: Subject, pool: Pool): Need[] {
  const network = networkOf(subject, pool);
  // Members on another network are reached through another interface.
  if (!network || pool.members.length === 0 || !pool.members.every(({ address }) => holds(network, address)))
    return [];
  const needs: Need[] = [];
  const own = addressesOf(subject.owner.interfaces, interfaceOf(subject, pool)).find(
    (address) => !isLinkLocal(address) && holds(network, address),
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
function blockOf(subject: Subject, { pool, direction, from, port }: Need): PfRule | undefined {
  const fits = (rule: PrintedRule, member: string) =>
    rule.quick &&
    (rule.direction ?? direction) === direction &&
    (rule.action !== 'block' || rule.conditions.length === 0) &&
    fitsProtocol({ ...rule, conditions: [] }, { ...pool, protocol: 'tcp' }) &&
    coversPort(rule, port) &&
    isOn(subject, rule, interfaceOf(subject, pool)) &&
    holdsAddress(subject.owner, rule.from, from ?? member) &&
    holdsAddress(subject.owner, rule.to, member);
  const first = subject.owner.pf.rules.find(({ action, expanded }) => {
    const fitted = pool.members.filter(({ address }) => expanded.some((rule) => fits(rule, address)));
    return action === 'block' ? fitted.length === pool.members.length : fitted.length > 0;
  });
  return first?.action === 'block' ? first : undefined;
}
