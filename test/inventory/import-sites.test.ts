import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { importInventory } from '../../src/inventory/import/inventory.ts';
import { parseInventory } from '../../src/inventory/read.ts';
import { buildTopology } from '../../src/inventory/topology/topology.ts';
import { GATEWAY, LACKING, pathOf } from '../fixtures/import/sites/flags.js';
import { problemsOf, scratch } from './examples.ts';

const textOf = (name) => readFileSync(pathOf(name), 'utf8');

function run(name, flags = {}, edit = (text) => text) {
  const path = scratch()('input.yaml');
  writeFileSync(path, edit(textOf(name)));
  const { text, notes } = importInventory([path], { ...GATEWAY, ...LACKING[name], ...flags });
  const inventory = parseInventory(text, name);
  return { ...inventory.clusters[0], notes, inventory, topology: buildTopology(inventory, 'gw1') };
}

const rows = ({ nodes }) =>
  nodes.map(({ name, address, role, mac }) => [name, address, role, mac].join(' ').trim());
const masters = [1, 2, 3].map((n) => `ocp${n} 192.0.2.7${n} control-plane 00:00:5e:00:53:7${n}`);
const members = ({ topology }, port) =>
  topology.pools.find((pool) => pool.port === port).members.map(({ address }) => address);
const toIpv6 = (text) =>
  text
    .replaceAll('192.0.2.0/24', '"2001:db8::/64"')
    .replaceAll('198.51.100.0/24', '"2001:db8:1::/64"')
    .replace(/192\.0\.2\.(\d+)/g, '"2001:db8::$1"')
    .replace(/198\.51\.100\.(\d+)/g, '"2001:db8:1::$1"')
    .replaceAll('ipv4', 'ipv6')
    .replaceAll('length: 24', 'length: 64');

test.each(['agent-without-kind', 'baremetal-user-managed', 'dhcp-hosts', 'own-vips'])(
  '%s gives the hosts with their MAC addresses',
  (name) => expect(rows(run(name))).toEqual(masters),
);

test('bare metal behind our balancer has its bootstrap host behind Ironic', () => {
  const cluster = run('baremetal-user-managed');
  for (const port of [6443, 6385, 5050])
    expect(members(cluster, port)).toEqual(['192.0.2.71', '192.0.2.72', '192.0.2.73', '192.0.2.79']);
});

test("the MAC address that boots from a provisioning network is not taken for the node's", () => {
  const { nodes } = run('baremetal-user-managed', {}, (text) => text.replace('Disabled', 'Managed'));
  expect(nodes.map(({ mac }) => mac)).toEqual([undefined, undefined, undefined]);
});

test('a MAC address that is a placeholder is pointed out, and left out', () => {
  const { nodes, notes } = run('own-vips', {}, (text) =>
    text.replace('00:00:5e:00:53:71', '00:00:00:00:00:00'),
  );
  expect(nodes.map(({ mac }) => mac)).toEqual([undefined, '00:00:5e:00:53:72', '00:00:5e:00:53:73']);
  expect(notes[0]).toMatch(/input.yaml:\d+:\d+: 00:00:00:00:00:00 .* left out/);
});

test.each([
  ['baremetal-user-managed', 'UserManaged', /write UserManaged or/],
  ['baremetal-user-managed', 'Disabled', /or Disabled/],
  ['two-subnets', 'AgentConfig', /its kind is "AgentConfig."/],
])('in %s, a misspelt %s is refused', (name, word, message) => {
  const [{ cause, fix }] = problemsOf(() => run(name, {}, (text) => text.replace(word, `${word}.`)));
  expect(`${cause} ${fix}`).toMatch(message);
});

test('hosts on DHCP are asked about, and take named addresses before the others', () => {
  expect(problemsOf(() => run('dhcp-hosts', { controlPlane: undefined }))[0].fix).toMatch(/ocp1=ADDRESS/);
  const cluster = run('dhcp-hosts', { controlPlane: '192.0.2.71,192.0.2.73,ocp2=192.0.2.72' });
  expect(rows(cluster).sort()).toEqual(masters);
  expect(cluster.notes.join()).toMatch(/in the order of the files.*"dhcp: true"/);
});

