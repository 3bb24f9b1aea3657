import type { Problem } from '../../lib/errors.ts';
import type { Pool } from '../../inventory/topology/types.ts';
import { inRange } from '../../lib/ports.ts';
import { names } from '../../openbsd/config/owner.ts';
import { RELAYD_CONF, type Listener, type Service } from './conf.ts';
import { at, isPair, type Subject } from '../context.ts';
import { checkDaemon } from '../daemon.ts';

/** OpenShift wants a failed node out of its pool within so many seconds. */
const REMOVAL_LIMIT = 30;

export function checkRelayd(subject: Subject): Problem[] {
  const { services, tables } = subject.owner.relayd;
  const { pools } = subject.topology;
  if (pools.length === 0) return [];
  const isOurs = (name: string) => pools.some((pool) => [pool.name, `probe_${pool.name}`].includes(name));
  return [
    ...checkDaemon(subject, 'relayd', 'f', RELAYD_CONF),
    ...services.flatMap((service) => checkListeners(subject, service) ?? []),
    ...[...services, ...tables.map((table) => ({ ...table, type: 'table' }))]
      .filter(({ name }) => isOurs(name))
      .map((each) => ({
        ...at(subject, each),
        cause: `your ${each.type} has the name ${each.name}, which one of the cluster's needs`,
        fix: `rename your ${each.type}`,
      })),
    ...tables.flatMap(({ name, parents }) =>
      parents.slice(0, 1).map((line) => ({
        ...at(subject, line),
        cause: `table <${name}> uses "parent" ids, which would point at the cluster's hosts once those come first`,
        fix: 'remove each "parent N", so that these hosts get a check of their own',
      })),
    ),
    ...checkTiming(subject),
  ];
}

function checkListeners(subject: Subject, service: Service): Problem | undefined {
  const pool = subject.topology.pools.find((each) =>
    service.listeners.some((listener) => takes(subject, listener, each)),
  );
  if (!pool) return checkPublished(subject, service);
  return {
    ...at(subject, service),
    cause: `your ${service.type} ${service.name} listens on ${pool.address} port ${pool.port}, which ${pool.name} needs`,
    fix: 'have it listen on another address or port, or choose another VIP in the inventory',
  };
}

/** Publishing a pool takes that port of the WAN address from whatever had it. */
function checkPublished(subject: Subject, service: Service): Problem | undefined {
  const wan = subject.owner.interfaces.filter(({ groups }) => groups.includes('egress'));
  const isWan = (host: string) =>
    ['0.0.0.0', '*'].includes(host) ||
    wan.some((each) => names(host, each) || each.addresses.some(({ address }) => address === host));
  const pool = subject.topology.pools.find(
    ({ publish, protocol, port }) =>
      publish &&
      service.listeners.some(
        (each) => isWan(each.host) && each.protocol === protocol && inRange(each.ports, port),
      ),
  );
  return (
    pool && {
      ...at(subject, service),
      cause: `your ${service.type} ${service.name} listens on port ${pool.port} of the WAN, where ${pool.name} is to be published`,
      fix: 'have it listen on another port, or do not publish that pool',
    }
  );
}

function takes(subject: Subject, { host, protocol, ports }: Listener, pool: Pool): boolean {
  const vip = subject.topology.vips.find(({ address }) => address === pool.address);
  const holder = subject.owner.interfaces.find(({ name }) => name === vip?.interface);
  // relayd takes an interface's name for all its addresses, aliases included.
  const gains = holder !== undefined && !isPair(subject) && names(host, holder);
  return (host === pool.address || gains) && protocol === pool.protocol && inRange(ports, pool.port);
}

/** There is one interval for all of relayd. Our retry shrinks to fit the owner's, but not below 0. */
function checkTiming(subject: Subject): Problem[] {
  const { interval } = subject.owner.relayd;
  const { timeout } = subject.health;
  if (!interval) return [];
  const longest = Math.floor(REMOVAL_LIMIT - timeout / 1000);
  if (interval.value > longest) {
    return [
      {
        ...at(subject, interval),
        cause: `with this interval a failed node stays in its pool for up to ${interval.value + timeout / 1000} s, and OpenShift allows ${REMOVAL_LIMIT} s`,
        fix: `lower it to ${subject.health.interval}, or at least to ${longest}`,
      },
    ];
  }
  return [];
}
