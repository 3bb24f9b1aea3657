import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startLab } from '../lab/harness.js';
import { addresses, answering, API, blockAll, expectClosed, INGRESS, NODES, succeed } from './serving.js';

const PUBLIC = [
  [API, 6443],
  [INGRESS, 80],
  [INGRESS, 443],
];
const IGNITION = [
  [API, 22623],
  [API, 22624],
];

describe.each([
  ['the stock pf.conf', () => {}],
  ['block all', blockAll],
])('after apply under %s', (_, prepare) => {
  let lab;
  const allClosed = (client, targets) => Promise.all(targets.map((to) => expectClosed(lab, client, ...to)));

  beforeAll(async () => {
    lab = await startLab();
    await prepare(lab);
    await succeed(lab, 'apply');
  });
  afterAll(() => lab?.stop());

  test.each(PUBLIC)('%s port %i serves neighbours, nodes and routed clients', async (vip, port) => {
    expect(await lab.get('lan-client', vip, port)).toMatchObject({ client: vip });
    expect(await lab.get('ocp1', vip, port)).toMatchObject({ client: vip });
    expect(await lab.get('routed-client', vip, port)).toMatchObject({ client: '198.51.100.50' });
  });

  test('the API spreads connections, and ingress keeps a client on its node', async () => {
    expect(await answering(lab, 'ocp1', API, 6443)).toEqual(NODES);
    const [node, ...others] = await answering(lab, 'routed-client', INGRESS, 80);
    expect(others).toEqual([]);
    expect(await answering(lab, 'routed-client', INGRESS, 443)).toEqual([node]);
  });

  test('only the nodes reach Ignition', async () => {
    for (const target of IGNITION) expect(await lab.get('ocp2', ...target)).toHaveProperty('node');
    await allClosed('lan-client', IGNITION);
    await allClosed('routed-client', [...IGNITION, ['192.0.2.71', 22623], ['192.0.2.71', 22624]]);
  });

  test('the WAN reaches nothing', async () => {
    await allClosed('wan-client', [...PUBLIC, ...IGNITION, ['203.0.113.2', 443]]);
    expect((await lab.dig('wan-client', 'api.ocp.example.com')).status).toBe('NO ANSWER');
  });

  test("1936 is closed, and sshd answers on the gateway's own address alone", async () => {
    await allClosed(
      'routed-client',
      [API, INGRESS, '192.0.2.71'].map((address) => [address, 1936]),
    );
    const ssh = async (address) => (await lab.on('lan-client', `nc -z -w 1 ${address} 22`)).status;
    expect([await ssh('192.0.2.1'), await ssh(API), await ssh(INGRESS)]).toEqual([0, 1, 1]);
  });

  test("the cluster's names resolve, both ways", async () => {
    const expected = {
      api: API,
      'api-int': API,
      'console.apps': INGRESS,
      'a.b.c.apps': INGRESS,
      ocp1: '192.0.2.71',
      ocp3: '192.0.2.73',
    };
    for (const [name, address] of Object.entries(expected)) {
      expect(await addresses(lab, `${name}.ocp.example.com`)).toEqual([address]);
    }
    expect(await addresses(lab, '192.0.2.72', { type: 'PTR' })).toEqual(['ocp2.ocp.example.com.']);
    expect(await addresses(lab, API, { type: 'PTR' })).toContain('api.ocp.example.com.');
    expect((await lab.dig('ocp1', 'api.ocp.example.com', { tcp: true })).answers).toEqual([API]);
  });

  test('a made-up name does not', async () => {
    expect(await lab.dig('ocp1', 'made-up.ocp.example.com')).toEqual({ status: 'NXDOMAIN', answers: [] });
  });
});
