import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { announcements } from '../../../src/operations/sync/announce.ts';
import { assignAddresses } from '../../../src/operations/sync/learn/addresses.ts';
import { learnNames } from '../../../src/operations/sync/learn/names.ts';
import { learnNodes } from '../../../src/operations/sync/learn/nodes.ts';
import { wishesOf } from '../../../src/operations/sync/learn/services.ts';
import { HOSTNAME, ingress, node, route, service } from '../../cluster/objects.js';
import { inventoryWith, RANGE, read, skips } from './fixtures.ts';

const [cluster] = inventoryWith({
  shards: [{ name: 'inner', vip: '192.0.2.77', domain: 'inner.example.net' }],
}).clusters;
const policy = { range: RANGE, manager: 'us' };
const withStatus = (object, ip) => ({ ...object, status: { loadBalancer: { ingress: [{ ip }] } } });

test('a node has its weightiest role, its first label, and its address in the network', () => {
  const skip = skips();
  const twoHomed = node('a.ocp.example.com', '198.51.100.7', 'worker', 'infra');
  twoHomed.status.addresses.push({ type: 'InternalIP', address: '192.0.2.81' });
  const nodes = [
    twoHomed,
    node('b', '192.0.2.71', 'worker', 'master'),
    node('c', '192.0.2.82'),
    node('d', 'fe80::1%eth0'),
  ];
  expect(
    learnNodes(nodes.map(read), cluster, skip).map(({ name, address, role }) => `${name} ${address} ${role}`),
  ).toEqual(['a 192.0.2.81 infra', 'b 192.0.2.71 control-plane', 'c 192.0.2.82 worker']);
  expect(skip.all).toEqual(['Node d: it has no InternalIP in 192.0.2.0/24']);
});

describe('a Service', () => {
  function wish(object, more = {}) {
    const skip = skips();
    return { wish: wishesOf([read(object)], { ...policy, ...more }, skip)[0], skipped: skip.all };
  }

  test.each([
    [undefined, undefined, true],
    ['a/b', undefined, false],
    [undefined, 'a/b', false],
    ['a/b', 'a/b', true],
  ])('of class %s, where we serve %s: %s', (its, ours, served) => {
    expect(wish(service('a', { loadBalancerClass: its }), { loadBalancerClass: ours })).toEqual({
      wish: served ? expect.anything() : undefined,
      skipped: [],
    });
  });

  test.each([
    [service('a', { loadBalancerSourceRanges: ['192.0.2.0/24', '} pass all'] }), 'not an IP address'],
    [service('a', { loadBalancerIP: '$(reboot)' }), 'not an IP address'],
    [service('a', { ipFamilies: ['IPv6'] }), 'the range is IPv4'],
    [service('a', { externalTrafficPolicy: 'Local' }), 'no healthCheckNodePort'],
    [service('a', { ports: [{ port: 70000, nodePort: 30000 }] }), 'ports.0.port'],
    [withStatus(service('a'), '203.0.113.9'), 'another controller'],
  ])('is skipped: %#', (object, why) => {
    expect(wish(object)).toEqual({ wish: undefined, skipped: [expect.stringContaining(why)] });
  });

  test('keeps the ports that can be served', () => {
    const ports = [
      { port: 1 },
      { port: 2, protocol: 'SCTP', nodePort: 30002 },
      { port: 3, protocol: 'UDP', nodePort: 30003 },
    ];
    expect(wish(service('a', { ports }))).toMatchObject({
      wish: { ports: [{ protocol: 'udp', port: 3 }] },
      skipped: { length: 2 },
    });
  });

  test.each([
    [{ loadBalancerSourceRanges: [' 192.0.2.9/24 '] }, undefined, ['192.0.2.0/24']],
    [{ loadBalancerSourceRanges: ['0.0.0.0/0'] }, undefined, undefined],
    [{ loadBalancerSourceRanges: ['::/0'] }, undefined, ['::/0']],
    [{}, '192.0.2.0/25, 198.51.100.0/24', ['192.0.2.0/25', '198.51.100.0/24']],
  ])('has the clients of %j and %s', (spec, annotation, clients) => {
    const annotations = { 'service.beta.kubernetes.io/load-balancer-source-ranges': annotation };
    expect(wish(service('a', spec, { annotations })).wish.allowFrom).toEqual(clients);
  });

  test('that is being deleted is gone', () => {
    expect(read(service('a', {}, { deletionTimestamp: '2026-01-01T00:00:00Z' }))).toBeUndefined();
  });
});

