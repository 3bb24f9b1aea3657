import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startLab, until } from '../lab/harness.js';
import * as serving from './serving.js';

const { addresses, answering, API, expectClosed, INGRESS, NODES, succeed, WORKER1, WORKER2 } = serving;
const SHARD = '192.0.2.76';
const SERVICES = '192.0.2.77';
const WAN = '203.0.113.2';

function serveMore(inventory) {
  const [cluster] = inventory.clusters;
  const nodes = [...cluster.nodes, WORKER1, WORKER2];
  Object.assign(cluster, {
    network6: '2001:db8::/64',
    apiVip6: '2001:db8::70',
    ingressVip6: '2001:db8::75',
    nodes: nodes.map((node) => ({ ...node, address6: node.address.replace('192.0.2.', '2001:db8::') })),
    sync: { bgp: { localAs: 64512, remoteAs: 64513, prefixes: ['198.51.100.128/25'] } },
    machineConfig: { allowFrom: ['192.0.2.50'] },
    ingress: { roles: ['control-plane'], publish: true, hostnames: ['www.example.org'] },
    shards: [{ name: 'inner', vip: SHARD, domain: 'inner.example.com', nodes: ['worker2'], httpPort: 30080 }],
  });
  const workers = { vip: SERVICES, cluster: 'ocp', roles: ['worker'], targetPort: 30080 };
  const echo = { vip: SERVICES, backends: [WORKER1.address], targetPort: 30007 };
  inventory.healthChecks = { interval: 2, timeout: 1500, retry: 1 };
  inventory.dns = {
    records: [
      { name: 'nas.example.com', address: '192.0.2.9', ptr: true },
      { name: 'quay.apps.ocp.example.com', address: '192.0.2.8' },
    ],
  };
  inventory.services = [
    {
      ...workers,
      name: 'web',
      port: 8080,
      hostname: 'web.example.com',
      check: { type: 'http', path: '/healthz' },
    },
    { ...workers, name: 'sticky', port: 8081, mode: 'source-hash', publish: true },
    { ...workers, name: 'private', port: 8082, allowFrom: ['198.51.100.0/24'] },
    { ...workers, name: 'local', port: 8083, check: { type: 'http', port: 1936, path: '/healthz/ready' } },
    { ...echo, name: 'echo', port: 7, protocol: 'udp' },
  ];
}

let lab;
beforeAll(async () => {
  lab = await startLab();
  await serving.blockAll(lab);
  await lab.changeInventory(serveMore);
  await succeed(lab, 'apply');
});
afterAll(() => lab?.stop());

test('a second apply has nothing to do', async () => {
  await succeed(lab, 'plan', '--check');
});

test('a shard has its own VIP, domain, nodes and ports', async () => {
  expect(await addresses(lab, 'a.b.inner.example.com')).toEqual([SHARD]);
  expect(await answering(lab, 'lan-client', SHARD, 443)).toEqual(['worker2']);
  await lab.backend('worker2', 'extra', 'stopped');
  await expectClosed(lab, 'lan-client', SHARD, 80);
  await lab.backend('worker2', 'extra', 'up');
  expect(await answering(lab, 'lan-client', SHARD, 80)).toEqual(['worker2']);
  expect(NODES).toContain((await lab.get('lan-client', INGRESS, 80)).node);
});

test('extra records and vanity names resolve', async () => {
  expect(await addresses(lab, 'www.example.org')).toEqual([INGRESS]);
  expect(await addresses(lab, 'web.example.com')).toEqual([SERVICES]);
  expect(await addresses(lab, 'quay.apps.ocp.example.com')).toEqual(['192.0.2.8']);
  expect(await addresses(lab, '192.0.2.9', { type: 'PTR' })).toEqual(['nas.example.com.']);
});

test('dual stack serves IPv6, with AAAA and ip6.arpa records', async () => {
  expect(await answering(lab, 'ocp1', '2001:db8::70', 6443)).toEqual(NODES);
  expect(await lab.get('lan-client', '2001:db8::75', 443)).toMatchObject({ client: '2001:db8::75' });
  expect(await lab.get('routed-client', '2001:db8::75', 80)).toMatchObject({ client: '2001:db8:1::50' });
  await expectClosed(lab, 'lan-client', '2001:db8::70', 22623);
  await expectClosed(lab, 'wan-client', '2001:db8::75', 443);
  expect(await addresses(lab, 'x.apps.ocp.example.com', { type: 'AAAA' })).toEqual(['2001:db8::75']);
  expect(await addresses(lab, '2001:db8::71', { type: 'PTR' })).toEqual(['ocp1.ocp.example.com.']);
});

test('bgpd waits for the nodes, and for nobody else', async () => {
  expect((await lab.sh('gw1', 'bgpctl show summary')).match(/^192\.0\.2\.\d+ +64513/gm)).toHaveLength(5);
  const connects = async (host) => (await lab.on(host, 'nc -z -w 1 192.0.2.1 179')).status === 0;
  expect([await connects('worker1'), await connects('lan-client')]).toEqual([true, false]);
});

test('Ignition answers the allow list too', async () => {
  expect(await lab.get('lan-client', API, 22623)).toHaveProperty('node');
  await expectClosed(lab, 'operator', API, 22623);
});

test('only what is published answers on the WAN address', async () => {
  for (const port of [80, 443, 8081]) {
    expect(await lab.get('wan-client', WAN, port)).toMatchObject({ client: '203.0.113.1' });
  }
  await Promise.all([
    ...[6443, 22623, 22624, 1936, 8080].map((port) => expectClosed(lab, 'wan-client', WAN, port)),
    expectClosed(lab, 'wan-client', INGRESS, 443),
  ]);
});

test('publishing follows a new WAN address', async () => {
  await lab.sh('gw1', 'ifconfig igc0 inet 203.0.113.9/26; route -qn add default 203.0.113.1 || :');
  await until(async () => expect(await lab.get('wan-client', '203.0.113.9', 443)).toHaveProperty('node'));
});

describe('extra services', () => {
  const WORKERS = ['worker1', 'worker2'];
  const eventually = (port, names) =>
    until(async () => expect(await answering(lab, 'lan-client', SERVICES, port)).toEqual(names), 15);

  test('balance as asked', async () => {
    await eventually(8080, WORKERS);
    expect(await answering(lab, 'lan-client', SERVICES, 8081)).toEqual([expect.stringMatching(/^worker/)]);
  });

  test('keep to their source ranges', async () => {
    expect(await lab.get('routed-client', SERVICES, 8082)).toHaveProperty('node');
    await expectClosed(lab, 'lan-client', SERVICES, 8082);
  });

  test.each(['lan-client', 'routed-client'])('carry UDP for %s', async (client) => {
    expect(await lab.sh(client, `echo hello | nc -u -w 1 ${SERVICES} 7`)).toBe('hello\n');
  });

  test('follow their health checks, on the target port or another', async () => {
    await lab.backend('worker1', 'extra', 'unhealthy');
    await lab.backend('worker2', 'router', 'unhealthy');
    await eventually(8080, ['worker2']);
    await eventually(8083, ['worker1']);
  });
});
