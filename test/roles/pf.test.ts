import { expect, test } from 'vitest';
import { stockPf } from '../../src/features/pf/owner.ts';
import { compact, everything, fleet, node, pair } from '../inventory/topology/inventories.ts';
import { fakePf } from '../lab/pf/fake-pf.js';
import { render } from './render.ts';

const FIRST = '/etc/ocpgw/pf.conf';
const LAST = '/etc/ocpgw/pf-last.conf';
const lines = (text, pattern) => text.split('\n').filter((line) => /^[a-z]/.test(line) && pattern.test(line));
const withPf = (pf) => ({ pf: { ...stockPf, ...pf } });
const service = (name, more) => ({ name, vip: '192.0.2.77', backends: ['192.0.2.81'], ...more });

test.each([
  ['every feature', everything(), {}],
  ['a pair', pair(), withPf({ lacksDefault: true, shutsResolverIn: true })],
  ['long names', compact({ name: 'a'.repeat(40), api: { allowFrom: ['203.0.113.9'] } }), {}],
  ['many clusters', fleet(10, 10), {}],
])(
  'with %s both anchors load, share no table, and only CARP and pfsync pass quickly',
  (_, inventory, site) => {
    const texts = [FIRST, LAST].map(render(inventory, site).text);
    for (const stdin of texts)
      expect(fakePf()('-a ocpgw -nf -', { stdin })).toMatchObject({ status: 0, stderr: '' });
    const tables = texts.join('').match(/(?<=^table <)[^>]+/gm);
    expect(new Set(tables).size).toBe(tables.length);
    expect(tables.filter(({ length }) => length > 31)).toEqual([]);
    expect(lines(texts.join(''), /^pass.* quick (?!.*proto (carp|pfsync))/)).toEqual([]);
  },
);

test("the hook does not repeat the owner's relayd anchor", () => {
  expect(render(compact()).text('/etc/pf.conf')).toContain('anchor "relayd/*"');
  expect(render(compact(), withPf({ hasRelaydAnchor: true })).text('/etc/pf.conf')).not.toContain('relayd');
});

test.each([
  [undefined, ['egress']],
  [['igc0'], ['egress']],
  [['igc1'], []],
  [['igc0', 'igc1'], ['igc0']],
])('with egress %j the WAN is %j', (egress, expected) => {
  const names = render(compact(), { pf: { egress } })
    .text(FIRST)
    .match(/(?<=^block drop in quick on )\S+/gm);
  expect([...new Set(names)]).toEqual(expected);
});

test('a WAN behind a carp interface is closed, and published on, at its parent, where pf sees it', () => {
  const site = withPf({ egress: ['carp9'], egressParents: ['igc0'] });
  const { text } = render(compact({ ingress: { publish: true } }), site);
  expect(text(FIRST)).toContain('block drop in quick on { egress igc0 } proto tcp from any to 192.0.2.70');
  expect(text(LAST)).toContain('port { 80 443 } tagged "ocpgw_192.0.2.75" received-on igc0 ');
});

test('everyone is translated where replies might go another way', () => {
  const everyone = (inventory, site?) =>
    render(inventory, site).text(LAST).includes('from ! 192.0.2.70 tagged');
  const bare = pair({}, { carp: { password: { env: 'PASSWORD' } } });
  expect(everyone(pair())).toBe(false);
  expect(everyone(bare)).toBe(true);
  expect(everyone(bare, withPf({ sharedAddresses: ['192.0.2.1'] }))).toBe(false);
  expect(everyone(compact({ sourceNat: 'always' }))).toBe(true);
});

test("a backend's neighbours on another network are translated, and left to the owner to pass", () => {
  const services = [service('far', { vip: '192.0.2.70', port: 25, backends: ['198.51.100.9'] })];
  const { text } = render(compact({}, { services }), withPf({ networks: { igc3: ['198.51.100.0/24'] } }));
  expect(text(FIRST)).toContain('on igc3 from 198.51.100.0/24 tagged "ocpgw_192.0.2.70" nat-to 192.0.2.70');
  expect(lines(text(LAST), /igc3/)).toEqual([]);
});

