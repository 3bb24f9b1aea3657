import { describe, expect, test } from 'vitest';
import { merge } from '../../../src/inventory/learnt/merge.ts';
import { emptyState } from '../../../src/inventory/learnt/state.ts';
import { buildTopology } from '../../../src/inventory/topology/topology.ts';
import { parseState } from '../../../src/operations/gateways/sync-record.ts';
import { inventoryWith, listedNodes, PARTS } from './fixtures.ts';

const node = (name, n, role = 'worker', excluded = false) => ({
  source: `Node ${name}`,
  name,
  address: `192.0.2.${n}`,
  role,
  excluded,
});
const masters = [1, 2, 3].map((n) => node(`ocp${n}`, 70 + n, 'control-plane'));
const named = (name, more = {}) => ({ source: 'Ingress a/b', name, ...more });
const service = (name, n, more = {}) => ({
  source: `Service shop/${name}`,
  address: `192.0.2.${n}`,
  ports: [{ protocol: 'tcp', port: 80, nodePort: 30080 }],
  affinity: false,
  ...more,
});

function merged(learnt, inventory = inventoryWith(), objection = undefined) {
  const result = merge(inventory, { ocp: learnt }, objection);
  const topology = buildTopology(result.inventory, 'gw1');
  return {
    ...result,
    ...topology,
    kept: result.clusters.ocp,
    serving: (pool) =>
      topology.pools
        .find(({ name }) => name.startsWith(pool))
        .members.flatMap(({ name, drained }) => (drained ? [] : name)),
    lookUp: (wanted) => topology.dns.records.flatMap(({ name, address }) => (name === wanted ? address : [])),
  };
}

describe('nodes', () => {
  const worker = { name: 'worker1', address: '192.0.2.81', role: 'worker' };

  test('a listed node that has not joined keeps its name and its way to Ignition, and gets no traffic', () => {
    const { serving, lookUp, pools } = merged(
      { nodes: masters },
      inventoryWith({ nodes: [...listedNodes, worker] }),
    );
    expect(serving('ocp-http')).toEqual(['ocp1', 'ocp2', 'ocp3']);
    expect(lookUp('worker1.ocp.example.com')).toEqual(['192.0.2.81']);
    expect(pools.find(({ name }) => name === 'ocp-mcs').allowFrom).toContain('192.0.2.81');
  });

  test('a cluster with no nodes empties no pool of the control plane, and the bootstrap host stays', () => {
    const { serving } = merged({ nodes: [] }, inventoryWith({ bootstrap: '192.0.2.79' }));
    expect(serving('ocp-api')).toEqual(['ocp1', 'ocp2', 'ocp3', 'bootstrap']);
    expect(serving('ocp-http')).toEqual(['ocp1', 'ocp2', 'ocp3']);
  });

  test('an excluded control-plane node serves only the API', () => {
    const nodes = [...masters.map((one) => ({ ...one, excluded: true })), node('worker1', 81)];
    const { serving } = merged({ nodes, services: [service('web', 200)] });
    expect([serving('ocp-api'), serving('ocp-http'), serving('web')]).toEqual([
      ['ocp1', 'ocp2', 'ocp3'],
      ['worker1'],
      ['worker1'],
    ]);
  });

  test('a drained node stays drained under another name, and a role is followed', () => {
    const inventory = inventoryWith({
      nodes: [...listedNodes, { ...worker, drained: true }],
      ingress: { roles: ['infra', 'worker'] },
    });
    const nodes = [...masters.slice(0, 2), node('ocp3', 73, 'infra'), node('compute-0', 81)];
    const { serving, lookUp } = merged({ nodes }, inventory);
    expect([serving('ocp-api'), serving('ocp-http')]).toEqual([['ocp1', 'ocp2'], ['ocp3']]);
    expect(lookUp('worker1.ocp.example.com')).toEqual(['192.0.2.81']);
  });

  test.each([
    ['api', 81],
    ['bootstrap', 81],
    ['w', 70],
    ['w', 1],
    ['w', 201],
    ['w', 71],
    ['ocp1', 81],
    ['w', 255],
  ])('a node %s at .%i is skipped', (name, n) => {
    const { kept, warnings } = merged({ nodes: [...masters, node(name, n), node('good', 82)] });
    expect(kept.nodes.map((one) => one.name)).toEqual(['ocp1', 'ocp2', 'ocp3', 'good']);
    expect(warnings).toEqual([expect.stringContaining(`skipping Node ${name}: `)]);
  });
});

describe('services', () => {
  test('each port is a pool of its own, whatever the names', () => {
    const ports = ['tcp', 'udp'].map((protocol) => ({ protocol, port: 53, nodePort: 30053 }));
    const twin = service('x'.repeat(63), 201, { ports });
    const { pools, warnings } = merged({
      services: [twin, { ...twin, source: twin.source.replace('shop', 'lab'), address: '192.0.2.202' }],
    });
    const ours = pools.filter(({ kind }) => kind === 'service');
    expect(warnings).toEqual([]);
    expect(new Set(ours.map(({ name }) => name)).size).toBe(4);
    expect(ours.map(({ check }) => check.type)).toEqual(['tcp', 'icmp', 'tcp', 'icmp']);
  });

  test.each([
    [service('bad', 70), 'outside the range'],
    [service('bad', 203), 'in use'],
    [service('bad', 201, { ports: [{ protocol: 'tcp', port: 80, nodePort: 22623 }] }), 'never exposed'],
  ])('%j is skipped, and its name with it', (bad, why) => {
    const own = { name: 'db', vip: '192.0.2.203', port: 5432, cluster: 'ocp' };
    const names = [named('bad.example.org', { address: bad.address })];
    const { kept, warnings } = merged(
      { services: [bad, service('good', 200)], names },
      inventoryWith({}, { services: [own] }),
    );
    expect(kept).toEqual({ services: [service('good', 200)], names: [] });
    expect(warnings[0]).toContain(why);
  });

  test('those that pf has no room for are skipped, the newest first', () => {
    const ports = Array.from({ length: 32 }, (_, n) => ({
      protocol: 'tcp',
      port: 1000 + n,
      nodePort: 30000 + n,
    }));
    const services = Array.from({ length: 8 }, (_, n) => service(`s${n}`, 200 + n, { ports }));
    const { kept, warnings } = merged(
      { services },
      inventoryWith({ sync: { services: { range: '192.0.2.200-220' } } }),
    );
    expect(kept.services).toEqual(services.slice(0, 5));
    expect(warnings).toEqual(Array(3).fill(expect.stringContaining('pf holds')));
  });
});

