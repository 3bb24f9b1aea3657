// A pair with an IPv6-only cluster, one node of which is behind another router.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addresses, succeed } from '../e2e/serving.js';
import { startLab } from '../lab/harness.js';
import { addFarNode, seenAs, startFarRouter } from './far-node.js';

const [ROUTER, API, INGRESS] = ['2001:db8::1', '2001:db8::70', '2001:db8::75'];

let lab;
beforeAll(async () => {
  lab = await startLab({ pair: true });
  await startFarRouter(lab);
});
afterAll(() => lab?.stop());

test('every connection that crosses the other router is translated, on either gateway', async () => {
  await lab.changeInventory((data) => {
    const nodes = [1, 2, 3].map((n) => ({
      name: `ocp${n}`,
      address: `2001:db8::7${n}`,
      role: 'control-plane',
    }));
    data.clusters = [
      {
        name: 'ocp',
        baseDomain: 'example.com',
        network: '2001:db8::/64',
        apiVip: API,
        ingressVip: INGRESS,
        nodes,
      },
    ];
    addFarNode(data, '2001:db8:1::/64', '2001:db8:1::50');
    data.gateways.forEach((gateway, index) => (gateway.address6 = `2001:db8::${index + 2}`));
    data.carp = { ...data.carp, routerVip: ROUTER, vips: [] };
    delete data.services;
    delete data.dns;
  });
  await succeed(lab, 'apply');
  async function expectServed() {
    expect(await seenAs(lab, 'routed-client', API, 22623)).toBe(API);
    expect(await seenAs(lab, 'routed-client', INGRESS, 80)).toBe(INGRESS);
    expect(await seenAs(lab, 'lan-client', INGRESS, 80)).toBe(INGRESS);
    expect(await addresses(lab, 'api.ocp.example.com', { type: 'AAAA', server: ROUTER })).toEqual([API]);
  }
  await expectServed();
  await succeed(lab, 'status');
  await lab.powerOff('gw1');
  await expectServed();
});
