// The same load balancer, set up by hand. Whatever serves anything else as well is not counted, and stays the owner's.
import { ROUTER_STATS_PORT } from '../../inventory/openshift.ts';
import type { Problem } from '../../lib/errors.ts';
import { linesOf, readable, type Span } from '../../openbsd/config/sources.ts';
import { type FeatureContext, isServed, placeOf } from '../context.ts';
import { isAliasOf } from '../network/checks.ts';
import { adoptedPassWarnings, handMadePf } from '../pf/checks/hand-made.ts';
import { handMadeDns } from '../unbound/hand-made.ts';
import type { Listener, Service } from './conf.ts';

export function findHandMade(context: FeatureContext): Span[] {
  return [...aliases(context), ...handMadePf(context), ...redirects(context), ...handMadeDns(context)];
}

export function handMadeProblem(context: FeatureContext, spans: Span[]): Problem {
  const listing = spans.flatMap((span) =>
    linesOf(context.owner.sources, span).map(
      (text, offset) => `${placeOf(context, { ...span, line: span.line + offset })}: ${readable(text)}`,
    ),
  );
  return {
    place: context.topology.gateway.name,
    cause: 'the cluster has been set up here by hand, and these lines clash with ours',
    detail: [...new Set(listing)].join('\n'),
    fix: 'run again with --adopt, which comments them out within the transaction, or remove them yourself',
  };
}

export function adoptionWarnings(context: FeatureContext, spans: Span[]): string[] {
  return [...redirectGaps(context, spans), ...adoptedPassWarnings(context)];
}

/** The hold that bridges a restart of relayd learns the healthy members from the redirect of a pool's own name. */
function redirectGaps(context: FeatureContext, spans: Span[]): string[] {
  return context.owner.relayd.services
    .filter(
      (service) => spans.includes(service) && service.listeners.some(({ host }) => isServed(context, host)),
    )
    .filter(({ name }) => !context.topology.pools.some((pool) => pool.name === name))
    .map(
      (service) =>
        `${placeOf(context, service)}: taking over redirect ${service.name} refuses its new connections while relayd restarts`,
    );
}

function aliases(context: FeatureContext): Span[] {
  const vips = context.topology.vips.filter(({ address }) => isServed(context, address));
  return context.owner.interfaces.flatMap((holder) =>
    holder.addressLines.filter(({ address }) =>
      vips.some((vip) => vip.address === address && isAliasOf(context, vip, holder)),
    ),
  );
}

function redirects({ topology, owner }: FeatureContext): Span[] {
  const { services, tables } = owner.relayd;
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
