import { expect, test } from 'vitest';
import { withAliases } from '../../../src/features/unbound/aliases.ts';
import { buildTopology } from '../../../src/inventory/topology/topology.ts';
import { compact } from '../../inventory/topology/inventories.ts';

// This takes a second or two. Searching all the records for each alias took many minutes.
test('30,000 aliases are checked and followed', () => {
  const records = Array.from({ length: 30_000 }, (_, n) => [
    { name: `host${n}.example.org`, address: `198.18.${n >> 8}.${n & 255}` },
    { name: `alias${n}.example.org`, cname: `host${n}.example.org` },
  ]).flat();
  const topology = buildTopology(compact({}, { dns: { records } }), 'gw1');
  expect(withAliases(topology, { data: [] }).dns.records.at(-1)).toEqual({
    name: 'alias29999.example.org',
    address: '198.18.117.47',
    ptr: false,
  });
}, 60_000);
