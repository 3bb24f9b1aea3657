import { expect, test } from 'vitest';
import { formatNetwork } from './addresses.js';
import { capturedCommands } from './captures.js';
import { devicesOf, networksOf, parseInterfaces } from './interfaces.js';

const captured = (name) => parseInterfaces(capturedCommands(name)[0].stdout);

test('an interface stands for its aliases too, unless it has :0', () => {
  const networks = (...modifiers) =>
    networksOf(captured('ifconfig-A.aliases'), 'vio1', modifiers).map(formatNetwork);
  expect(networks()).toEqual(['192.0.2.1', '192.0.2.70', '192.0.2.75']);
  expect(networks('0')).toEqual(['192.0.2.1']);
  expect(networks('network', '0')).toEqual(['192.0.2.0/24']);
});

test('the traffic of a carp interface is seen on its parent', () => {
  const interfaces = captured('ifconfig-A.carp-master');
  expect(devicesOf(interfaces, 'vio1')).toEqual(expect.arrayContaining(['vio1', 'carp70']));
  expect(devicesOf(interfaces, 'carp70')).toEqual([]);
  expect(devicesOf(interfaces, 'lo')).toEqual(['lo']);
});