describe('names', () => {
  const inventory = inventoryWith(
    {},
    { dns: { records: [{ name: 'nas.home.example.org', address: '192.0.2.20' }] } },
  );
  const services = [service('web', 200)];
  const ours = { address: '192.0.2.200' };

  test.each([
    [named('api.ocp.example.com'), "cluster's own domain"],
    [named('quay.io.ocp.example.com'), "cluster's own domain"],
    [named('*.ocp.example.com'), "cluster's own domain"],
    [named('*.example.com'), 'would cover ocp.example.com'],
    [named('*.home.example.org'), 'would cover nas.home.example.org'],
    [named('nas.home.example.org'), 'already resolves'],
    [named('oauth-openshift.apps.ocp.example.com', ours), 'already resolves'],
    [named('notexample.org'), 'outside the allowed domains'],
    [named('a.example.org', { address: '192.0.2.50' }), "no Service's address"],
  ])('%j is skipped', (entry, why) => {
    const { kept, warnings } = merged({ services, names: [entry] }, inventory);
    expect([kept.names, warnings]).toEqual([[], [expect.stringContaining(why)]]);
  });

  test("where the cluster's domain is allowed by name, its own names still are not", () => {
    const names = ['api', 'api-int', 'ocp1', 'worker9', 'bootstrap', '*', 'db'].map((host) =>
      named(`${host}.ocp.example.com`),
    );
    const sync = { ...PARTS, dns: { domains: ['ocp.example.com'] } };
    const { kept } = merged({ nodes: [...masters, node('worker9', 89)], names }, inventoryWith({ sync }));
    expect(kept.names).toEqual([named('db.ocp.example.com')]);
  });

  test('a host under *.apps, or one named twice, needs no record and no warning', () => {
    const names = ['a.apps.ocp.example.com', 'a.example.org', 'a.example.org'].map((name) => named(name));
    const { kept, warnings } = merged({ names });
    expect([kept.names, warnings]).toEqual([[named('a.example.org')], []]);
  });

  test('a name stays with the first to claim it', () => {
    const { lookUp, warnings } = merged({
      services,
      names: [named('a.example.org'), named('*.a.example.org', ours)],
    });
    expect(lookUp('a.example.org')).toEqual(['192.0.2.75']);
    expect(warnings).toEqual([expect.stringContaining('belongs to Ingress a/b')]);
  });

  test('a name follows its VIP when the inventory moves that', () => {
    const shards = [{ name: 'inner', vip: '192.0.2.77', domain: 'inner.example.net' }];
    const names = [named('a.example.org'), named('b.example.org', { shard: 'inner' })];
    const { lookUp } = merged({ names }, inventoryWith({ ingressVip: '192.0.2.76', shards }));
    expect([lookUp('a.example.org'), lookUp('b.example.org')]).toEqual([['192.0.2.76'], ['192.0.2.77']]);
  });

  test('one objection among 500 costs one name', () => {
    const names = Array.from({ length: 500 }, (_, n) => named(`s${n}.example.org`));
    const objection = ({ dns }) =>
      dns.records.some(({ name }) => name === 's77.example.org') ? 'mine' : undefined;
    expect(merged({ names }, inventory, objection).kept.names).toEqual(names.toSpliced(77, 1));
  });
});

test('with a selector, bgpd has no neighbour until sync has named some', () => {
  const bgp = { localAs: 64512, remoteAs: 64513, prefixes: ['203.0.113.0/24'], selector: 'speaker' };
  const inventory = inventoryWith({ sync: { bgp } });
  const neighbours = ['192.0.2.81', '192.0.2.1', '198.51.100.9'].map((address) => ({
    source: 'Node n',
    address,
  }));
  expect(merged({}, inventory).bgp).toEqual([]);
  expect(merged({ neighbours }, inventory).bgp[0].neighbours).toEqual(['192.0.2.81']);
});

test('a part that is off is dropped without a warning', () => {
  const inventory = inventoryWith({ sync: { bgp: undefined } });
  expect(
    merge(inventory, { ocp: { nodes: [], names: [named('a.example.org')] }, gone: { nodes: [] } }),
  ).toEqual({ inventory, clusters: {}, warnings: [] });
});

test('a record from a later release, or one that was tampered with, is refused', () => {
  expect(() => parseState('gw1', { version: 4 })).toThrow('later release');
  expect(() =>
    parseState('gw1', { ...emptyState, clusters: { ocp: { names: [named('a"b.example.org')] } } }),
  ).toThrow('damaged');
});
