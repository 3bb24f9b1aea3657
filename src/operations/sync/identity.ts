// Whose API answers. A cluster is known by the UIDs of objects that are made once, at its installation.
import { isIP } from 'node:net';
import type { Cluster } from '../../inventory/schema.ts';
import { domainOf, hostsOf, networksOf } from '../../inventory/topology/hosts.ts';
import { contains } from '../../lib/address.ts';
import { Refusal } from '../../lib/errors.ts';
import { type Api, ApiError } from './api.ts';
import { KINDS, type ObjectOf, readObject } from './objects.ts';
import { apiRefusal } from './reading.ts';

type Node = ObjectOf<'Node'>;

const FORBIDDEN = 403;
const NODES_PINNED = 3;

/** The service account may be allowed only some of these. */
const LANDMARKS = [
  { path: '/api/v1/namespaces', fieldSelector: 'metadata.name=kube-system' },
  { path: '/api/v1/namespaces/default/services', fieldSelector: 'metadata.name=kubernetes' },
];

/** None if they may not be listed. */
async function listIfAllowed(api: Api, path: string, fieldSelector?: string): Promise<unknown[]> {
  const objects: unknown[] = [];
  try {
    await api.list(path, { fieldSelector }, (object) => objects.push(object));
    return objects;
  } catch (error) {
    if (error instanceof ApiError && error.status === FORBIDDEN) return [];
    throw apiRefusal(api, `list ${path}`, error);
  }
}

const uidOf = (object: unknown) => (object as Partial<Node> | null)?.metadata?.uid ?? [];

const isControlPlane = ({ metadata: { labels } }: Node) =>
  ['control-plane', 'master'].some((role) => `node-role.kubernetes.io/${role}` in labels);

const addressesOf = (nodes: Node[]) =>
  nodes.flatMap(({ status }) =>
    status.addresses.flatMap(({ type, address }) =>
      type === 'InternalIP' && isIP(address) && !address.includes('%') ? address : [],
    ),
  );

/** What shows that this is not the inventory's cluster, if anything does. */
export function whyForeign(cluster: Cluster, server: string, nodes: Node[]): string | undefined {
  const named = /^api(?:-int)?\.(.+?)\.?$/.exec(new URL(server).hostname)?.[1];
  if (named && named !== domainOf(cluster)) return `its name is that of the cluster ${named}`;

  const ours = hostsOf(cluster).flatMap(({ address, address6 }) => [address, address6]);
  if (addressesOf(nodes).some((address) => ours.includes(address))) return undefined;
  const controlPlane = addressesOf(nodes.filter(isControlPlane));
  if (controlPlane.length > 0 && ours.length > 0)
    return `its control plane is at ${controlPlane.join(', ')}, and none of its nodes is in the inventory`;
  // The inventory need not list the workers.
  const workers = addressesOf(nodes);
  const isInside = (address: string) => networksOf(cluster).some((network) => contains(network, address));
  if (workers.length === 0 || workers.some(isInside)) return undefined;
  return `none of its nodes is in ${cluster.network}`;
}

/**
 * The UIDs to pin, or a Refusal if another cluster answers. One UID in common is enough, so the pin outlasts a change
 * of the service account's rights, or of a node. With `trusted`, whatever answers is the cluster.
 */
export async function identify(
  api: Api,
  cluster: Cluster,
  pinned: string[],
  trusted: boolean,
): Promise<string[]> {
  const found = await Promise.all(
    LANDMARKS.map(({ path, fieldSelector }) => listIfAllowed(api, path, fieldSelector)),
  );
  const landmarks = found.flat().flatMap(uidOf);
  const isPinned = (uid: string) => pinned.includes(uid);
  if (landmarks.some(isPinned)) return landmarks;

  const listed = await listIfAllowed(api, KINDS.Node.path);
  const nodes = listed.flatMap((raw) => readObject('Node', raw).object ?? []);
  const age = ({ metadata, source }: Node) => `${metadata.creationTimestamp} ${source}`;
  const oldest = nodes.toSorted((a, b) => age(a).localeCompare(age(b))).slice(0, NODES_PINNED);
  const identity = landmarks.length > 0 ? landmarks : oldest.flatMap(uidOf);
  if (trusted || nodes.flatMap(uidOf).some(isPinned)) return identity;

  const why =
    whyForeign(cluster, api.server, nodes) ??
    (pinned.length > 0 ? 'it is not the installation that sync has followed so far' : undefined);
  if (!why) return identity;
  throw new Refusal({
    place: `cluster ${cluster.name}`,
    cause: `the API at ${api.server} is not taken for ${domainOf(cluster)}: ${why}`,
    fix:
      'name the right kubeconfig and context under the cluster\'s "sync"\n' +
      `if this is the cluster, as after a reinstall, run "ocpgw-provision sync --trust ${cluster.name}" once`,
  });
}
