import { ironicPorts } from '../../inventory/openshift.ts';
import { showAddresses } from '../../inventory/shorthand.ts';
import { toNumber } from '../../lib/address.ts';
import type { Data, DraftCluster, DraftNode } from './draft.ts';
import { paint } from './screen.ts';

interface Branch {
  text: string;
  below?: Branch[];
}

function tree(branches: Branch[], indent: string): string[] {
  return branches.flatMap(({ text, below = [] }, index) => {
    const last = index === branches.length - 1;
    return [`${indent}${last ? '└─' : '├─'} ${text}`, ...tree(below, `${indent}${last ? ' ' : '│'}  `)];
  });
}

function boxes({ gateways, carp }: Data): string[] {
  const [first, second] = gateways.map(
    ({ name, interface: link, address }) => ` ${name}  ${link} ${address} `,
  );
  const rule = (text = '') => '─'.repeat(text.length);
  const rows = [
    `┌${rule(first)}┐`,
    `│${paint('bold', first!)}${second ? '├' : '│'}`,
    `└─┬${rule(first).slice(2)}┘`,
  ];
  if (!second) return rows;
  const wire = carp?.syncInterface ? `─ ${carp.syncInterface} ─` : '─'.repeat(8);
  const centred = (word: string) => word.padStart((wire.length + word.length) / 2).padEnd(wire.length);
  return [
    `${rows[0]}${centred('CARP')}┌${rule(second)}┐`,
    `${rows[1]}${wire}┤${paint('bold', second)}│`,
    `${rows[2]}${centred(carp?.syncInterface ? 'pfsync' : '')}└${rule(second)}┘`,
  ];
}

/** One line for each role, however many nodes have it. */
function members(nodes: DraftNode[]): Branch[] {
  return [...new Set(nodes.map(({ role }) => role))].map((role) => {
    const group = nodes
      .filter((node) => node.role === role)
      .sort((a, b) => Number(toNumber(a.address!) - toNumber(b.address!)));
    const names = group.map(({ name, drained }) => (drained ? `${name} (drained)` : name));
    const who = names.length > 3 ? `${names[0]} … ${names.at(-1)} (${names.length})` : names.join(', ');
    return { text: `${showAddresses(group.map(({ address }) => address!)).padEnd(15)}  ${who}` };
  });
}

function vip(
  address: string | undefined,
  name: string | undefined,
  ports: string,
  below: Branch[] = [],
): Branch {
  return {
    text: `${paint('cyan', String(address).padEnd(15))} ${name}  ${paint('dim', ports)}`.trimEnd(),
    below,
  };
}

function clusterBranches(cluster: DraftCluster): Branch[] {
  const { nodes, bootstrap, apiVip, ingressVip } = cluster;
  const domain = `${cluster.name}.${cluster.baseDomain}`;
  if (cluster.loadBalancer === false) {
    const node = nodes[0]?.address;
    return [
      vip(apiVip ?? node, `api.${domain}`, 'DNS only'),
      vip(ingressVip ?? node, `*.apps.${domain}`, 'DNS only'),
    ];
  }
  const chosen = ({ nodes: names, roles }: { nodes?: string[]; roles?: string[] } = {}) =>
    members(
      nodes.filter(({ name, role }) => (names?.includes(name!) ?? true) && (roles?.includes(role!) ?? true)),
    );
  const installer = bootstrap ? members([{ name: 'bootstrap', address: bootstrap }]) : [];
  const apiPorts = [
    ...(cluster.machineConfig?.plainHttp === false ? [6443, 22623] : [6443, 22623, 22624]),
    ...(cluster.ironic ? ironicPorts({ inspector: cluster.ironic.inspector ?? true }) : []),
  ].join(' ');
  return [
    vip(apiVip, `api.${domain}`, apiPorts, [...chosen({ roles: ['control-plane'] }), ...installer]),
    vip(ingressVip, `*.apps.${domain}`, '80 443', chosen(cluster.ingress)),
    ...(cluster.shards ?? []).map((shard) => vip(shard.vip, `*.${shard.domain}`, '80 443', chosen(shard))),
  ];
}

/** The gateways, with each VIP below them and the nodes below each VIP. */
export function draw(data: Data): string {
  const router = data.gateways.length > 1 && data.carp?.routerVip;
  const networks = [
    ...new Set(
      data.clusters.flatMap((cluster) => [cluster, ...(cluster.subnets ?? [])]).map(({ network }) => network),
    ),
  ];
  const branches = [
    ...(router ? [vip(router, 'default route and resolver', '')] : []),
    ...data.clusters.flatMap(clusterBranches),
    ...(data.services ?? []).map((service) =>
      vip(service.vip, service.hostname ?? service.name, `${service.port}`),
    ),
  ];
  const lines = [...boxes(data), `  │ ${paint('dim', networks.join(', '))}`, ...tree(branches, '  ')];
  return lines.map((line) => `  ${line}`).join('\n');
}
