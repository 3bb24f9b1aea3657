import { afterAll, beforeAll, expect, test } from 'vitest';
import { startLab } from '../lab/harness.js';
import { addresses, answering, API, expectClosed, INGRESS, members, succeed, WORKER2 } from './serving.js';

const SINGLE = { name: 'only', address: '192.0.2.81', role: 'control-plane' };
const EDGE_VIP = '192.0.2.90';

let lab;
let stock;
async function apply(change, ...flags) {
  await lab.changeInventory(change);
  await succeed(lab, 'apply', ...flags);
}

beforeAll(async () => {
  lab = await startLab();
  stock = await lab.state('gw1');
  await lab.backend('worker1', 'api', 'up');
  await lab.backend('worker1', 'mcs', 'up');
  await succeed(lab, 'apply');
});
afterAll(() => lab?.stop());

test('adding and changing a second cluster refuses no connection to the first', async () => {
  const load = await lab.load('routed-client', [`${API}:6443`, `${INGRESS}:443`], { stallMs: 3000 });
  const edge = { name: 'edge', apiVip: EDGE_VIP, ingressVip: EDGE_VIP, nodes: [SINGLE] };
  await apply(({ clusters }) => clusters.unshift({ ...clusters[0], ...edge }));
  await apply(({ clusters }) => clusters[0].nodes.push(WORKER2));
  const result = await load.stop();
  expect(result).toMatchObject({ failures: [], cut: 0 });
  expect(result.ok).toBeGreaterThan(100);

  expect(await answering(lab, 'lan-client', EDGE_VIP, 6443)).toEqual(['worker1']);
  expect(await members(lab, 'edge-https')).toEqual([SINGLE.address, WORKER2.address]);
  expect(await lab.get('worker2', EDGE_VIP, 22623)).toHaveProperty('node');
  await expectClosed(lab, 'worker2', API, 22623);
});

test('sourceNat: always translates routed clients too', async () => {
  await apply(({ clusters }) => (clusters[0].sourceNat = 'always'));
  expect(await lab.get('routed-client', EDGE_VIP, 443)).toMatchObject({ client: EDGE_VIP });
  expect(await lab.get('routed-client', INGRESS, 443)).toMatchObject({ client: '198.51.100.50' });
});

test('a single node needs no VIP: its names point at it', async () => {
  const single = { name: 'edge', baseDomain: 'example.com', network: '192.0.2.0/24', nodes: [SINGLE] };
  await apply(({ clusters }) => (clusters[0] = { ...single, loadBalancer: false }), '--force');
  expect(await addresses(lab, 'api.edge.example.com')).toEqual([SINGLE.address]);
  expect(await addresses(lab, 'x.apps.edge.example.com')).toEqual([SINGLE.address]);
  expect(await addresses(lab, SINGLE.address, { type: 'PTR' })).toEqual(['only.edge.example.com.']);
  expect(JSON.stringify(await lab.state('gw1'))).not.toContain(EDGE_VIP);
});

test('dns.allowFrom adds to the clients of the resolver', async () => {
  const status = async (client) => (await lab.dig(client, 'api.ocp.example.com')).status;
  expect(await status('routed-client')).toBe('NO ANSWER');
  await apply((inventory) => (inventory.dns = { allowFrom: ['198.51.100.0/24'] }));
  expect(await Promise.all(['routed-client', 'lan-client'].map(status))).toEqual(['NOERROR', 'NOERROR']);
});

test('with DNS switched off, unbound is as it was and the VIPs serve', async () => {
  await apply((inventory) => (inventory.dns = { enabled: false }));
  const { services, files } = await lab.state('gw1');
  expect(services.unbound).toEqual(stock.services.unbound);
  expect(files['/var/unbound/etc/unbound.conf']).toEqual(stock.files['/var/unbound/etc/unbound.conf']);
  expect(await lab.get('lan-client', API, 6443)).toHaveProperty('node');
});

test('with every node drained, nothing answers on the VIPs', async () => {
  await apply(({ clusters }) => clusters[1].nodes.forEach((node) => (node.drained = true)), '--force');
  for (const port of [22, 6443]) await expectClosed(lab, 'lan-client', API, port);
});

test('with the load balancer switched off, only the names are served', async () => {
  await apply((inventory) => {
    delete inventory.dns;
    inventory.clusters[1].loadBalancer = false;
  });
  const { interfaces, sysctls, services } = await lab.state('gw1');
  expect(services.relayd).toEqual(stock.services.relayd);
  expect({ interfaces, sysctls }).toEqual({ interfaces: stock.interfaces, sysctls: stock.sysctls });
  expect(await addresses(lab, 'api.ocp.example.com')).toEqual([API]);
});
