// From a typed list of addresses or names to changes of the nodes, which keep all else that they have.
import type { Path } from '../../inventory/finding.ts';
import { namesOf, nodeList, takeName, words } from '../../inventory/shorthand.ts';
import { BadValue, domain } from '../../inventory/values.ts';
import type { DraftEdit, DraftCluster, DraftNode } from './draft.ts';

export type Group = 'control-plane' | 'worker';

function inGroup({ role }: DraftNode, group: Group): boolean {
  return role !== undefined && (role === 'control-plane') === (group === 'control-plane');
}

export function addressesOf({ nodes }: DraftCluster, group: Group): string[] {
  return nodes.filter((node) => inGroup(node, group)).flatMap(({ address }) => address ?? []);
}

export function regroup(cluster: DraftCluster, path: Path, group: Group, answer: string): DraftEdit[] {
  const { nodes } = cluster;
  const typed = nodeList(answer);
  const names = namesOf(
    typed.map(({ name }) => name ?? ''),
    `${cluster.name}.${cluster.baseDomain}`,
  );
  const wanted = typed.map((node, index): DraftNode => (node.name ? { ...node, ...names[index] } : node));
  const listed = new Set(wanted.map(({ address }) => address));
  if (listed.size < wanted.length) throw new BadValue('an address is listed twice', 'list each node once');

  // Imported nodes may lack a role or an address. They, and nodes whose address is gone, take the new ones.
  const mine = nodes.filter((node) => inGroup(node, group) || !node.role);
  const spare = mine.filter(({ role, address }) => !address || (role && !listed.has(address)));
  const taken = new Set([...nodes, ...wanted].map(({ name }) => name));
  const changes: DraftEdit[] = [];
  let end = nodes.length;
  for (const { name, hostname, address } of wanted) {
    const node = mine.find((one) => one.address === address) ?? spare.shift();
    if (!node) {
      const fresh = { name: name ?? takeName(cluster.name ?? 'node', group, taken), address, role: group };
      changes.push([[...path, end++], hostname ? { ...fresh, hostname } : fresh]);
      continue;
    }
    const update = {
      name: name ?? node.name,
      address,
      role: node.role ?? group,
      ...(hostname && { hostname }),
    };
    for (const [key, value] of Object.entries(update))
      changes.push([[...path, nodes.indexOf(node), key], value]);
  }
  // The workers are asked for last, so by then a node without a role has been passed over twice.
  const leftOut = mine.filter(
    ({ role, address }) => !role && group === 'worker' && address && !listed.has(address),
  );
  const gone = [...spare.filter(({ role }) => role ?? group === 'worker'), ...leftOut];
  const indexes = gone.map((node) => nodes.indexOf(node)).sort((a, b) => b - a);
  return [...changes, ...indexes.map((index): DraftEdit => [[...path, index], undefined])];
}

export function rename({ name, baseDomain, nodes }: DraftCluster, path: Path, answer: string): DraftEdit[] {
  const names = namesOf(words(answer).map(domain), `${name}.${baseDomain}`);
  if (names.length !== nodes.length) {
    throw new BadValue(
      `there are ${nodes.length} nodes and ${names.length} names`,
      'give one name for each, in order',
    );
  }
  return names.flatMap((one, index): DraftEdit[] => {
    const node = nodes[index]!;
    // An answer that repeats a node's host name leaves the node as it is.
    if (one.hostname && one.hostname === node.hostname) return [];
    return (['name', 'hostname'] as const).map((key) => [[...path, index, key], one[key]]);
  });
}
