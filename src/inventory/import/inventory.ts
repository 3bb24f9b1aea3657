import { isIP } from 'node:net';
import { contains } from '../../lib/address.ts';
import { type Problem, Refusal } from '../../lib/errors.ts';
import { examine } from '../check.ts';
import { type Finding, showPath, valueAt } from '../finding.ts';
import { formatInventory } from '../format.ts';
import { destination } from '../shorthand.ts';
import { type ClusterFlags, importCluster, type Imported } from './cluster.ts';
import { parsed } from './reader.ts';

export interface ImportFlags extends ClusterFlags {
  gateway?: string;
  gatewayAddress?: string;
  interface?: string;
}

/** For each key that the files may lack: what it is, and the flag that gives it. */
const FLAGS: Record<string, [string, string]> = {
  'gateways[0].host': ['how to reach the gateway', '--gateway [USER@]HOST'],
  'gateways[0].interface': ["the gateway's interface on the cluster network", '--interface NAME'],
  'gateways[0].address': ["the gateway's address on the cluster network", '--gateway-address ADDRESS'],
  'clusters[0].name': ["the cluster's name", '--name NAME'],
  'clusters[0].baseDomain': ['the base domain', '--base-domain DOMAIN'],
  'clusters[0].network': ["the nodes' network", '--network CIDR'],
  'clusters[0].apiVip': ['the API VIP', '--api-vip ADDRESS'],
  'clusters[0].ingressVip': ['the ingress VIP', '--ingress-vip ADDRESS'],
};

function gatewayOf(flags: ImportFlags, { cluster, router }: Imported) {
  const login = flags.gateway === undefined ? undefined : parsed(destination, flags.gateway, '--gateway');
  const host = login?.host ?? flags.gatewayAddress ?? router;
  const onLink =
    host && isIP(host) && !host.includes('%') && (!cluster.network || contains(cluster.network, host));
  return {
    name: /^[a-z]([a-z\d-]{0,61}[a-z\d])?(?=\.|$)/i.exec(host ?? '')?.[0] ?? 'gw1',
    ...login,
    host,
    interface: flags.interface,
    address: flags.gatewayAddress ?? (onLink ? host : router),
  };
}

function missingNodes({ cluster: { nodes }, controlPlaneSize = 1 }: Imported): Problem[] {
  const known = nodes.filter(({ role }) => role !== 'worker' && role !== 'infra').length;
  if (known >= controlPlaneSize) return [];
  return [
    {
      cause: `the files tell of ${known} control-plane nodes, and the cluster needs ${controlPlaneSize}`,
      fix: 'add --control-plane 192.0.2.71-73 with their addresses, and --workers for any workers',
    },
  ];
}

function inImportTerms({ path, cause, fix }: Finding, data: unknown, imported: Imported): Problem {
  const value = valueAt(data, path);
  const [what, flag] = FLAGS[showPath(path)] ?? [];
  if (value === undefined && flag) return { cause: `the files do not tell ${what}`, fix: `add ${flag}` };

  const index = path[2] === 'nodes' ? Number(path[3]) : NaN;
  const node = imported.cluster.nodes[index];
  const place =
    imported.origins.get(value) ?? imported.places[index] ?? flag?.split(' ')[0] ?? showPath(path);
  if (!node || value !== undefined || path[4] === 'address6')
    return { place, cause, fix: fix.replace('to "subnets"', 'with --subnets') };
  if (node.address) {
    const fix = "list the control plane's addresses with --control-plane";
    return { place, cause: `the files do not tell the role of ${node.name}`, fix };
  }
  return {
    place,
    cause: `the files do not tell the address of ${node.name}`,
    fix: `add ${node.name}=ADDRESS to ${node.role === 'worker' ? '--workers' : '--control-plane'}, with commas between nodes`,
  };
}

/** The text of an inventory, and remarks for whoever asked. Refuses with all that is lacking at once. */
export function importInventory(paths: string[], flags: ImportFlags): { text: string; notes: string[] } {
  const imported = importCluster(paths, flags);
  const gateway = gatewayOf(flags, imported);
  const data = { version: 1, gateways: [gateway], clusters: [imported.cluster] };

  const lacking = missingNodes(imported);
  const { findings } = examine(data);
  const problems = findings
    .filter(({ path }) => lacking.length === 0 || showPath(path) !== 'clusters[0].nodes')
    .map((finding) => inImportTerms(finding, data, imported));
  const distinct = new Map([...problems, ...lacking].map((problem) => [problem.cause, problem]));
  if (distinct.size > 0) throw new Refusal([...distinct.values()]);

  const guessed =
    !flags.gatewayAddress &&
    gateway.address === imported.router &&
    !flags.gateway?.includes(imported.router!);
  const note = `Took the nodes' default route, ${gateway.address}, as the gateway's address.`;
  return { text: formatInventory(data), notes: [...imported.notes, ...(guessed ? [note] : [])] };
}
