import { expect, test } from 'vitest';
import { modules } from '../../src/engine/modules/index.ts';
import { exits, hostWith, summaries } from '../engine/modules/host.ts';
import { compact, everything, node } from '../inventory/topology/inventories.ts';
import { render } from './render.ts';

const POOLS = '/etc/ocpgw/relayd.conf';
const { params } = render(compact()).task('Drain in place');

function draining(inventory, ...indexes) {
  for (const { nodes } of inventory.clusters)
    for (const [index, one] of nodes.entries()) one.drained = indexes.includes(index);
  return inventory;
}

const pools = (...indexes) => render(draining(everything(), ...indexes)).text(POOLS);
const state = (text) => ({
  target: POOLS,
  mode: '0600',
  owner: 'root',
  group: 'wheel',
  content: Buffer.from(text),
});
const change = (before, after) => ({ path: POOLS, before: state(before), after: state(after) });
const absorbs = (before, after, recorded = before) =>
  modules.drain.absorbs(params, change(before, after), recorded);

test('a drained member has its own copy in a disabled table for its parent', () => {
  const text = pools(0, 2);
  const hosts = [...text.matchAll(/^table <(\S+)>( disable)? \{\n([^}]*)/gm)].flatMap(
    ([, table, disabled, lines]) =>
      lines.match(/.+/g).map((line) => ({ table, disabled, line, words: line.trim().split(' ') })),
  );
  const addresses = everything().clusters.flatMap(({ nodes }) =>
    [nodes[0], nodes[2]].map((one) => one?.address),
  );
  const members = hosts.filter(
    ({ table, words }) => table.startsWith('ocp-') && addresses.includes(words[0]),
  );
  expect(members.length).toBeGreaterThan(5);
  expect(members.filter(({ line }) => !line.includes('# drained;'))).toEqual([]);
  for (const { words } of hosts.filter(({ line }) => line.includes('# drained;')))
    expect(hosts[words[2] - 1]).toMatchObject({ disabled: ' disable', words: [words[0], 'retry', '2'] });
});

test('a drain changes no other file, even when it takes every node', () => {
  const others = (inventory) =>
    render(inventory).tasks.filter(
      ({ params, module }) => ['file', 'block'].includes(module) && params.path !== POOLS,
    );
  expect(others(draining(everything(), 0, 1, 2, 3, 4, 5))).toEqual(others(draining(everything())));
});

test.each([
  [[], [1]],
  [[1], []],
  [[0, 1], [2]],
  [[], [0, 1, 2, 3, 4, 5]],
])('from nodes %j to nodes %j drained needs no restart', (before, after) => {
  expect(absorbs(pools(...before), pools(...after))).toBe(true);
});

test('the pools of a front address drain without a restart too', () => {
  const sites = [{ name: 'all', hostnames: '*.example.com', cluster: 'ocp' }];
  const text = (...indexes) =>
    render(draining(compact({}, { front: { vip: '192.0.2.90', sites } }), ...indexes)).text(POOLS);
  expect(text(1)).toMatch(/^table <\S*front\S*> \{\n.*\n.*# drained;/m);
  expect(absorbs(text(), text(1))).toBe(true);
});

test('another change beside a drain, or an edit by hand, needs a restart', () => {
  const nodes = (...more) => render(compact({ nodes: [node(1), ...more] })).text(POOLS);
  expect(absorbs(nodes(node(2, { drained: true })), nodes())).toBe(false);
  expect(absorbs(nodes(node(2)), nodes(node(3, { drained: true })))).toBe(false);
  expect(absorbs(`${pools(1)}log connection\n`, pools(1), pools(1))).toBe(false);
});

test('the handler acts on a change of marks and on drift, unless relayd is started anew', () => {
  const text = (...indexes) => render(draining(compact(), ...indexes)).text(POOLS);
  const swap = { file: change(text(0), text(1)) };
  const plan = (earlier, known = []) =>
    summaries(modules.drain.handle(params, hostWith(known, { earlier }), false));
  expect(plan([swap])).toEqual(['disable 192.0.2.72, enable 192.0.2.71 in the running relayd']);
  expect(plan([swap, { service: { name: 'relayd', action: 'restart' } }])).toEqual([]);
  expect(plan([])).toEqual([]);
  expect(plan([], [[modules.drain.facts(params)[0], exits(1)]])).toHaveLength(1);
});
