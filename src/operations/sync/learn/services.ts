// What the Services of type LoadBalancer ask for.
import { isIP } from 'node:net';
import * as z from 'zod';
import * as field from '../../../inventory/fields.ts';
import { learntService } from '../../../inventory/learnt/state.ts';
import type { Sync } from '../../../inventory/schema.ts';
import { present } from '../../../inventory/topology/hosts.ts';
import { contains, isIpv6 } from '../../../lib/address.ts';
import { type ObjectOf, SOURCE_RANGES } from '../objects.ts';
import type { Skip } from '../reading.ts';
import { checked } from './checked.ts';

type Service = ObjectOf<'Service'>;

/** `manager` is the name under which we write a status; the API notes it in the object. */
export type Policy = NonNullable<Sync['services']> & { manager: string };

/** Each port is a pool, of which pf holds some 200 in all. */
const MAX_PORTS = 32;
const MAX_RANGES = 256;

const wish = learntService.omit({ address: true }).extend({
  requested: field.address.optional(),
  /** The address in its status. */
  announced: field.address.optional(),
});
export type Wish = z.output<typeof wish>;

const isOfOurClass = ({ spec }: Service, { loadBalancerClass }: Policy) =>
  spec.type === 'LoadBalancer' && (spec.loadBalancerClass || undefined) === loadBalancerClass;

/** The addresses in the status of a Service or an Ingress. */
export function announcedBy({ status }: Pick<Service, 'status'>): string[] {
  return status.loadBalancer.ingress.flatMap(
    ({ ip = '' }) => field.address.safeParse(isIP(ip) && ip).data ?? [],
  );
}

const rangesOf = ({ range, range6 }: Policy) => present(range, range6);

const familyName = (range: string) => (isIpv6(range) ? 'IPv6' : 'IPv4');

/** The ranges from which a Service gets an address. One that names no family gets it from the first. */
function rangesFor({ spec }: Service, policy: Policy): string[] {
  return rangesOf(policy).filter(
    (range) => spec.ipFamilies?.includes(familyName(range)) ?? range === policy.range,
  );
}

export function hasOurStatus(service: Service, policy: Policy): boolean {
  const isOurs = (address: string) => rangesOf(policy).some((range) => contains(range, address));
  return (
    service.metadata.managedFields.some(({ manager }) => manager === policy.manager) ||
    (isOfOurClass(service, policy) && announcedBy(service).some(isOurs))
  );
}

function sourceRanges({ spec, metadata }: Service): string[] {
  const annotation = metadata.annotations[SOURCE_RANGES]?.trim();
  return spec.loadBalancerSourceRanges.length > 0
    ? spec.loadBalancerSourceRanges
    : annotation
      ? annotation.split(',')
      : [];
}

function obstacle(service: Service, policy: Policy): string | undefined {
  const { spec, status } = service;
  if (status.loadBalancer.ingress.length > 0 && !hasOurStatus(service, policy))
    return 'another controller has given it an address';
  if (rangesFor(service, policy).length === 0)
    return `the range is ${familyName(policy.range)}, and it is not`;
  if (spec.ports.length > MAX_PORTS) return `it has more than ${MAX_PORTS} ports`;
  if (sourceRanges(service).length > MAX_RANGES) return `it has more than ${MAX_RANGES} source ranges`;
  if (spec.externalTrafficPolicy === 'Local' && !spec.healthCheckNodePort)
    return 'its traffic policy is Local, but it has no healthCheckNodePort';
  return undefined;
}

function portsOf({ source, spec }: Service, skip: Skip) {
  return spec.ports.flatMap(({ protocol, port, nodePort }) => {
    const served = protocol === 'TCP' || protocol === 'UDP';
    if (served && nodePort) return { protocol: protocol.toLowerCase(), port, nodePort };
    skip(`port ${port} of ${source}`, served ? 'it has no nodePort' : 'only TCP and UDP are served');
    return [];
  });
}

/** A list that lets everyone in is no list. One of the other family alone lets nobody in. */
function clients(ranges: string[] | undefined, range: string): string[] | undefined {
  const everyone = isIpv6(range) ? '::/0' : '0.0.0.0/0';
  return !ranges?.length || ranges.includes(everyone) ? undefined : [...new Set(ranges)];
}

/** What the Services ask of one range. What is wrong with a Service is told once, at the first range that it uses. */
export function wishesOf(services: Service[], policy: Policy, tell: Skip, range = policy.range): Wish[] {
  return services
    .filter((service) => isOfOurClass(service, policy))
    .flatMap((service) => {
      const { source, spec } = service;
      const ranges = rangesFor(service, policy);
      const skip: Skip = range === (ranges[0] ?? policy.range) ? tell : () => undefined;
      const why = obstacle(service, policy);
      if (why) skip(source, why);
      const ports = why || !ranges.includes(range) ? [] : portsOf(service, skip);
      // loadBalancerIP holds one address, and leaves the other family's open.
      const isForTwin = ranges.length > 1 && isIpv6(spec.loadBalancerIP ?? '') !== isIpv6(range);
      if (ports.length === 0) return [];
      const entry = {
        source,
        ports,
        healthPort: spec.externalTrafficPolicy === 'Local' ? spec.healthCheckNodePort : undefined,
        affinity: spec.sessionAffinity === 'ClientIP',
        allowFrom: sourceRanges(service),
        requested: (!isForTwin && spec.loadBalancerIP) || undefined,
        announced: announcedBy(service).find((address) => contains(range, address)),
      };
      return checked(wish, entry, skip);
    })
    .map((one) => ({ ...one, allowFrom: clients(one.allowFrom, range) }));
}
