import { writeFileSync } from 'node:fs';
import { afterEach, expect, test, vi } from 'vitest';
import { Parser, stringify } from 'yaml';
import { importCluster } from '../../src/inventory/import/cluster.ts';
import { namesOf } from '../../src/inventory/shorthand.ts';
import { MIB } from '../../src/inventory/text.ts';
import { problemsOf, scratch } from './examples.ts';

afterEach(() => vi.restoreAllMocks());

function clusterIn(text) {
  const path = scratch()('file');
  writeFileSync(path, text);
  return importCluster([path], { name: 'ocp', baseDomain: 'example.com', network: '198.18.0.0/15' }).cluster;
}

/** The YAML parser is what takes the time, so these tests see that it does not run. */
function forbidParser() {
  vi.spyOn(Parser.prototype, 'next').mockImplementation(() => {
    throw new Error('the YAML parser ran');
  });
}

const node = (_, n) => ({
  kind: 'Node',
  metadata: {
    name: n === 7 ? 7 : `n${n}`,
    labels: n < 3 ? { 'node-role.kubernetes.io/master': '' } : {},
    annotations: { note: 'x '.repeat(2000) },
  },
  status: { addresses: [{ type: 'InternalIP', address: `198.18.${n}.10` }] },
});
const list = () => ({ kind: 'List', items: Array.from({ length: 256 }, node) });

test('a large list of nodes reads the same from JSON, without the YAML parser, as from YAML', () => {
  const fromYaml = clusterIn(stringify(list()));
  expect(fromYaml.nodes).toHaveLength(256);
  expect(fromYaml.nodes[7]).toEqual({ name: '7', address: '198.18.7.10', role: 'worker' });
  forbidParser();
  expect(clusterIn(`\ufeff${JSON.stringify(list(), null, 4)}`)).toEqual(fromYaml);
});

test('a bad value in large JSON is placed by its path', () => {
  const text = JSON.stringify(list(), null, 4).replace('198.18.9.10', '198.18.9.300');
  expect(problemsOf(() => clusterIn(text))).toMatchObject([
    { place: expect.stringMatching(/file:items\[9\]\.status\.addresses\[0\]\.address$/) },
  ]);
});

test('large JSON that was cut short is refused with a line', () => {
  const [{ place, cause }] = problemsOf(() => clusterIn(JSON.stringify(list(), null, 4).slice(0, -3)));
  expect(`${place} ${cause}`).toMatch(/file:\d+:\d+ this is not valid YAML/);
});

test.each([
  ['a flow list', `a: [${'1,'.repeat(7 * MIB)}]`, '2000000 words and signs'],
  ['many keys', 'a: 1\n'.repeat(3 * MIB), '2000000 words and signs'],
  ['many documents', '---\na: 1\n'.repeat(MIB), '10000 documents'],
  ['a long value', `a: "${'b'.repeat(15 * MIB)}"`, '1 MiB in one value'],
  ['a long list in JSON', `{"kind":"List","items":[${'{},'.repeat(MIB)}{}]}`, '10000 items'],
])(
  '%s is refused before the YAML parser runs',
  (_, text, limit) => {
    forbidParser();
    expect(problemsOf(() => clusterIn(text))).toMatchObject([{ cause: expect.stringContaining(limit) }]);
  },
  60_000,
);

// Comparing each name with every other would take many minutes.
test('50,000 nodes get names that tell them apart', () => {
  const called = Array.from({ length: 50_000 }, (_, n) => `node.rack${n}.example.com`);
  expect(namesOf(called, 'ocp.example.com').at(-1)).toEqual({
    name: 'node-rack49999',
    hostname: called.at(-1),
  });
}, 60_000);
