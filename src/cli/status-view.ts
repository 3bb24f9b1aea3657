import { features } from '../features/index.ts';
import { endpoint } from '../features/relayd/health.ts';
import type { GatewayStatus, MemberHealth, PoolHealth, VipStatus } from '../features/status.ts';
import { describeProblem, type Problem } from '../lib/errors.ts';
import type { Phase } from '../operations/status/phase.ts';
import type { ClusterStatus, Status } from '../operations/status/types.ts';
import { bootRows } from './boot-view.ts';
import { paint, plural, printable, type Style, table } from './output.ts';
import { certificatesSection, sitesSection } from './status-front.ts';

const STATES: Record<MemberHealth['state'], [Style, string]> = {
  up: ['green', 'up'],
  down: ['red', 'down'],
  drained: ['yellow', 'drained'],
  disabled: ['yellow', 'disabled'],
  unknown: ['dim', '?'],
  absent: ['dim', '?'],
};

const PHASES: Partial<Record<Phase, [Style, string?]>> = {
  waiting: ['cyan', 'Boot the nodes, or try the way to them with "ocpgw-provision mock-node".'],
  bootstrapping: ['cyan', 'No control-plane node is healthy on both 6443 and 22623 yet.'],
  'bootstrap-removable': [
    'yellow',
    'Once "openshift-install wait-for bootstrap-complete" succeeds,\nrun "ocpgw-provision bootstrap remove".',
  ],
  'waiting-for-routers': ['cyan', 'Workers join once their certificates are approved: see "oc get csr".'],
  serving: ['green'],
  'api-down': ['red'],
};

const ROLES: Record<VipStatus['role'], Style> = {
  alias: 'green',
  master: 'green',
  backup: 'cyan',
  init: 'red',
  missing: 'red',
};

export const heading = (...titles: string[]) => titles.map((title) => paint('dim', title));
export const indent = (text: string, by = 2) => text.replace(/^(?=.)/gm, ' '.repeat(by));

/** Only a member that was serving is shown in red. A node that never ran a router is expected to be down. */
function stateOf({ state, wasUp }: MemberHealth): string {
  const [style, word] = STATES[state];
  return paint(state === 'down' && !wasUp ? 'dim' : style, word);
}

/** Why members are down: a line for each reason and set of nodes, with the ports that were checked. */
function reasonsOf(pools: PoolHealth[]): string[] {
  const ports = new Map<string, Set<number>>();
  for (const { members, check } of pools) {
    for (const why of new Set(members.flatMap((member) => member.why ?? []))) {
      const names = members.filter((member) => member.why === why).map(({ name }) => name);
      const line = `${names.join(', ')}: ${why}`;
      ports.set(line, (ports.get(line) ?? new Set<number>()).add(check.port));
    }
  }
  return [...ports].map(([line, all]) => paint('dim', printable(`${line} (${[...all].join(', ')})`)));
}

function matrix({ nodes }: ClusterStatus, pools: PoolHealth[]): string {
  const rows = nodes.flatMap(({ name, role }) => {
    const cells = pools.map(({ members }) => members.find((member) => member.name === name));
    const address = cells.find(Boolean)?.address;
    const states = cells.map((member) => (member ? stateOf(member) : paint('dim', '-')));
    return address ? [[name, address, role, ...states]] : [];
  });
  const grid = table([heading('NODE', 'ADDRESS', 'ROLE', ...pools.map(({ port }) => String(port))), ...rows]);
  const reasons = reasonsOf(pools);
  return reasons.length > 0 ? [grid, '', ...reasons].join('\n') : grid;
}

function clusterSection(cluster: ClusterStatus, all: PoolHealth[]): string {
  const groups = new Map<string, PoolHealth[]>();
  for (const pool of all.filter(({ kind, cluster: name }) => kind !== 'service' && name === cluster.name)) {
    const shard = cluster.shards.find(({ vips }) => pool.kind === 'ingress' && vips.includes(pool.address));
    const title = [shard && `shard ${shard.name}, *.${shard.domain}`, pool.family === 'inet6' && 'IPv6']
      .filter(Boolean)
      .join(', ');
    groups.set(title, [...(groups.get(title) ?? []), pool]);
  }
  const [style, advice] = PHASES[cluster.phase] ?? ['dim'];
  const title = `${paint('bold', cluster.domain)}: ${paint(style, cluster.summary)}`;
  const tables = [...groups].map(([name, pools]) =>
    indent(`${name && `${name}\n`}${matrix(cluster, pools)}`),
  );
  const lost = cluster.phase === 'waiting' && [...groups.values()].flat().some(({ hasServed }) => hasServed);
  return [advice && !lost ? `${title}\n${indent(advice)}` : title, ...tables].join('\n\n');
}

