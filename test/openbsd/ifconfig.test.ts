import { expect, test } from 'vitest';
import { carpDemotion, interfaces } from '../../src/openbsd/ifconfig.ts';
import { captured, printed } from './capture.ts';

const byName = (output) => Object.fromEntries(interfaces.parse(output).map((each) => [each.name, each]));

test('lists interfaces with their aliases in order', () => {
  const found = byName(captured('ifconfig-A.aliases'));
  expect(Object.keys(found)).toEqual(['lo0', 'vio0', 'vio1', 'vio2', 'enc0']);
  expect(found.vio1).toEqual({
    name: 'vio1',
    up: true,
    lladdr: '00:00:5e:00:53:a1',
    groups: [],
    status: 'active',
    addresses: [
      { address: '192.0.2.1', prefix: 24, family: 'inet' },
      { address: '192.0.2.70', prefix: 32, family: 'inet' },
      { address: '192.0.2.75', prefix: 32, family: 'inet' },
    ],
  });
  expect(found.vio0.groups).toEqual(['egress']);
  expect(found.vio2).toMatchObject({ up: false, status: 'no carrier' });
  expect(found.lo0.addresses[1]).toEqual({ address: 'fe80::1', prefix: 64, family: 'inet6' });
});

test('reads carp, pfsync and vlan', () => {
  const found = byName(captured('ifconfig-A.carp-backup'));
  expect(found.carp70.carp).toEqual({
    state: 'BACKUP',
    device: 'vio1',
    vhid: 70,
    advbase: 1,
    advskew: 100,
    vhids: [70],
  });
  expect(found.pfsync0).toMatchObject({ syncDevice: 'vio2', groups: ['carp', 'pfsync'], carp: undefined });
  expect(byName(captured('ifconfig.carp-down', 'ifconfig carp76')).carp76.carp.state).toBe('INIT');
  expect(byName(captured('ifconfig.vlan', 'ifconfig vlan10')).vlan10).toMatchObject({
    parent: 'vio1',
    description: 'lan',
    addresses: [{ prefix: 25 }],
  });
});

test('reads load-balancing carp and a point-to-point address, as ifconfig.c prints them', () => {
  const found = byName(
    printed(`carp0: flags=8843<UP,BROADCAST> mtu 1500
\tcarp: carpdev em0 advbase 2 balancing ip carppeer 192.0.2.3
\t\tstate MASTER vhid 1 advskew 0
\t\tstate BACKUP vhid 2 advskew 100
gre0: flags=8051<UP,POINTOPOINT> mtu 1476
\ttunnel: inet 198.51.100.1 --> 198.51.100.2 ttl 64
\tinet 203.0.113.1 --> 203.0.113.2 netmask 0xffffffff
`),
  );
  expect(found.carp0.carp).toMatchObject({
    state: 'MASTER',
    device: 'em0',
    advbase: 2,
    vhids: [1, 2],
    peer: '192.0.2.3',
  });
  expect(found.gre0.addresses).toEqual([{ address: '203.0.113.1', prefix: 32, family: 'inet' }]);
});

test('reads the demotion counter', () => {
  expect(carpDemotion.parse(captured('ifconfig-g-carp'))).toBe(0);
  expect(carpDemotion.parse(printed('carp: carp demote count 50\n'))).toBe(50);
});
