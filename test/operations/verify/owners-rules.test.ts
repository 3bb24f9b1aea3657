import { expect, test } from 'vitest';
import { bypasses, decidingBlocks, quickTimeouts } from '../../../src/operations/verify/owners-rules.ts';

const [FIRST, LAST] = ['anchor "ocpgw" all', 'anchor "ocpgw-last" all'];
const STOCK = [
  'block return all',
  'pass all flags S/SA',
  'block return in on ! lo0 proto tcp from any to any port 6000:6010',
  'block return out log proto tcp all user = 55',
];
const QUICK = 'block drop in quick inet from 198.51.100.0/24 to any';
const PLAIN = 'block drop in proto tcp from any to any port = 6443';

test('only what can let a packet in past the first hook is a bypass', () => {
  const harmful = ['pass in quick on igc1 all flags S/SA', 'anchor "relayd/*" all'];
  const harmless = [QUICK, 'pass all flags S/SA', 'pass out quick all flags S/SA'];
  expect(bypasses([...harmless, ...harmful, FIRST, ...harmful, LAST])).toEqual(harmful);
});

test.each([
  [[FIRST, ...STOCK, LAST], [], []],
  [[FIRST, QUICK, ...STOCK, LAST], [QUICK], [QUICK]],
  [[FIRST, ...STOCK, PLAIN, LAST], [], [PLAIN]],
  [[FIRST, ...STOCK, LAST, PLAIN], [PLAIN], [PLAIN]],
  [[FIRST, 'block drop all', LAST], [], ['block drop all']],
])('under %j our clients meet %j, and others %j', (rules, ours, others) => {
  expect([decidingBlocks(rules, 6443, true), decidingBlocks(rules, 6443, false)]).toEqual([ours, others]);
});

test('a "pass quick" that can take a redirected connection gives it its timeout', () => {
  const rules = [
    'pass in quick on igc1 all flags S/SA',
    'pass out quick proto tcp all flags S/SA keep state (tcp.established 600)',
    'pass in quick proto udp all',
    'pass in quick proto tcp from any to any port = 22 flags S/SA keep state (tcp.established 60)',
  ];
  expect(quickTimeouts(rules, 900)).toEqual([900, 600]);
});
