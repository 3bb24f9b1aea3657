// The host names that labelled Routes and Ingresses ask of the front address.
// Which of them they may have is decided in src/inventory/learnt/front.ts.
import { NO_PASSTHROUGH } from '../../../inventory/front-schema.ts';
import { covers } from '../../../inventory/learnt/limits.ts';
import { type Learnt, learntHost, type LearntHost } from '../../../inventory/learnt/state.ts';
import type { Cluster } from '../../../inventory/schema.ts';
import { type ObjectOf, TERMINATION } from '../objects.ts';
import type { Reading, Skip } from '../reading.ts';
import { checked, incumbentsFirst } from './checked.ts';
import { ofIngress, ofRoute } from './names.ts';

function routeClaims(route: ObjectOf<'Route'>, cluster: Cluster) {
  const { termination, insecureEdgeTerminationPolicy: plain } = route.spec.tls ?? {};
  const needsTls = termination !== undefined && plain !== 'Allow';
  return { object: route, termination, claims: ofRoute(route, cluster).map((one) => ({ ...one, needsTls })) };
}

/** OpenShift makes a Route of each rule, which redirects plain HTTP if the Ingress asks for TLS. */
function ingressClaims(ingress: ObjectOf<'Ingress'>, cluster: Cluster) {
  const termination = ingress.metadata.annotations[TERMINATION];
  const needsTls = (name: string) =>
    termination !== undefined || ingress.spec.tls.some(({ hosts }) => !hosts.length || hosts.includes(name));
  const claims = ofIngress(ingress, cluster, []).map((one) => ({ ...one, needsTls: needsTls(one.name) }));
  return { object: ingress, termination, claims };
}

export function learnHosts(
  { frontIngresses = [], frontRoutes }: Pick<Reading, 'frontIngresses' | 'frontRoutes'>,
  cluster: Cluster,
  before: LearntHost[],
  skip: Skip,
): LearntHost[] {
  const hosts = [
    ...frontIngresses.map((ingress) => ingressClaims(ingress, cluster)),
    ...(frontRoutes ?? []).map((route) => routeClaims(route, cluster)),
  ].flatMap(({ object: { source }, termination, claims }) => {
    if (termination?.toLowerCase() !== 'passthrough')
      return claims.flatMap((claim) => checked(learntHost, { source, ...claim }, skip));
    skip(source, `it needs TLS passthrough, and ${NO_PASSTHROUGH}`);
    return [];
  });
  // An API that has stopped knowing of Routes has not said that they are gone.
  const unconfirmed = frontRoutes ? [] : before.filter(({ source }) => source.startsWith('Route '));
  if (unconfirmed.length > 0) skip('Routes', 'the API does not serve them just now, so their names stay');
  return incumbentsFirst([...hosts, ...unconfirmed], before);
}

/** The merge takes the clusters in the inventory's order, so a name that another one holds is left out before it. */
export function notHeldElsewhere<T extends { source: string; name: string }>(
  claims: T[],
  others: [string, Learnt][],
  parts: ('names' | 'hosts')[],
  skip: Skip,
): T[] {
  const held = others.flatMap(([cluster, learnt]) =>
    parts.flatMap((part) => (learnt[part] ?? []).map(({ name }) => ({ cluster, name }))),
  );
  return claims.filter(({ source, name }) => {
    const rival = held.find((other) => covers(other.name, name) || covers(name, other.name));
    if (rival) skip(source, `${rival.name} belongs to cluster ${rival.cluster}`);
    return !rival;
  });
}
