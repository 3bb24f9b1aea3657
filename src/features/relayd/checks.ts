import { REMOVAL_LIMIT } from '../../inventory/openshift.ts';
import type { Pool } from '../../inventory/topology/types.ts';
import type { Problem } from '../../lib/errors.ts';
import { inRange } from '../../lib/ports.ts';
import { type OwnerConfig, standsFor } from '../../openbsd/config/owner.ts';
import { readStatements } from '../../openbsd/config/statements.ts';
import { type FeatureContext, isPair, locate } from '../context.ts';
import { checkDaemon } from '../daemon.ts';
import { checkDormant, type DormantLine, dormantLines } from '../dormant.ts';
import { type Listener, RELAYD_CONF, relaydConf, type Service } from './conf.ts';
import { FRONT } from './front.ts';

export function checkRelayd(context: FeatureContext): Problem[] {
  const { services, tables } = relaydConf(context.owner);
  const { pools } = context.topology;
  if (pools.length === 0) return [];
  const isOurs = (name: string) =>
    pools.some((pool) =>
      [pool.name, pool.site?.relay, FRONT + pool.name, `probe_${pool.name}`].includes(name),
    );
  return [
    ...checkDaemon(context, 'relayd', 'f', RELAYD_CONF),
    ...services.flatMap((service) => checkListeners(context, service) ?? []),
    ...[...services, ...tables.map((table) => ({ ...table, type: 'table' }))]
      .filter(({ name }) => isOurs(name))
      .map((each) => ({
        ...locate(context, each),
        cause: `your ${each.type} has the name ${each.name}, which one of the cluster's needs`,
        fix: `rename your ${each.type}`,
      })),
    ...tables.flatMap(({ name, parents }) =>
      parents.slice(0, 1).map((line) => ({
        ...locate(context, line),
        cause: `table <${name}> uses "parent" ids, which would point at the cluster's hosts once those come first`,
        fix: 'remove each "parent N", so that these hosts get a check of their own',
      })),
    ),
    ...checkTiming(context),
    ...checkDormant(context, 'relayd', relaydListeners),
  ];
}

function checkListeners(context: FeatureContext, service: Service): Problem | undefined {
  const pool = context.topology.pools.find((each) =>
    service.listeners.some((listener) => takes(context, listener, each)),
  );
  if (!pool) return checkPublished(context, service);
  return {
    ...locate(context, service),
    cause: `your ${service.type} ${service.name} listens on ${pool.address} port ${pool.port}, which ${pool.name} needs`,
    fix: 'have it listen on another address or port, or choose another VIP in the inventory',
  };
}

/** Publishing a pool takes that port of the WAN address from whatever had it. */
function checkPublished(context: FeatureContext, service: Service): Problem | undefined {
  const wan = context.owner.interfaces.filter(({ groups }) => groups.includes('egress'));
  const isWan = (host: string) =>
    ['0.0.0.0', '*'].includes(host) ||
    wan.some((each) => standsFor(host, each) || each.addresses.some(({ address }) => address === host));
  const pool = context.topology.pools.find(
    ({ publish, protocol, port }) =>
      publish &&
      service.listeners.some(
        (each) => isWan(each.host) && each.protocol === protocol && inRange(each.ports, port),
      ),
  );
  return (
    pool && {
      ...locate(context, service),
      cause: `your ${service.type} ${service.name} listens on port ${pool.port} of the WAN, where ${pool.name} is to be published`,
      fix: 'have it listen on another port, or do not publish that pool',
    }
  );
}

function takes(context: FeatureContext, { host, protocol, ports }: Listener, pool: Pool): boolean {
  const vip = context.topology.vips.find(({ address }) => address === pool.address);
  const holder = context.owner.interfaces.find(({ name }) => name === vip?.interface);
  // relayd takes an interface's name for all its addresses, aliases included.
  const gains = holder !== undefined && !isPair(context) && standsFor(host, holder);
  return (host === pool.address || gains) && protocol === pool.protocol && inRange(ports, pool.port);
}

/** There is one interval for all of relayd. Our retry shrinks to fit the owner's, but not below 0. */
function checkTiming(context: FeatureContext): Problem[] {
  const { interval } = relaydConf(context.owner);
  const { timeout } = context.health;
  if (!interval) return [];
  const longest = Math.floor(REMOVAL_LIMIT - timeout / 1000);
  if (interval.value > longest) {
    return [
      {
        ...locate(context, interval),
        cause: `with this interval a failed node stays in its pool for up to ${interval.value + timeout / 1000} s, and OpenShift allows ${REMOVAL_LIMIT} s`,
        fix: `lower it to ${context.health.interval}, or at least to ${longest}`,
      },
    ];
  }
  return [];
}

export function relaydListeners({ sources }: OwnerConfig): DormantLine[] {
  return readStatements(sources, RELAYD_CONF).flatMap((statement) => {
    const [type = '', name = ''] = statement.words;
    const isDisabled = statement.body.some(({ words }) => words.join(' ') === 'disable');
    if (!['redirect', 'relay', 'router'].includes(type) || isDisabled) return [];
    return dormantLines(
      statement,
      /\blisten on \S+(?: (?:tcp|udp))?(?: port (?:= )?\S+)?|^route (?!to )\S+/g,
    ).map((found) => ({ ...found, what: `${type} ${name}: ${found.what}` }));
  });
}