test('a list opens its own pool, and no other that has the same VIP and target port', () => {
  const services = [
    service('listed', { port: 80, targetPort: 8080, allowFrom: ['198.51.100.0/24'] }),
    service('other', { port: 81, targetPort: 8080, backends: ['192.0.2.82'] }),
  ];
  const text = render(compact({}, { services })).text(LAST);
  expect(lines(text, /from <last_for/)).toEqual([
    expect.stringContaining('to <last_to_listed-tcp> port 8080 tagged'),
  ]);
  expect(text).toContain('table <last_to_listed-tcp> const {\n\t192.0.2.81\n}');
});

test("the cluster's own addresses are passed only on its interface, whatever a list says", () => {
  const text = render(compact({ api: { allowFrom: ['192.0.2.0/25'] } })).text(LAST);
  expect(lines(text, /^pass (in )?(proto|from)/)).toEqual([]);
});

test('the idle timeout is on every pass of a redirected connection', () => {
  const passes = lines(
    render(compact({ idleTimeout: 7200 })).text(LAST),
    /^pass.*(tagged|to <.*6443(?!.*no-sync))/,
  );
  expect(new Set(passes.map((rule) => /\(.*/.exec(rule)[0]))).toEqual(new Set(['(tcp.established 7200)']));
});

test("the router's address stays open to the owner's daemons", () => {
  expect(render(pair()).text(FIRST)).toContain(
    'table <ocpgw_closed_vips> const {\n\t192.0.2.70\n\t192.0.2.75\n}',
  );
});

test('a VIP that is the resolver too is open on port 53', () => {
  const text = render(pair({}, { carp: { password: { env: 'PASSWORD' } } })).text(FIRST);
  expect(lines(text, /ocpgw_local/)).toEqual([
    'match in proto { tcp udp } to 192.0.2.70 port 53 tag "ocpgw_local"',
    'block return in quick proto { tcp udp } to <ocpgw_vips> ! tagged "ocpgw_local"',
  ]);
});

test('DNS that the owner already serves loses no client, bar forged ones', () => {
  const inventory = compact({}, { dns: { allowFrom: ['198.51.100.0/24'] } });
  const unbound = { interfaces: ['192.0.2.1'] };
  expect(lines(render(inventory, { unbound }).text(FIRST), /^block.*port 53/)).toEqual([
    'block drop in quick on egress proto { tcp udp } from 192.0.2.0/24 to 192.0.2.1 port 53',
  ]);
});

test('two clusters on one network each have their resolver address guarded', () => {
  const cluster = (name, number) => ({
    name,
    baseDomain: 'example.com',
    network: '192.0.2.0/24',
    gatewayAddresses: { gw1: `192.0.2.${number}` },
    apiVip: `192.0.2.10${number}`,
    ingressVip: `192.0.2.11${number}`,
    nodes: [node(number)],
  });
  const clusters = [cluster('a', 1), cluster('b', 2)];
  const text = render(compact({}, { clusters, dns: { allowFrom: ['198.51.100.0/24'] } })).text(FIRST);
  expect(lines(text, /egress.*port 53/)).toEqual(
    [1, 2].map((number) => expect.stringContaining(`from 192.0.2.0/24 to 192.0.2.${number} port 53`)),
  );
});

test.each([
  [[{ low: 6000, high: 6010 }], {}, 'least-states'],
  [[{ low: 0, high: 65535 }], { allowFrom: ['192.0.2.0/24'] }, 'least-states'],
  [[{ low: 0, high: 65535 }], {}, 'roundrobin'],
])('where pf.conf may block %j, least-states with %j is %s', (blockedPorts, more, mode) => {
  const services = [service('db', { port: 5432, mode: 'least-states', ...more })];
  const { text, task } = render(compact({}, { services }), withPf({ blockedPorts }));
  expect(text('/etc/ocpgw/relayd.conf')).toContain(`<db-tcp> port 5432 mode ${mode}`);
  expect(Boolean(task('Write the pools').warn?.includes('db-tcp'))).toBe(mode === 'roundrobin');
});
