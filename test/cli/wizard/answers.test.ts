import { expect, test } from 'vitest';
import { Draft } from '../../../src/cli/wizard/draft.ts';
import { draw } from '../../../src/cli/wizard/drawing.ts';
import { draftOf } from '../../../src/cli/wizard/file.ts';
import { regroup, rename } from '../../../src/cli/wizard/nodes.ts';
import {
  likelyLan,
  linksOf,
  nearbyAddresses,
  syncCandidates,
  takeVhid,
} from '../../../src/cli/wizard/suggest.ts';
import { destination, nodeList, showAddresses } from '../../../src/inventory/shorthand.ts';
import { example } from '../../inventory/examples.ts';

const NODES = ['clusters', 0, 'nodes'];
const pair = () => draftOf(example('pair'), 'pair.yaml');
const summary = (draft) =>
  draft.data.clusters[0].nodes.map(({ name, address, role }) => `${name} ${address} ${role}`);
const group = (draft, role, answer) => regroup(draft.data.clusters[0], NODES, role, answer);

test.each([
  ['192.0.2.71-73', '192.0.2.71-73'],
  ['192.0.2.71 – 192.0.2.72,192.0.2.73; 192.0.2.9', '192.0.2.71-73, 192.0.2.9'],
  ['my-node = 192.0.2.5', '192.0.2.5'],
])('the list %j is %s', (typed, shown) => {
  expect(showAddresses(nodeList(typed).map(({ address }) => address))).toBe(shown);
});

test.each(['192.0.2.73-71', '192.0.2.71-300', '192.0.2.0/24', '10.0.0.1-10.9.0.1', '192.0.2.071', 'ocp1'])(
  '%s is no list of nodes',
  (typed) => expect(() => nodeList(typed)).toThrow(),
);

test.each([
  ['admin@gw:2222', { user: 'admin', host: 'gw', port: 2222 }],
  ['2001:db8::1', { host: '2001:db8::1' }],
  ['[2001:db8::1]:22', { host: '2001:db8::1', port: 22 }],
])('%s is a destination', (typed, expected) => expect(destination(typed)).toEqual(expected));

test('nodes that stay keep their names, and those that go are removed', () => {
  const draft = pair();
  draft.commit(group(draft, 'worker', '192.0.2.82'));
  expect(summary(draft).slice(3)).toEqual(['worker2 192.0.2.82 worker']);
  draft.commit(group(draft, 'worker', '192.0.2.82-83'));
  expect(summary(draft).slice(3)).toEqual(['worker2 192.0.2.82 worker', 'worker1 192.0.2.83 worker']);
});

test('imported nodes get the addresses and roles that they lack', () => {
  const nodes = [
    { name: 'a' },
    { name: 'b', address: '192.0.2.72' },
    { name: 'c', address: '192.0.2.81' },
    { name: 'd' },
  ];
  const draft = new Draft({ gateways: [{}], clusters: [{ nodes }] });
  draft.commit(group(draft, 'control-plane', '192.0.2.71-72'));
  draft.commit(group(draft, 'worker', '192.0.2.81'));
  expect(summary(draft)).toEqual([
    'a 192.0.2.71 control-plane',
    'b 192.0.2.72 control-plane',
    'c 192.0.2.81 worker',
  ]);
});

test("an answer meets the inventory's rules, wherever they report it", () => {
  const draft = pair();
  expect(draft.objection(group(draft, 'worker', '192.0.2.75')).cause).toMatch(
    /VIP.*already the address of node/,
  );
  expect(draft.objection(rename(draft.data.clusters[0], NODES, 'a b c d a')).cause).toMatch(/duplicate name/);
  const network = ['clusters', 0, 'network'];
  expect(draft.objection([[network, '198.51.100.0/24']], [network])).toBeUndefined();
  expect(draft.history).toEqual([]);
});

test('suggests the LAN, a sync link, addresses and vhids', () => {
  const link = (name, address, prefix, groups = []) => ({
    name,
    up: true,
    groups,
    addresses: [{ family: 'inet', address, prefix }],
  });
  const links = linksOf([
    link('lo0', '127.0.0.1', 8),
    link('em0', '203.0.113.2', 26, ['egress']),
    link('em1', '198.51.100.2', 24),
    link('em2', '192.0.2.2', 24),
    link('em3', '203.0.113.253', 30),
    link('carp1', '192.0.2.1', 24),
  ]);
  expect(likelyLan(links, undefined, '203.0.113.2').interface).toBe('em1');
  expect(likelyLan(links, undefined, '192.0.2.2').interface).toBe('em2');
  expect(likelyLan(links, '192.0.2.0', '198.51.100.2').interface).toBe('em2');
  expect(syncCandidates([links, links], 'em2').map((one) => one.interface)).toEqual(['em3', 'em1']);
  const taken = new Set(['192.0.2.4', '192.0.2.5', '192.0.2.1']);
  expect(nearbyAddresses('192.0.2.0/29', '192.0.2.4', taken, 9)).toEqual([
    '192.0.2.3',
    '192.0.2.6',
    '192.0.2.2',
  ]);
  expect(takeVhid('192.0.2.254', new Set([254, 255]))).toBe(1);
});

test('draws each VIP with the nodes behind it', () => {
  expect(draw(draftOf(example('full'), 'full.yaml').data)).toMatch(
    /api.ocp.example.com.*6443 22623\b.*\n.*71-73 .*\n.*apps.*\n.*81-82 +worker1, worker2 \(drained\)\n.*internal.*\n.*infra1/,
  );
});
