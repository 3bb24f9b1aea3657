import { expect, test } from 'vitest';
import { allocate } from '../../../src/features/carp/numbers.ts';

const vip = (address, more) => ({ address, interface: 'igc1', ...more });
const held = (vhid, unit, address, device = 'igc1') => ({ gateway: 'gw2', device, vhid, unit, address });
const numbers = (...args) =>
  [...allocate(...args).values()].map(({ vhid, unit }) => `carp${unit} vhid ${vhid}`);

test.each([
  ['the last byte', [vip('192.0.2.70'), vip('2001:db8::100')], [], [], ['carp70 vhid 70', 'carp1 vhid 1']],
  [
    'the next free one',
    [vip('192.0.2.70'), vip('2001:db8::46')],
    [],
    [],
    ['carp70 vhid 70', 'carp71 vhid 71'],
  ],
  ["none of the owner's", [vip('192.0.2.70')], [], [held(70, 71)], ['carp72 vhid 71']],
  [
    "a vhid of the owner's on another interface",
    [vip('192.0.2.70')],
    [],
    [held(70, 1, '', 'igc0')],
    ['carp70 vhid 70'],
  ],
  [
    'what it has, whatever is added',
    [vip('192.0.2.71'), vip('192.0.2.70')],
    [held(71, 71, '192.0.2.70')],
    [],
    ['carp72 vhid 72', 'carp71 vhid 71'],
  ],
  [
    'what the inventory says',
    [vip('192.0.2.9'), vip('192.0.2.70', { vhid: 9, carpUnit: 0 })],
    [],
    [],
    ['carp10 vhid 10', 'carp0 vhid 9'],
  ],
])('a VIP gets %s', (_, vips, ours, owners, expected) => {
  expect(numbers(vips, ours, owners)).toEqual(expected);
});

test("refuses a fixed number that is the owner's, and a 256th vhid", () => {
  expect(() => allocate([vip('192.0.2.70', { vhid: 5 })], [], [held(5, 1)])).toThrow(
    'gw2: your own carp1 has the vhid 5',
  );
  const many = Array.from({ length: 256 }, (_, index) => vip(`2001:db8::${index + 1}`));
  expect(() => allocate(many, [], [])).toThrow('no vhid left');
});
