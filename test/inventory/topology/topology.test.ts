import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { poolName } from '../../../src/inventory/topology/names.ts';
import { buildTopology } from '../../../src/inventory/topology/topology.ts';
import { compact, dualStack, everything, fleet, node, pair } from './inventories.ts';

const build = (inventory) => buildTopology(inventory, 'gw1');
const poolOf = (inventory, name) => build(inventory).pools.find((pool) => pool.name === name);
const membersOf = (inventory, name) => poolOf(inventory, name).members.map((member) => member.name);
const recordsOf = (inventory) =>
  build(inventory).dns.records.map(({ name, address, ptr }) => `${name} ${address}${ptr ? ' ptr' : ''}`);

describe('pools', () => {
  test('a cluster gets what OpenShift requires', () => {
    const rows = build(compact()).pools.map(({ name, address, port, mode, check }) =>
      [name, address, port, mode, check.type, check.port, check.path].join(' '),
    );
    expect(rows).toEqual([
      'ocp-api 192.0.2.70 6443 round-robin https 6443 /readyz',
      'ocp-mcs 192.0.2.70 22623 round-robin https 22623 /healthz',
      'ocp-mcs_http 192.0.2.70 22624 round-robin http 22624 /healthz',
      'ocp-http 192.0.2.75 80 source-hash script 1936 /healthz/ready',
      'ocp-https 192.0.2.75 443 source-hash script 1936 /healthz/ready',
    ]);
  });

  test('the bootstrap host joins the control plane, and ingress has every node', () => {
    expect(membersOf(pair(), 'ocp-api')).toEqual(['ocp1', 'ocp2', 'ocp3', 'bootstrap']);
    expect(membersOf(pair(), 'ocp-http')).toEqual(['ocp1', 'ocp2', 'ocp3', 'worker1', 'worker2']);
    expect(membersOf(pair({ ingress: { roles: ['worker'] } }), 'ocp-https')).toEqual(['worker1', 'worker2']);
  });

  test('22624 can be switched off', () => {
    expect(poolOf(compact({ machineConfig: { plainHttp: false } }), 'ocp-mcs_http')).toBeUndefined();
  });

  test('no list of clients locks the cluster out', () => {
    const hosts = ['192.0.2.71', '192.0.2.72', '192.0.2.73'];
    expect(poolOf(compact(), 'ocp-mcs').allowFrom).toEqual(hosts);
    expect(poolOf(compact(), 'ocp-api').allowFrom).toBeUndefined();
    expect(poolOf(everything(), 'ocp-api').allowFrom).toEqual(
      expect.arrayContaining([...hosts, '198.51.100.0/24']),
    );
  });

  test('each family has its own members, and only IPv4 ingress is published', () => {
    expect(poolOf(everything(), 'ocp-api6').members[0].address).toBe('2001:db8::71');
    const published = build(everything()).pools.filter(({ publish }) => publish);
    expect(published.map(({ name }) => name)).toEqual(['ocp-http', 'ocp-https']);
  });

  test('scripts are used only while a round has room for them', () => {
    const checks = (inventory) =>
      build(inventory).pools.flatMap(({ port, check }) => (port === 80 ? check.type : []));
    expect(checks(fleet(2, 3))).toEqual(['script', 'http']);
    expect(checks(fleet(1, 6))).toEqual(['http']);
    expect(checks(compact({ ingress: { probe: 'http' } }))).toEqual(['http']);
    expect(() => checks(compact({ ...dualStack, ingress: { probe: 'script' } }))).toThrow(/6 times a round/);
  });
});

