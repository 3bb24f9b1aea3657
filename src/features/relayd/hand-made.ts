// The same load balancer, set up by hand. Whatever serves anything else as well is not counted, and stays the owner's.
import type { Problem } from '../../lib/errors.ts';
import type { Listener, Service } from './conf.ts';
import { linesOf, readable, type Span } from '../../openbsd/config/sources.ts';
import { isAliasOf } from '../network/checks.ts';
import { handMadeDns } from '../unbound/hand-made.ts';
import { adoptedPassWarnings, handMadePf } from '../pf/checks/hand-made.ts';
import { isServed, placeOf, type Subject } from '../context.ts';

const ROUTER_PROBE_PORT = 1936;

export function findHandMade(subject: Subject): Span[] {
  return [...aliases(subject), ...handMadePf(subject), ...redirects(subject), ...handMadeDns(subject)];
}

export function handMadeProblem(subject: Subject, spans: Span[]): Problem {
  const listing = spans.flatMap((span) =>
    linesOf(subject.owner.sources, span).map(
      (text, offset) => `${placeOf(subject, { ...span, line: span.line + offset })}: ${readable(text)}`,
    ),
  );
  return {
    place: subject.topology.gateway.name,
    cause: 'the cluster has been set up here by hand, and these lines clash with ours',
    detail: [...new Set(listing)].join('\n'),
    fix: 'run again with --adopt, which comments them out within the transaction, or remove them yourself',
  };
}

export function adoptionWarnings(subject: Subject, spans: Span[]): string[] {
  return [...redirectGaps(subject, spans), ...adoptedPassWarnings(subject)];
}

/** The hold that bridges a restart of relayd learns the healthy members from the redirect of a pool's own name. */
function redirectGaps(subject: Subject, spans: Span[]): string[] {
  return subject.owner.relayd.services
    .filter(
      (service) => spans.includes(service) && service.listeners.some(({ host }) => isServed(subject, host)),
    )
    .filter(({ name }) => !subject.topology.pools.some((pool) => pool.name === name))
    .map(
      (service) =>
        `${placeOf(subject, service)}: taking over redirect ${service.name} refuses its new connections while relayd restarts`,
    );
}

function aliases(subject: Subject): Span[] {
  const vips = subject.topology.vips.filter(({ address }) => isServed(subject, address));
  return subject.owner.interfaces.flatMap((holder) =>
    holder.addressLines.filter(({ address }) =>
      vips.some((vip) => vip.address === address && isAliasOf(subject, vip, holder)),
    ),
  );
}

function redirects({ topology, owner }: Subject): Span[] {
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
  taken.push(...only(({ host, ports }) => host === '127.0.0.1' && ports.low === ROUTER_PROBE_PORT));
  const users = (table: string) => services.filter((service) => service.tables.includes(table));
  const isSpent = (all: Service[]) => all.length > 0 && all.every((service) => taken.includes(service));
  return [
    ...tables.filter(({ name }) => isSpent(users(name))),
    ...services.filter((each) => taken.includes(each)),
  ];
}
