import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { compact } from '../inventory/topology/inventories.ts';
import { RC, RELAYD, stock, UNBOUND } from './gateway.ts';
import { judge } from './judge.ts';

const BGPD = '/etc/bgpd.conf';
const fixture = (name) => readFileSync(new URL(`../fixtures/routers/${name}`, import.meta.url), 'latin1');
const inventory = compact({
  sync: { bgp: { localAs: 64512, remoteAs: 64513, prefixes: ['203.0.113.0/24'] } },
});
const openings = (files, options?) =>
  judge(files, { inventory, ...options }).problems.flatMap(({ detail }) => detail?.split('\n'));

describe.each([
  [
    'relayd',
    RELAYD,
    fixture('dormant.relayd.conf'),
    ['5: redirect oldsite: listen on 203.0.113.2 port 8080'],
  ],
  [
    'unbound',
    UNBOUND,
    fixture('dormant.unbound.conf'),
    ['3: interface: 203.0.113.2', '4: access-control: 203.0.113.0/26 allow'],
  ],
  [
    'bgpd',
    BGPD,
    'AS 64512\nlisten on 203.0.113.2\ngroup "isp" {\n\tneighbor 203.0.113.1 {\n\t}\n}\nneighbor 203.0.113.9\n',
    ['2: listen on 203.0.113.2', '4: neighbor 203.0.113.1', '7: neighbor 203.0.113.9'],
  ],
])('an old configuration of %s', (daemon, path, text, expected) => {
  const files = { [path]: text };
  const told = expected.map((line) => `${path}:${line}`);
  const service = (enabled) => ({
    ...{ role: daemon, name: 'Run', module: 'service', params: { name: daemon } },
    ...{ handler: false, notify: [], tags: [], origin: { enabled, running: enabled } },
  });

  test('is refused, with what would open and how to go on', () => {
    expect(openings(files)).toEqual(told);
    expect(openings({ ...files, [RC]: `${daemon}_flags=\n${daemon}_flags="NO"\n` })).toEqual(told);
    expect(judge(files, { inventory }).told).toContain(`rcctl enable ${daemon}`);
  });

  test('is refused if the owner had it enabled, and has disabled it since we came', () => {
    expect(openings(files, { tasks: [service(true)] })).toEqual(told);
  });

  test('is accepted if it is enabled, if it runs, or if we enabled it', () => {
    expect(openings({ ...files, [RC]: `${daemon}_flags=\n` })).toEqual([]);
    expect(openings(files, { processes: [daemon] })).toEqual([]);
    expect(openings(files, { tasks: [service(false)] })).toEqual([]);
  });
});

test('a daemon that the inventory does not need sleeps on', () => {
  const files = { [UNBOUND]: fixture('dormant.unbound.conf'), [BGPD]: 'neighbor 203.0.113.1\n' };
  expect(judge(files, { inventory: compact({}, { dns: { enabled: false } }) }).problems).toEqual([]);
});

test.each([
  [{ [UNBOUND]: 'server:\ninterface: 0.0.0.0\n' }, 'interface: 0.0.0.0'],
  [{ [UNBOUND]: 'server:\nip-address: igc0\n' }, 'ip-address: igc0'],
  [{ [UNBOUND]: 'server:\ninterface: 192.0.2.1@853\n' }, 'interface: 192.0.2.1@853'],
  [{ [UNBOUND]: 'server:\ninterface-automatic: yes\n' }, 'interface-automatic: yes'],
  [{ [UNBOUND]: 'server:\naccess-control: 0.0.0.0/0 allow_snoop\n' }, '0.0.0.0/0 allow_snoop'],
  [{ [UNBOUND]: 'server:\naccess-control: 192.0.2.0/23 allow\n' }, '192.0.2.0/23 allow'],
  [{ [UNBOUND]: 'remote-control:\ncontrol-enable: yes\ncontrol-interface: ::0\n' }, 'control-interface: ::0'],
  [{ [UNBOUND]: 'include: "/old"\n', '/old': 'server: interface: 198.51.100.1' }, '/old:1: interface'],
  [
    { [RELAYD]: 'include "/old"\n', '/old': 'relay web {\nlisten on egress port https tls\n}' },
    '/old:2: relay web',
  ],
  [{ [RELAYD]: 'wan="igc0"\nredirect dns {\nlisten on $wan udp port 53\n}\n' }, 'listen on igc0 udp port 53'],
  [{ [RELAYD]: 'router uplinks {\nroute 0.0.0.0/0\nforward to <isp> check icmp\n}\n' }, 'route 0.0.0.0/0'],
])('%j opens %s', (files, opening) => {
  expect(openings(files)).toEqual([expect.stringContaining(opening)]);
});

test.each([
  [stock],
  [{ [UNBOUND]: 'server:\ninterface: 127.0.0.1@5353\ninterface: lo0\ninterface: 0:0::1\n' }],
  [{ [UNBOUND]: 'server:\ninterface: 192.0.2.1\naccess-control: 192.0.2.0/25 allow\n' }],
  [{ [UNBOUND]: 'remote-control:\ncontrol-interface: 0.0.0.0\n' }],
  [{ [RELAYD]: 'interval 5\ntable <old> { 192.0.2.81 }\n# listen on egress port 80\n' }],
  [{ [RELAYD]: 'redirect old {\nlisten on 203.0.113.2 port 8080\ndisable\n}\n' }],
  [{ [BGPD]: 'AS 64512\ndeny from group "neighbor"\n# neighbor 203.0.113.1\n' }],
])('%j opens nothing', (files) => {
  expect(openings(files)).toEqual([]);
});
