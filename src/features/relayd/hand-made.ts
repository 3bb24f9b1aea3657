// The same load balancer, set up by hand. Whatever serves anything else as well is not counted, and stays the owner's.
import { ROUTER_STATS_PORT } from '../../inventory/openshift.ts';
import type { Span } from '../../openbsd/config/sources.ts';
import { type FeatureContext, isServed, placeOf } from '../context.ts';
import { type Listener, relaydConf, type Service } from './conf.ts';

/** The hold that bridges a restart of relayd learns the healthy members from the redirect of a pool's own name. */
export function redirectGaps(context: FeatureContext, spans: Span[]): string[] {
  return relaydConf(context.owner)
    .services.filter(
      (service) => spans.includes(service) && service.listeners.some(({ host }) => isServed(context, host)),
    )
    .filter(({ name }) => !context.topology.pools.some((pool) => pool.name === name))
    .map(
      (service) =>
        `${placeOf(context, service)}: taking over redirect ${service.name} refuses its new connections while relayd restarts`,
    );
}

export function handMadeRedirects({ topology, owner }: FeatureContext): Span[] {
  const { services, tables } = relaydConf(owner);
  const only = (test: (listener: Listener) => boolean) =>
    services.filter(
      ({ type, listeners }) => type === 'redirect' && listeners.length > 0 && listeners.every(test),
    );
  const taken = only(({ host, protocol, ports }) =>
    topology.pools.some(
      (pool) =>
        pool.address === host &&
        pool.protocol === protocol &&
        pool.port === ports.low &&
        pool.port === ports.high,
    ),
  );
  if (taken.length === 0) return [];
  // The redirect that exists only to have the routers probed.
  taken.push(...only(({ host, ports }) => host === '127.0.0.1' && ports.low === ROUTER_STATS_PORT));
  const users = (table: string) => services.filter((service) => service.tables.includes(table));
  const isSpent = (all: Service[]) => all.length > 0 && all.every((service) => taken.includes(service));
  return [
    ...tables.filter(({ name }) => isSpent(users(name))),
    ...services.filter((each) => taken.includes(each)),
  ];
}