function servicesSection(pools: PoolHealth[]): string[] {
  const rows = pools
    .filter(({ kind }) => kind === 'service')
    .flatMap(({ name, address, port, members }) =>
      members.map((member, index) => [
        ...(index === 0 ? [name, endpoint(address, port)] : ['', '']),
        member.name,
        stateOf(member),
        paint('dim', printable(member.why ?? '')),
      ]),
    );
  return rows.length > 0 ? [indent(table([heading('SERVICE', 'ON', 'MEMBER', 'STATE', ''), ...rows]))] : [];
}

function vipsSection(gateways: GatewayStatus[]): string[] {
  const vips = new Map(
    gateways.flatMap(({ vips }) => vips).map(({ address, purpose }) => [address, purpose]),
  );
  const cell = ({ vips }: GatewayStatus, address: string) => {
    const vip = vips.find((one) => one.address === address);
    if (!vip) return paint('dim', '?');
    return `${paint(ROLES[vip.role], vip.role)} ${paint('dim', vip.interface ? `on ${vip.interface}` : '')}`;
  };
  const rows = [...vips].map(([address, purpose]) => [
    address,
    purpose,
    ...gateways.map((one) => cell(one, address)),
  ]);
  return rows.length > 0
    ? [indent(table([heading('VIP', 'FOR', ...gateways.map(({ name }) => name)), ...rows]))]
    : [];
}

function bootSection(gateways: GatewayStatus[]): string[] {
  const rows = bootRows(gateways);
  const titles = heading('NODE', 'ADDRESS', 'NETWORK BOOT', 'HAS FETCHED');
  return rows.length > 0 ? [indent(table([titles, ...rows]))] : [];
}

function ago(then: string, now: string): string {
  const seconds = Math.max(0, (Date.parse(now) - Date.parse(then)) / 1000);
  const units = { day: 86_400, hour: 3600, minute: 60 };
  const [unit, size] = Object.entries(units).find(([, size]) => seconds >= size) ?? ['second', 1];
  return `${plural(Math.floor(seconds / size), unit)} ago`;
}

function gatewayRow(gateway: GatewayStatus, now: string) {
  const { name, reachable, unusableFile, applied, daemons, drift, lastChange } = gateway;
  if (unusableFile) return [name, paint('red', `cannot use ${unusableFile}`)];
  if (!applied) return [name, paint('red', reachable ? 'not set up' : 'unreachable')];
  const running = Object.entries(daemons).map(([daemon, up]) =>
    up ? paint('green', daemon) : paint('red', `${daemon} (stopped)`),
  );
  const strayed = drift?.length ? paint('red', plural(drift.length, 'change')) : paint('green', 'none');
  const { command, when, who, operator = who } = lastChange ?? {};
  const last = when ? printable(`${command}, ${ago(when, now)}, by ${operator}`) : '';
  return [name, running.join(' '), drift ? strayed : paint('dim', '?'), last];
}

function featuresSection(gateways: GatewayStatus[]): string[] {
  const lines = features.flatMap((feature) =>
    gateways.flatMap(
      (gateway) => feature.describe?.(gateway).map((line) => `${gateway.name}: ${line}`) ?? [],
    ),
  );
  return lines.length > 0 ? [indent(lines.map(printable).join('\n'))] : [];
}

function findingsSection({ faults, warnings }: Status): string {
  const lines = (style: Style, label: string, problems: Problem[]) =>
    problems.map((problem) => `${paint(style, label)} ${printable(describeProblem(problem))}`);
  return [
    ...lines('red', 'fault:', faults),
    ...lines('yellow', 'warning:', warnings),
    ...(faults.length === 0 ? [paint('green', 'No faults.')] : []),
  ].join('\n');
}

export function formatStatus(status: Status): string {
  const { clusters, pools, gateways, time } = status;
  const rows = gateways.map((gateway) => gatewayRow(gateway, time));
  return [
    ...clusters.map((cluster) => clusterSection(cluster, pools)),
    ...bootSection(gateways),
    ...servicesSection(pools),
    ...[...sitesSection(pools), ...certificatesSection(gateways, time)].map((section) => indent(section)),
    ...vipsSection(gateways),
    indent(table([heading('GATEWAY', 'RUNNING', 'DRIFT', 'LAST CHANGE'), ...rows])),
    ...featuresSection(gateways),
    findingsSection(status),
  ].join('\n\n');
}