describe('VIPs', () => {
  test('an address that is shared is held once', () => {
    expect(build(compact({ ingressVip: '192.0.2.70' })).vips).toMatchObject([
      { address: '192.0.2.70', purpose: 'ocp API, ocp ingress' },
    ]);
  });

  test('a pair holds the router address, with the numbers that the inventory fixes', () => {
    const carp = { ...pair().carp, vips: [{ address: '192.0.2.1', vhid: 9, unit: 4 }] };
    expect(build(pair({}, { carp })).vips.at(-1)).toMatchObject({ purpose: 'router', vhid: 9, carpUnit: 4 });
  });

  test('one gateway of a former pair keeps the router address, and DNS on it', () => {
    const { vips, dns } = build(pair({}, { gateways: pair().gateways.slice(0, 1) }));
    expect(vips.at(-1).address).toBe('192.0.2.1');
    expect(dns.listen).toEqual(['192.0.2.2', '192.0.2.1']);
  });

  test("each lies on its cluster's interface", () => {
    expect(build(fleet(2, 3)).vips.map((vip) => vip.interface)).toEqual(['vlan0', 'vlan0', 'vlan1', 'vlan1']);
  });
});

describe('DNS', () => {
  test('a drained node keeps its records', () => {
    expect(recordsOf(compact({ nodes: [node(1, { drained: true })] }))).toEqual([
      'api.ocp.example.com 192.0.2.70 ptr',
      'api-int.ocp.example.com 192.0.2.70 ptr',
      'apps.ocp.example.com 192.0.2.75',
      'ocp1.ocp.example.com 192.0.2.71 ptr',
    ]);
  });

  test('a single node needs no VIP, and has one PTR record', () => {
    const single = compact({
      nodes: [node(1)],
      loadBalancer: false,
      apiVip: undefined,
      ingressVip: undefined,
    });
    expect(build(single)).toMatchObject({ vips: [], pools: [] });
    expect(recordsOf(single).filter((row) => row.endsWith('ptr'))).toEqual([
      'ocp1.ocp.example.com 192.0.2.71 ptr',
    ]);
    expect(recordsOf(single)).toContain('apps.ocp.example.com 192.0.2.71');
  });

  test('each wildcard is a redirect zone', () => {
    expect(build(everything()).dns.zones).toEqual([
      { name: 'ocp.example.com', type: 'transparent' },
      { name: 'apps.ocp.example.com', type: 'redirect' },
      { name: 'inner.example.com', type: 'redirect' },
    ]);
  });

  test('a pair answers on a shared address, with or without routerVip', () => {
    expect(build(pair()).dns.listen).toEqual(['192.0.2.2', '192.0.2.1']);
    const carp = { password: { env: 'PASSWORD' } };
    expect(build(pair({}, { carp })).dns.listen).toEqual(['192.0.2.2', '192.0.2.70']);
  });

  test('it can be switched off', () => {
    expect(build(compact({}, { dns: { enabled: false } })).dns.listen).toEqual([]);
    expect(build(compact({ dns: false })).dns.listen).toEqual([]);
  });

  test('an open resolver is refused', () => {
    expect(() => build(compact({}, { dns: { allowFrom: ['0.0.0.0/0'] } }))).toThrow(/open resolver/);
  });
});

describe('limits', () => {
  test('20 clusters of 100 nodes fit', () => {
    expect(build(fleet(20, 100)).pools).toHaveLength(100);
  });

  test('more than pf can hold is refused', () => {
    expect(() => build(fleet(40, 3))).toThrow(/pf holds 1000/);
    expect(() => build(fleet(2, 2100))).toThrow(/state table/);
  });

  test("names fit pf's tables, and differ", () => {
    const owner = fc.stringMatching(/^[a-c][a-c.-]{0,126}$/);
    const role = fc.constantFrom('api', 'mcs', 'mcs_http', 'mcs_http6', 'http', 'https6', 'tcp');
    const property = fc.property(owner, role, owner, role, (a, b, c, d) => {
      expect(`probe_${poolName(a, b)}`.length).toBeLessThanOrEqual(31);
      expect(poolName(a, b) === poolName(c, d)).toBe(a === c && b === d);
      expect(poolName(`${a}x`, b)).not.toBe(poolName(`${a}y`, b));
    });
    fc.assert(property, { seed: 1 });
  });
});
