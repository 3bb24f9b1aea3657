import { buildTopology } from '../../../inventory/topology/topology.ts';
import { HERE, type VerifiedPart, type VerifyRequest } from '../../verdict.ts';
import { askHere, askOnGateway, resolversReachable } from './ask.ts';
import { clusterNames, otherNames } from './names.ts';

export async function verifyNames({ inventory, gateways, cluster, servers }: VerifyRequest) {
  const names = cluster ? clusterNames(cluster) : otherNames(inventory);
  const ours = inventory.dns.enabled && (cluster?.dns ?? true);
  if (!names[0] || (!cluster && !ours)) return [];
  const topologies = gateways.map(({ topology }) => topology);
  const listen = inventory.gateways.flatMap(({ name }) => buildTopology(inventory, name).dns.listen);
  const parts: Promise<VerifiedPart>[] = gateways.map(async ({ session, topology }) => ({
    from: session.gateway,
    ...(await askOnGateway(session, topology, names, ours)),
  }));
  if (servers)
    parts.push(
      askHere(servers, names, ours ? listen : undefined).then((asked) => ({ from: HERE, ...asked })),
    );
  if (servers && ours && cluster && gateways.length > 0)
    parts.push(
      resolversReachable(topologies, names[0]).then((outcome) => ({
        from: HERE,
        outcomes: { 'dns-reachable': outcome },
      })),
    );
  return Promise.all(parts);
}
