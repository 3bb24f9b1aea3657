// The host names that Ingresses, Routes and Services ask for. Which of them they may have is in ../limits.ts.
import { learntName, type LearntName, type LearntService } from '../../../inventory/learnt/state.ts';
import type { Cluster } from '../../../inventory/schema.ts';
import { isIpv6 } from '../../../lib/address.ts';
import { HOSTNAME, type ObjectOf } from '../objects.ts';
import type { Reading, Skip } from '../reading.ts';
import { checked, incumbentsFirst } from './checked.ts';
import { announcedBy } from './services.ts';

const shardNamed = ({ shards }: Cluster, router: string | undefined) =>
  shards.find(({ name }) => name === router)?.name;

const oneOfEachFamily = (addresses: string[]) =>
  addresses.filter((address) => addresses.find((other) => isIpv6(other) === isIpv6(address)) === address);

/** An ingress controller behind a Service of ours puts that Service's address in the status. */
export function ofIngress(ingress: ObjectOf<'Ingress'>, cluster: Cluster, services: LearntService[]) {
  const addresses = announcedBy(ingress).filter((one) => services.some((service) => service.address === one));
  const shard = shardNamed(cluster, /^openshift-(.*)/.exec(ingress.spec.ingressClassName ?? '')?.[1]);
  const targets =
    addresses.length > 0 ? oneOfEachFamily(addresses).map((address) => ({ address })) : [{ shard }];
  return ingress.spec.rules.flatMap(({ host }) =>
    host ? targets.map((target) => ({ name: host, ...target })) : [],
  );
}

/** Of the routers that have admitted one host, the default one comes first, and then those that the inventory has. */
export function ofRoute({ status }: ObjectOf<'Route'>, cluster: Cluster) {
  const rank = (router: string | undefined) =>
    router === 'default' ? 0 : shardNamed(cluster, router) ? 1 : 2;
  return status.ingress
    .filter(({ conditions }) =>
      conditions.some(({ type, status }) => type === 'Admitted' && status === 'True'),
    )
    .sort((a, b) => rank(a.routerName) - rank(b.routerName))
    .filter(({ host }, index, all) => host && all.findIndex((other) => other.host === host) === index)
    .map(({ host = '', routerName, wildcardPolicy }) => ({
      name: wildcardPolicy === 'Subdomain' ? host.replace(/^[^.]*/, '*') : host,
      shard: shardNamed(cluster, routerName),
    }));
}

/** One that we do not serve may have its address from MetalLB. */
function ofService(service: ObjectOf<'Service'>, services: LearntService[], skip: Skip) {
  const names = service.metadata.annotations[HOSTNAME]?.split(',').filter((name) => name.trim()) ?? [];
  const ours = services.filter(({ source }) => source === service.source).map(({ address }) => address);
  const addresses = oneOfEachFamily(ours.length > 0 ? ours : announcedBy(service));
  if (names.length > 0 && addresses.length === 0)
    skip(`the host name of ${service.source}`, 'it has no address');
  return names.flatMap((name) => addresses.map((address) => ({ name, address })));
}

export function learnNames(
  { ingresses = [], routes, namedServices = [] }: Pick<Reading, 'ingresses' | 'routes' | 'namedServices'>,
  cluster: Cluster,
  services: LearntService[],
  before: LearntName[],
  skip: Skip,
): LearntName[] {
  const names = [
    ...ingresses.map((object) => ({ object, claims: ofIngress(object, cluster, services) })),
    ...(routes ?? []).map((object) => ({ object, claims: ofRoute(object, cluster) })),
    ...namedServices.map((object) => ({ object, claims: ofService(object, services, skip) })),
  ]
    .sort((a, b) => a.object.metadata.creationTimestamp.localeCompare(b.object.metadata.creationTimestamp))
    .flatMap(({ object: { source }, claims }) =>
      claims.flatMap((claim) => checked(learntName, { source, ...claim }, skip)),
    );
  // An API that has stopped knowing of Routes has not said that they are gone.
  const unconfirmed = routes ? [] : before.filter(({ source }) => source.startsWith('Route '));
  if (unconfirmed.length > 0) skip('Routes', 'the API does not serve them just now, so their names stay');
  return incumbentsFirst([...names, ...unconfirmed], before);
}