test("a VLAN on a bond has the MAC address of the bond's first port", () => {
  const bonded = (text) => {
    const config = parse(text);
    const [host] = config.hosts;
    host.interfaces.unshift({ name: 'eno0', macAddress: '00-00-5E-00-53-01' });
    host.networkConfig.interfaces = [
      { name: 'bond0', 'link-aggregation': { port: ['eno1', 'eno0'] } },
      { ...host.networkConfig.interfaces[0], name: 'bond0.20', vlan: { 'base-iface': 'bond0' } },
    ];
    return stringify(config);
  };
  expect(rows(run('agent-without-kind', {}, bonded))).toEqual(masters);
});

test.each([{}, { name: 'OCP.east' }])('a dotted name keeps its API name, with %j', (flags) => {
  expect(run('dotted-name', flags).topology.dns.records[0].name).toBe('api.ocp.east.example.com');
});

test('machineCIDR is the network', () => expect(run('machine-cidr').network).toBe('192.0.2.0/24'));

test('one control-plane node needs a balancer only with a bootstrap host', () => {
  expect(members(run('one-master'), 22623)).toEqual(['192.0.2.71', '192.0.2.79']);
  const noVips = { apiVip: undefined, ingressVip: undefined };
  expect(problemsOf(() => run('one-master', noVips))[0].fix).toBe('add --api-vip ADDRESS');
  expect(run('one-master', { ...noVips, bootstrap: undefined })).toMatchObject({
    loadBalancer: false,
    notes: [expect.stringContaining('--bootstrap')],
  });
});

test('a cluster with its own VIPs is DNS-only, also when its nodes are not known', () => {
  const alone = run('own-vips', {}, (text) => text.split('---')[0]);
  for (const { topology } of [run('own-vips'), alone]) {
    expect([topology.vips, topology.pools]).toEqual([[], []]);
    expect(topology.dns.records).toContainEqual({
      name: 'apps.ocp.example.com',
      address: '192.0.2.75',
      ptr: false,
    });
  }
  expect(alone.nodes).toEqual([]);
});

test('a machine network is a subnet if a node is in it, or a flag names it', () => {
  const subnets = [{ network: '198.51.100.0/24' }];
  const swapped = (text) => text.replace(/\[(\{ cidr.*?\}), (.*)\]/, '[$2, $1]');
  for (const cluster of [run('two-subnets'), run('two-subnets', {}, swapped)])
    expect(cluster).toMatchObject({ network: '192.0.2.0/24', subnets });
  const unused = run('two-subnets', {}, (text) => text.replace(/ {2}- hostname: far1.*/s, ''));
  expect([unused.subnets, unused.notes]).toEqual([undefined, [expect.stringContaining('--subnets')]]);
  expect(run('machine-cidr', { workers: '198.51.100.81', subnets: '198.51.100.0/24' }).subnets).toEqual(
    subnets,
  );
});

test('files without IPv4 give an IPv6-only cluster', () => {
  const flags = { gateway: 'admin@2001:db8::1', apiVip: '2001:db8::70', ingressVip: '2001:db8::75' };
  const cluster = run('two-subnets', flags, toIpv6);
  expect(cluster).toMatchObject({ network: '2001:db8::/64', subnets: [{ network: '2001:db8:1::/64' }] });
  expect(members(cluster, 443).at(-1)).toBe('2001:db8:1::81');
  expect(cluster.topology.dns.listen).toEqual(['2001:db8::1']);
});

test("vSphere's static hosts have their roles, and the bootstrap host is no node", () => {
  const cluster = run('vsphere-static');
  expect(rows(cluster)).toEqual([
    ...masters.map((row) => row.replace(/ \S+$/, '')),
    'worker1 192.0.2.81 worker',
  ]);
  expect([cluster.bootstrap, cluster.ironic]).toEqual(['192.0.2.79', undefined]);
});