describe('addresses', () => {
  const at = (n) => n && `192.0.2.${n}`;
  async function assign(wishes, before = {}, { taken = [], occupied = [] } = {}) {
    const skip = skips();
    const ledger = {
      range: RANGE,
      before: Object.entries(before).map(([source, n]) => ({ source, address: at(n) })),
      taken: new Set(taken.map(at)),
    };
    const all = Object.entries(wishes).map(([source, { requested, announced }]) => ({
      source,
      requested: at(requested),
      announced: at(announced),
    }));
    const probe = async (addresses) => addresses.filter((address) => occupied.map(at).includes(address));
    const served = await assignAddresses(all, ledger, probe, skip);
    return [
      Object.fromEntries(served.map(({ source, address }) => [source, Number(address.split('.')[3])])),
      ...skip.all,
    ];
  }

  test('a holder keeps its own against a request', async () => {
    expect(await assign({ a: { requested: 201 }, b: {} }, { b: 201 })).toEqual([
      { b: 201 },
      'a: its loadBalancerIP 192.0.2.201 belongs to b',
    ]);
  });

  test('a status and a request come before the lowest free one', async () => {
    expect(await assign({ a: {}, b: { requested: 200 }, c: { announced: 201 } })).toEqual([
      { a: 202, b: 200, c: 201 },
    ]);
  });

  test('a holder moves when it asks to', async () => {
    expect(await assign({ a: { requested: 203, announced: 200 } }, { a: 200 })).toEqual([{ a: 203 }]);
  });

  test("other hosts' addresses are passed over, until the range is used up", async () => {
    expect(await assign({ a: {}, b: {} }, {}, { taken: [200], occupied: [201, 202] })).toEqual([
      { a: 203 },
      `b: no address of ${RANGE} is free`,
    ]);
  });

  test('no address is given twice, and a second run gives the same', async () => {
    const number = fc.option(fc.integer({ min: 198, max: 205 }), { nil: undefined });
    const wishes = fc.dictionary(
      fc.constantFrom(...'abcdef'),
      fc.record({ requested: number, announced: number }),
    );
    await fc.assert(
      fc.asyncProperty(wishes, async (all) => {
        const [first] = await assign(all);
        expect(new Set(Object.values(first).filter((n) => n >= 200 && n <= 203)).size).toBe(
          Object.keys(first).length,
        );
        expect((await assign(all, first))[0]).toEqual(first);
      }),
    );
  });
});

test('a status is written where it is wrong, and cleared only where it is ours', () => {
  const all = [
    service('new'),
    withStatus(service('right'), '192.0.2.201'),
    withStatus(service('dropped'), '192.0.2.202'),
    withStatus(service('old-range', {}, { managedFields: [{ manager: 'us' }] }), '192.0.2.150'),
    withStatus(service('foreign'), '203.0.113.9'),
  ];
  const served = [
    { source: 'Service default/new', address: '192.0.2.202' },
    { source: 'Service default/right', address: '192.0.2.201' },
  ];
  expect(
    announcements({}, all.map(read), served, policy).map(({ service, address }) => [
      service.metadata.name,
      address,
    ]),
  ).toEqual([
    ['dropped', undefined],
    ['old-range', undefined],
    ['new', '192.0.2.202'],
  ]);
});

describe('names', () => {
  function names(objects, before = [], routes = true) {
    const ofKind = (kind) => objects.filter((object) => object.kind === kind).map(read);
    const reading = {
      ingresses: ofKind('Ingress'),
      routes: routes ? ofKind('Route') : undefined,
      namedServices: ofKind('Service'),
    };
    return learnNames(
      reading,
      cluster,
      [{ source: 'Service default/web', address: '192.0.2.200' }],
      before,
      skips(),
    );
  }

  test('lead to the router or the Service behind them', () => {
    const found = names([
      ingress('plain', 'A.example.org'),
      withStatus(ingress('nginx', 'b.example.org'), '192.0.2.200'),
      route('sharded', 'c.example.org', { routerName: 'inner' }),
      route('wild', 'www.d.example.org', { wildcardPolicy: 'Subdomain' }),
      route('refused', 'e.example.org', { admitted: 'False' }),
      service('web', {}, { annotations: { [HOSTNAME]: 'f.example.org., g.example.org' } }),
    ]);
    expect(found.map(({ name, address, shard }) => `${name} ${address ?? shard ?? 'ingress'}`)).toEqual([
      'a.example.org ingress',
      'b.example.org 192.0.2.200',
      'c.example.org inner',
      '*.d.example.org ingress',
      'f.example.org 192.0.2.200',
      'g.example.org 192.0.2.200',
    ]);
  });

  test('of Routes stay while the API does not know of Routes', () => {
    const before = names([ingress('a', 'a.example.org'), route('b', 'b.example.org')]);
    expect(names([], before, false).map(({ name }) => name)).toEqual(['b.example.org']);
    expect(names([], before)).toEqual([]);
  });

  test('come out as plain names or not at all', () => {
    const piece = fc.oneof(fc.string({ unit: 'binary', maxLength: 2 }), fc.constantFrom(...'ab.*"\n $`\\;'));
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 4 }), (pieces) => {
        for (const { name } of names([route('r', `${pieces.join('')}.example.org`)]))
          expect(name).toMatch(/^(\*\.)?[a-z\d][a-z\d.-]*$/);
      }),
      { numRuns: 1000 },
    );
  });
});
