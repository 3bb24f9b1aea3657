import { expect, test } from 'vitest';
import { answering, unasked } from '../../src/openbsd/neighbours.ts';
import { captured, printed } from './capture.ts';

// In the layout of arp.c: the cache before the probes, then after them.
const output = printed(`Host                                 Ethernet Address    Netif Expire    Flags
192.0.2.71                           00:00:5e:00:53:71    igc1 19m2s
192.0.2.73                           00:00:5e:00:53:73    igc1 4m10s
Host                                 Ethernet Address    Netif Expire    Flags
192.0.2.1                            00:00:5e:00:53:01    igc1 permanent l
192.0.2.70                           00:00:5e:00:53:70    igc1 20m0s
192.0.2.71                           (incomplete)         igc1 expired
`);
const addresses = ['192.0.2.1', '192.0.2.70', '192.0.2.71', '192.0.2.72', '192.0.2.73'];

test('a fresh answer counts, and a cached one only if no probe got out', () => {
  expect(answering(addresses).parse(output)).toEqual({
    '192.0.2.70': '00:00:5e:00:53:70',
    '192.0.2.73': '00:00:5e:00:53:73',
  });
});

test('an address without any entry was never asked about', () => {
  expect(unasked(addresses).parse(output)).toEqual(['192.0.2.72']);
});

test.each([
  ['arp -an', '192.0.2.1', '192.0.2.71', '192.0.2.99'],
  ['ndp -an', '2001:db8::1', '2001:db8::71', '2001:db8:2::1'],
])("%s tells a neighbour from the gateway's own address and from silence", (command, own, other, silent) => {
  const cache = captured('arp-ndp', command);
  expect(answering([own, other, silent]).parse(cache)).toEqual({ [other]: '86:2d:ad:1d:ec:94' });
  expect(unasked([own, other, silent]).parse(cache)).toEqual([]);
});
