import { expect, test } from 'vitest';
import { checkInventory, parseInventory } from '../../../src/inventory/read.ts';
import { fieldChanges } from '../../../src/operations/review/fields.ts';
import { undoneEdits } from '../../../src/operations/review/lost-work.ts';
import { example } from '../../inventory/examples.ts';

const drain = (data) => (data.clusters[0].nodes[2].drained = true);
const ttl = (seconds) => (data) => (data.dns.ttl = seconds);
const allow = (network) => (data) => (data.dns.allowFrom = [...(data.dns.allowFrom ?? []), network]);
const node = (name, address) => (data) => data.clusters[0].nodes.push({ name, address, role: 'worker' });
const remove = (name) => (data) =>
  (data.clusters[0].nodes = data.clusters[0].nodes.filter((one) => one.name !== name));
const swap = (data) => data.gateways.reverse();
const worker3 = node('worker3', '192.0.2.83');

/** The example with these edits made. */
function copy(...edits) {
  const data = structuredClone(parseInventory(example('pair'), 'pair.yaml'));
  for (const edit of edits) edit(data);
  return checkInventory(data);
}

/** Each run is an operator and the edits in the copy that they applied. Returns what Bob's copy would undo. */
function undone(runs, bobs) {
  let applied = copy();
  const edits = runs.flatMap(([operator, ...made]) => {
    const before = applied;
    applied = copy(...made);
    return fieldChanges(before, applied).map((field) => ({ ...field, operator }));
  });
  return undoneEdits(edits, fieldChanges(applied, copy(...bobs)), 'bob').map(({ path }) => path);
}

const DRAINED = 'clusters.ocp.nodes.ocp3.drained';

test.each([
  ['a drain', [['alice', drain]], [], DRAINED],
  ['a drain, beside an edit of its own', [['alice', drain]], [ttl(60)], DRAINED],
  [
    'a drain, behind later runs of a third',
    [
      ['alice', drain],
      ['carol', drain, ttl(60)],
    ],
    [ttl(60)],
    DRAINED,
  ],
  [
    'a drain, and his own later run with it',
    [
      ['alice', drain],
      ['bob', drain, ttl(60)],
    ],
    [],
    DRAINED,
  ],
  [
    'a drain, after his own edit and its revert',
    [
      ['alice', drain],
      ['bob', drain, ttl(60)],
      ['bob', drain],
    ],
    [],
    DRAINED,
  ],
  [
    'a drain, when he added and changed a node since',
    [
      ['alice', drain],
      ['bob', drain, worker3],
      ['bob', drain, node('worker3', '192.0.2.84')],
    ],
    [],
    DRAINED,
  ],
  ['an undrain', [['bob', drain], ['alice']], [drain], DRAINED],
  ['a new node', [['alice', worker3]], [], 'clusters.ocp.nodes.worker3'],
  ['a removal', [['alice', remove('worker2')]], [], 'clusters.ocp.nodes.worker2'],
  [
    'two changes of one field',
    [
      ['alice', ttl(60)],
      ['alice', ttl(30)],
    ],
    [],
    'dns.ttl',
  ],
  [
    'an item of a list that he adds to',
    [['alice', allow('10.1.0.0/16')]],
    [allow('10.2.0.0/16')],
    'dns.allowFrom[10.1.0.0/16]',
  ],
  ['the choice of master', [['alice', swap]], [], 'the preferred master'],
])("Bob's old copy would undo %s", (_, runs, bobs, path) => {
  expect(undone(runs, bobs)).toEqual([path]);
});

test.each([
  ['an edit beside a drain', [['alice', drain]], [drain, ttl(60)]],
  ['a new value', [['alice', ttl(60)]], [ttl(30)]],
  ['his own revert', [['bob', drain]], []],
  ['his own revert, under another spelling of his name', [['Bob', drain]], []],
  [
    "his own revert, to Alice's value",
    [
      ['alice', ttl(60)],
      ['bob', ttl(30)],
    ],
    [ttl(60)],
  ],
  [
    "his own revert, after Alice's other edit",
    [
      ['bob', drain],
      ['alice', drain, ttl(60)],
    ],
    [ttl(60)],
  ],
  ['the removal of a drained node', [['alice', drain]], [remove('ocp3')]],
  [
    'a replacement under the old name',
    [['alice', remove('worker2')]],
    [remove('worker2'), node('worker2', '192.0.2.90')],
  ],
  [
    'a revert from a copy that is known to be newer',
    [
      ['alice', worker3],
      ['bob', worker3, ttl(60)],
    ],
    [ttl(60)],
  ],
])('%s loses no work', (_, runs, bobs) => {
  expect(undone(runs, bobs)).toEqual([]);
});
