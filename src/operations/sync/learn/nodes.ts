import { isIP } from 'node:net';
import { learntNeighbour, learntNode } from '../../../inventory/learnt/state.ts';
import type { Cluster, Role } from '../../../inventory/schema.ts';
import { namesOf } from '../../../inventory/shorthand.ts';
import { domainOf, networksOf } from '../../../inventory/topology/hosts.ts';
import { contains, isIpv6 } from '../../../lib/address.ts';
import { inZone } from '../../../lib/domain.ts';
import type { ObjectOf } from '../objects.ts';
import type { Skip } from '../reading.ts';
import { checked } from './checked.ts';

type Node = ObjectOf<'Node'>;

const EXCLUDED = 'node.kubernetes.io/exclude-from-external-load-balancers';

/** Roles combine, and the inventory has room for the weightiest. */
function roleOf({ metadata: { labels } }: Node): Role {
  const has = (role: string) => `node-role.kubernetes.io/${role}` in labels;
  return has('control-plane') || has('master') ? 'control-plane' : has('infra') ? 'infra' : 'worker';
}

/** The cluster's networks of its first family, and those of the second if it is dual-stack. */
function networksByFamily(cluster: Cluster): [string[], string[]] {
  const isFirst = (network: string) => isIpv6(network) === isIpv6(cluster.network);
  return [networksOf(cluster).filter(isFirst), networksOf(cluster).filter((network) => !isFirst(network))];
}

function addressIn(networks: string[], { status }: Node): string | undefined {
  return status.addresses.find(
    ({ type, address }) =>
      type === 'InternalIP' &&
      isIP(address) &&
      /^[\da-f.:]+$/i.test(address) &&
      networks.some((network) => contains(network, address)),
  )?.address;
}

/** A node chooses its own name, so it is served only in a domain that the inventory speaks of. */
function mayServe(hostname: string, { baseDomain, nodes, sync }: Cluster): boolean {
  const listed = nodes.flatMap((node) => node.hostname?.replace(/^[^.]*\./, '') ?? []);
  return [baseDomain, ...listed, ...(sync?.dns?.domains ?? [])].some(
    (domain) => hostname !== domain && inZone(hostname, domain),
  );
}

export function learnNodes(nodes: Node[], cluster: Cluster, skip: Skip) {
  const [networks, networks6] = networksByFamily(cluster);
  const names = namesOf(
    nodes.map(({ metadata }) => metadata.name),
    domainOf(cluster),
  );
  return nodes.flatMap((node, index) => {
    const { source, metadata } = node;
    const address = addressIn(networks, node);
    if (!address) {
      skip(source, `it has no InternalIP in ${networks.join(' or ')}`);
      return [];
    }
    const { name, hostname } = names[index]!;
    const served = hostname !== undefined && mayServe(hostname, cluster);
    if (hostname && !served)
      skip(
        `the host name of ${source}`,
        'its domain is not the base domain, that of a listed node, or in sync.dns.domains',
      );
    const entry = {
      source,
      name,
      ...(served && { hostname }),
      address,
      address6: addressIn(networks6, node),
      role: roleOf(node),
      excluded: EXCLUDED in metadata.labels,
    };
    return checked(learntNode, entry, skip);
  });
}

export function learnNeighbours(nodes: Node[], cluster: Cluster, skip: Skip) {
  const families = networksByFamily(cluster);
  return nodes.flatMap((node) => {
    const addresses = families.flatMap((one) => addressIn(one, node) ?? []);
    if (addresses.length === 0) skip(node.source, `it has no InternalIP in ${families[0].join(' or ')}`);
    return addresses.flatMap((address) => checked(learntNeighbour, { source: node.source, address }, skip));
  });
}
