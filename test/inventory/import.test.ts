import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { importInventory } from '../../src/inventory/import/inventory.ts';
import { parseInventory } from '../../src/inventory/read.ts';
import { example, problemsOf, scratch } from './examples.ts';

const [install, agent, nodes] = ['install-config.yaml', 'agent-config.yaml', 'nodes.json'].map((name) =>
  readFileSync(new URL(`../fixtures/import/${name}`, import.meta.url), 'utf8'),
);
const none = install.replace(/platform:.*(?=pullSecret)/s, 'platform:\n  none: {}\n');
const dhcp = agent.replace(/ {4}networkConfig:\n( {6}.*\n)*/g, '');
const gateway = { gateway: 'admin@192.0.2.1', interface: 'igc1' };
const vips = { apiVip: '192.0.2.70', ingressVip: '192.0.2.75' };
const compact = parseInventory(example('compact'), 'compact');

function run(texts, flags = {}) {
  const at = scratch();
  texts.forEach((text, index) => writeFileSync(at(`${index}.yaml`), text));
  return importInventory(
    texts.map((_, index) => at(`${index}.yaml`)),
    { ...gateway, ...flags },
  );
}
const imported = (...args) => parseInventory(run(...args).text, 'imported');
const refused = (...args) =>
  problemsOf(() => run(...args)).map(({ place, cause, fix }) => `${place} ${cause}; ${fix}`);

test.each([
  ['both files', [install, agent], {}],
  ['both, the other way round', [agent, install], {}],
  ['both in one file', [`${install}---\n${agent}`], {}],
  ['UTF-16 and CRLF', [Buffer.from(`\ufeff${install.replaceAll('\n', '\r\n')}`, 'utf16le'), agent], {}],
  ['the old keys for VIPs', [install.replace(/VIPs:\s+-/g, 'VIP:'), agent], {}],
  ['a host known by its MAC', [install, agent.replace('hostname: ocp1\n    ', '')], {}],
  ['keywords in another case', [install, agent.replace('AgentConfig', 'agentconfig')], {}],
  ['platform none', [none, agent], vips],
  ['no machine network', [none.replace(/ {2}machineNetwork.*\n.*\n/, ''), agent], vips],
  ['user-provisioned', [none], { ...vips, controlPlane: '192.0.2.71-73' }],
  ['DHCP', [install, dhcp], { controlPlane: 'ocp1=192.0.2.71,ocp2=192.0.2.72,ocp3=192.0.2.73' }],
  ['agent-config alone', [agent], { ...vips, name: 'ocp', baseDomain: 'example.com' }],
])('%s gives the compact inventory', (_, texts, flags) => {
  // Which files give MAC addresses and Ironic is the subject of import-sites.test.ts.
  const inventory = imported(texts, flags);
  delete inventory.clusters[0].ironic;
  for (const node of inventory.clusters[0].nodes) delete node.mac;
  expect(inventory).toEqual(compact);
  expect(JSON.stringify(run(texts, flags))).not.toContain('SECRET');
});

test.each([nodes, stringify(JSON.parse(nodes))])('roles come from the keys of the labels', (text) => {
  expect(imported([install, text]).clusters[0].nodes.map(({ name, role }) => `${name} ${role}`)).toEqual([
    ...[1, 2, 3].map((n) => `ocp${n} control-plane`),
    'worker1 worker',
    'infra1 infra',
  ]);
});

test('a node that is excluded from load balancers takes no ingress', () => {
  const list = JSON.parse(nodes);
  list.items[0].metadata.labels['node.kubernetes.io/exclude-from-external-load-balancers'] = '';
  const { ingress } = imported([install, JSON.stringify(list)]).clusters[0];
  expect(ingress.nodes).toEqual(['ocp2', 'ocp3', 'worker1', 'infra1']);
});

test('a single node needs only its rendezvous address', () => {
  const [cluster] = imported([
    none.replace('replicas: 3', 'replicas: 1'),
    agent.replace(/hosts:.*/s, ''),
  ]).clusters;
  expect(cluster).toMatchObject({
    loadBalancer: false,
    apiVip: '192.0.2.71',
    nodes: [{ role: 'control-plane' }],
  });
  expect(cluster.bootstrap).toBeUndefined();
});

test('dual stack, whichever family is first', () => {
  const [config, list] = [parse(install), JSON.parse(nodes)];
  config.networking.machineNetwork.unshift({ cidr: '2001:db8::/64' });
  config.platform.baremetal.apiVIPs.unshift('2001:db8::70');
  list.items.forEach((node, n) =>
    node.status.addresses.unshift({ type: 'InternalIP', address: `2001:db8::a${n}` }),
  );
  const [cluster] = imported([stringify(config), JSON.stringify(list)]).clusters;
  expect(cluster).toMatchObject({ network6: '2001:db8::/64', apiVip: '192.0.2.70', apiVip6: '2001:db8::70' });
  expect(cluster.nodes[0]).toMatchObject({ address: '192.0.2.71', address6: '2001:db8::a0' });
});

test('says what it took for granted', () => {
  const { text, notes } = run([install, agent, nodes.replaceAll('ocp.example.com', 'lan')], {
    gateway: 'fw.example.com',
  });
  expect(parse(text).gateways).toEqual([
    { name: 'fw', host: 'fw.example.com', interface: 'igc1', address: '192.0.2.1' },
  ]);
  expect(notes).toEqual([expect.stringContaining('default route')]);
});

test("says when the cluster's name is only the AgentConfig's", () => {
  expect(run([agent], { ...vips, baseDomain: 'example.com' }).notes).toEqual([
    expect.stringContaining('name, agent,'),
  ]);
});

test('names every flag that is lacking, at once', () => {
  const flags = refused([none], { gateway: undefined, interface: undefined }).map(
    (text) => /add (\S+)/.exec(text)[1],
  );
  expect(flags).toEqual([
    '--gateway',
    '--interface',
    '--gateway-address',
    '--api-vip',
    '--ingress-vip',
    '--control-plane',
  ]);
});

test.each([
  ['a bad address', [install, agent.replace('2.72', '2.072')], {}, /1.yaml:\d+:\d+ .*leading zero/],
  ['a VIP on a node', [install, agent], { apiVip: '192.0.2.72' }, /^--api-vip .*node ocp2/],
  ['a bad range', [none], { controlPlane: '192.0.2.73-71' }, /^--control-plane .*not a range/],
  ['no address', [install, dhcp], {}, /address of ocp1; add ocp1=ADDRESS/],
  ['too few control-plane nodes', [install], { controlPlane: 'ocp1=192.0.2.71' }, /tell of 1 control-plane/],
  ['two clusters', [install, none], {}, /second file of the same kind/],
  ['another file', [example('compact')], {}, /not a file that can be imported/],
  ['an empty list', ['{"kind":"List","items":[]}'], {}, /holds no nodes/],
])('refuses %s', (_, texts, flags, message) => {
  expect(refused(texts, flags)[0]).toMatch(message);
});

test('does not guess which hosts the installer will make the control plane', () => {
  const config = parse(agent);
  config.hosts.push(JSON.parse(JSON.stringify(config.hosts[2]).replace(/(ocp|\.7|:0)3/g, '$14')));
  expect(refused([install, stringify(config)])[0]).toMatch(/role of ocp2.*--control-plane/);
  const [{ nodes }] = imported([install, stringify(config)], { controlPlane: '192.0.2.71-73' }).clusters;
  expect(nodes[3]).toMatchObject({ name: 'ocp4', role: 'worker' });
});

test.each([
  '*SECRET',
  '!SECRET x',
  '|SECRET',
  '"SECRET',
  '"\\SECRET"',
  "'a' SECRET",
  '@SECRET',
  '{SECRET',
  '[a]SECRET',
  'a: SECRET',
  '!SECRET!x y',
])('a syntax error at the secret %s does not echo it', (secret) => {
  expect(refused([install.replace('SECRET-bmc', secret), agent]).join()).not.toContain('SECRET');
});

test('an item of a list that is not a node is left out with a note', () => {
  const list = JSON.parse(nodes);
  list.items.push({ kind: 'Nod', metadata: { name: 'stray' } });
  const { text, notes } = run([install, JSON.stringify(list)]);
  expect(text).not.toContain('stray');
  expect(notes.join()).toContain('"Nod" is not a Node, so it is left out');
});
