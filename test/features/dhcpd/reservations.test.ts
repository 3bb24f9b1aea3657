import { describe, expect, test } from 'vitest';
import { currentFlags } from '../../../src/features/dhcpd/interfaces.ts';
import { checkReservations } from '../../../src/features/dhcpd/reservations.ts';
import { running, startedByHand } from '../../../src/openbsd/processes.ts';
import { buildTopology } from '../../../src/inventory/topology/topology.ts';
import { overlay } from '../../../src/inventory/learnt/overlay.ts';
import { interfaces } from '../../../src/openbsd/ifconfig.ts';
import { buildVariables } from '../../../src/operations/apply/variables.ts';
import { ownerOf, survey } from '../../../src/operations/apply/survey.ts';
import { exits, holds, hostWith, use } from '../../engine/modules/host.ts';
import { compact, node, pair } from '../../inventory/topology/inventories.ts';
import { gateway, RC, surveyOf } from '../gateway.ts';
import { judge } from '../judge.ts';

const CONF = '/etc/dhcpd.conf';
const macOf = (number) => `52:54:00:00:00:0${number}`;
const nodes = [1, 2, 3].map((number) => node(number, { mac: macOf(number) }));
const inventory = compact({ nodes }, { dhcp: true });
const lan = (text = '') => `subnet 192.0.2.0 netmask 255.255.255.0 {\n${text}\n}\n`;
const host = (mac, address) => `host theirs {\nhardware ethernet ${mac};\nfixed-address ${address};\n}`;
const files = (conf, flags = 'igc1') => ({ [CONF]: conf, [RC]: `dhcpd_flags=${flags}\n` });
const groupsOf = (inventory, name = 'gw1') => buildTopology(inventory, name).dhcp;

describe('the inventory', () => {
  test.each(['52:54:00:0A:b2:03', '52-54-00-0A-B2-03', '5254.000a.b203', '5254000AB203', ' 52:54:0:a:b2:3 '])(
    'reads %j',
    (mac) =>
      expect(compact({ nodes: [node(1, { mac })] }).clusters[0].nodes[0].mac).toBe('52:54:00:0a:b2:03'),
  );

  test.each([
    [{ nodes: [node(1, { mac: '52:54:00:0a:b2' })] }, /is not a MAC address/],
    [{ nodes: [node(1, { mac: '52:54-00:0a:b2:03' })] }, /is not a MAC address/],
    [{ nodes: [node(1, { mac: '01:00:5e:00:00:12' })] }, /multicast/],
    [{ nodes: [node(1, { mac: '0000.0000.0000' })] }, /empty/],
    [{ nodes, bootstrapMac: '5254.0000.0002' }, /already the MAC address of ocp2/],
    [{ nodes, sourceNat: 'always' }, /no router to name/],
    [{ nodes, dns: false }, /no resolver to name/],
    [{ nodes, dhcpOptions: { router: '198.51.100.1' } }, /outside the network/],
  ])('refuses %j', (cluster, told) => expect(() => compact(cluster, { dhcp: true })).toThrow(told));

  test('MAC addresses alone switch nothing on, and a cluster overrides the top level', () => {
    expect(groupsOf(compact({ nodes }))).toEqual([]);
    expect(groupsOf(compact({ nodes, dhcp: false }, { dhcp: true }))).toEqual([]);
    expect(groupsOf(compact({ nodes, dhcp: true }))[0].hosts).toHaveLength(3);
  });

  test('a pair without a routerVip names the address that follows its master', () => {
    const both = pair({ nodes }, { dhcp: true, carp: { password: { env: 'P' } } });
    for (const name of ['gw1', 'gw2'])
      expect(groupsOf(both, name)).toMatchObject([{ router: '192.0.2.70', nameServers: ['192.0.2.70'] }]);
  });

  test('a subnet with an interface has its own router, and a routed one gets no reservation', () => {
    const subnets = [
      { network: '198.51.100.0/24', interface: 'igc3', gatewayAddresses: { gw1: '198.51.100.1' } },
      { network: '203.0.113.0/24' },
    ];
    const far = [
      node(4, { address: '198.51.100.74', mac: macOf(4) }),
      node(5, { address: '203.0.113.75', mac: macOf(5) }),
    ];
    expect(groupsOf(compact({ nodes: [...nodes, ...far], subnets }, { dhcp: true }))).toMatchObject([
      { interface: 'igc1', router: '192.0.2.1', unreserved: [{ name: 'ocp5', hasMac: true }] },
      { interface: 'igc3', router: '198.51.100.1', hosts: [{ name: 'ocp4' }] },
    ]);
  });

  test('a cluster on a network that the gateway is not on gets no reservation', () => {
    const far = [node(1, { address: '198.51.100.71', mac: macOf(1) })];
    const elsewhere = compact(
      { network: '198.51.100.0/24', loadBalancer: false, nodes: far },
      { dhcp: true },
    );
    expect(groupsOf(elsewhere)).toMatchObject([{ hosts: [], unreserved: [{ name: 'ocp1' }] }]);
  });

  test('a node that sync has learnt keeps its reservation, and a new one has none', () => {
    const learnt = [1, 4].map((number) => ({ ...node(number), source: 'node' }));
    const [group] = groupsOf(overlay(inventory, inventory.clusters[0], { nodes: learnt }));
    expect(group.hosts.map(({ mac }) => mac)).toEqual([1, 2, 3].map(macOf));
    expect(group.unreserved).toEqual([{ name: 'ocp4', hasMac: false }]);
  });
});

describe("beside the owner's dhcpd", () => {
  test.each([
    [
      'a node in a range',
      files(lan('range 192.0.2.72 192.0.2.74;')),
      /conf:2: .* holds ocp2 \(192.0.2.72\), ocp3/,
    ],
    [
      "a node's MAC with another address",
      files(lan(host('52:54:0:0:0:1', '192.0.2.9'))),
      /conf:2: .* MAC address of ocp1/,
    ],
    [
      "a node's address for another MAC",
      files(lan(host(macOf(9), '192.0.2.71'))),
      /gives 192.0.2.71, .* to the host theirs/,
    ],
    [
      'the same reservation',
      files(lan(host(macOf(1), '192.0.2.71'))),
      /conf:2: host theirs[^]*conf:5: }[^]*--adopt/,
    ],
    ['the same, by name', files(lan(host(macOf(1), 'OCP1.ocp.example.com'))), /--adopt/],
    [
      'the same, on a line with more',
      files(`${lan().trim()} ${host(macOf(1), '192.0.2.71')}`),
      /remove that host/,
    ],
    [
      'a subnet without the nodes',
      files('subnet 192.0.2.0 netmask 255.255.255.192 { }'),
      /192.0.2.0\/26 does not hold both/,
    ],
    [
      'a subnet without the gateway',
      files('subnet 192.0.2.64 netmask 255.255.255.192 { }'),
      /does not hold both/,
    ],
    [
      'a range of a disabled dhcpd',
      files(lan('range 192.0.2.200;'), 'NO'),
      /to life[^]*conf:2: range 192.0.2.200/,
    ],
    [
      'a range on an interface that is not served',
      files(lan('range 192.0.2.200;'), 'igc0'),
      /to life[^]*name igc0 igc1/,
    ],
    ['a host that has had no subnet', files(host(macOf(9), '192.0.2.9'), ''), /to life[^]*host theirs/],
    [
      'a dormant range of the same shared network',
      files(`shared-network x { ${lan()} subnet 10.0.0.0 netmask 255.0.0.0 { range 10.0.0.9; } }`, 'NO'),
      /to life[^]*range 10.0.0.9/,
    ],
    [
      'a dormant range for a relay',
      files('subnet 10.0.0.0 netmask 255.0.0.0 { range 10.0.0.9; }', 'NO'),
      /to life/,
    ],
    ['a dormant host with a name for its address', files(host(macOf(9), 'nas.example.com'), 'NO'), /to life/],
    ['another file', files('', '-c /etc/lan.conf igc1'), /dhcpd reads \/etc\/lan.conf/],
  ])('refuses %s', (_, owners, told) => {
    const found = judge(owners, { inventory });
    expect(found.told).toMatch(told);
    expect(found.problems).toHaveLength(1);
  });

  test("refuses to take the interface from another subnet of the owner's, unless both are one shared network", () => {
    const other = 'subnet 10.0.0.0 netmask 255.0.0.0 { range 10.0.0.9; }';
    const problems = (conf) => {
      const facts = gateway(files(conf), { ifconfig: '\tinet 10.0.0.1 netmask 0xff000000\n' });
      for (const { command } of [running('dhcpd'), startedByHand('dhcpd')]) facts.record(command, exits(1));
      return checkReservations({
        topology: buildTopology(inventory, 'gw1'),
        facts,
        owner: ownerOf(facts),
        tasks: [],
      });
    };
    expect(problems(other)).toMatchObject([
      { cause: expect.stringMatching(/only within one shared-network/) },
    ]);
    expect(problems(`shared-network lan { ${other} ${lan()} }`)).toEqual([]);
  });

  test('refuses a dhcpd that runs although it is disabled', () => {
    expect(judge({}, { inventory, processes: ['dhcpd'] }).told).toMatch(/running although it is disabled/);
  });

  test.each([
    ['no dhcpd', {}],
    ['a range beside the nodes', files(lan('range 192.0.2.100 192.0.2.200;'))],
    ['a wider subnet', files('subnet 192.0.0.0 netmask 255.255.0.0 { range 192.0.3.9; }', '')],
    ["a node's MAC on another network", files(lan() + host(macOf(1), '198.51.100.9'))],
    ["a node's MAC without an address", files(lan(`host x { hardware ethernet ${macOf(1)}; }`))],
    [
      'a disabled range on another interface',
      files('subnet 198.51.100.0 netmask 255.255.255.0 { range 198.51.100.9; }', 'NO'),
    ],
  ])('accepts %s', (_, owners) =>
    expect(judge(owners, { inventory })).toMatchObject({ told: '', warnings: [] }),
  );

  test('points out an option that overrides ours, and nodes without a MAC address', () => {
    const options = lan('option bootfile-name "a";\ngroup { option bootfile-name "b"; }');
    expect(judge(files(options), { inventory }).warnings).toEqual([
      expect.stringMatching(/conf:2: .* bootfile-name/),
    ]);
    expect(judge({}, { inventory: compact({}, { dhcp: true }) }).warnings).toEqual([
      expect.stringMatching(/no reservation for ocp1, ocp2 and ocp3, for want of a MAC/),
    ]);
  });

  function variables(owners, ifconfig = '') {
    const self = { topology: buildTopology(inventory, 'gw1'), interfaces: [], tasks: [] };
    const surveyed = survey(ownerOf(gateway(owners, { ifconfig })));
    return buildVariables({ inventory, topology: self.topology, self, members: [self] }, surveyed).dhcpd;
  }

  test('the subnet is declared only where the owner has not', () => {
    expect(variables({})).toMatchObject({
      wires: [{ subnets: [{ net: '192.0.2.0', mask: '255.255.255.0' }] }],
    });
    expect(variables(files(lan()))).toMatchObject({ wires: [], interfaces: ['igc1'] });
  });

  test('a network that the owner serves on carp is not served on the parent too', () => {
    const carp = 'carp1: flags=8843<UP,BROADCAST> mtu 1500\n\tinet 192.0.2.254 netmask 0xffffff00\n';
    expect(variables(files(lan(), 'carp1'), carp)).toMatchObject({ interfaces: ['carp1'] });
  });

  test.each([
    [files(''), false, false],
    [files(lan('range 192.0.2.200;')), true, false],
    [files(host(macOf(9), '192.0.2.9')), true, true],
    [files('subnet 198.51.100.0 netmask 255.255.255.0 { range 198.51.100.9; }'), false, false],
  ])('%j relies on dhcpd: %s, and on our subnet: %s', (owners, dhcpd, dhcpdSubnet) => {
    expect(surveyOf(gateway(owners)).relies).toMatchObject({ dhcpd, dhcpdSubnet });
  });
});

describe('the flags', () => {
  const module = use('dhcpd');
  const igc1 = { interfaces: ['igc1'] };
  const live = 'igc1: flags=8843<UP> mtu 1500\n\tinet 192.0.2.1 netmask 0xffffff00\n';
  const having = (flags, conf = '', more = {}) =>
    hostWith([[currentFlags, exits(0, `${flags}\n`)], [interfaces, exits(0, live)], holds(CONF, conf)], more);
  const setTo = (changes) => changes.map(({ summary }) => /"(.*)"/.exec(summary)[1]);

  test.each([
    ['NO', ['igc1']],
    ['igc3', ['igc3 igc1']],
    ['-Y igc1 -y igc1 igc3', ['-Y igc1 -y igc1 igc3 igc1']],
    ['-u', ['-u igc1']],
    ['igc1 igc3', []],
    ['', []],
    ['-L leased', []],
  ])('%j become %j', (flags, expected) => expect(setTo(module.apply(igc1, having(flags)))).toEqual(expected));

  const ours = `# BEGIN ocpgw\n${host(macOf(1), '192.0.2.71')}\n# END ocpgw\n`;
  test.each([
    ['takes ours out', 'igc3 igc1 igc2', ours, [], ['igc3 igc2']],
    ['leaves the value of -Y', '-Y igc1 igc3 igc1', ours, [], ['-Y igc1 igc3']],
    ["leaves one that was the owner's", 'igc3 igc1', ours, ['igc1'], []],
    ['leaves one on which the owner now has a range', 'igc3 igc1', lan('range 192.0.2.9;') + ours, [], []],
    ['leaves the last, as none would mean all', 'igc1', ours, [], []],
  ])('removal %s', (_, flags, conf, before, expected) => {
    expect(setTo(module.remove(igc1, having(flags, conf), { interfaces: before }, false))).toEqual(expected);
  });

  test('a cluster that moves takes dhcpd off its old interface', () => {
    const recorded = { params: igc1, origin: { interfaces: [] } };
    expect(setTo(module.apply({ interfaces: ['vlan20'] }, having('igc1', ours, { recorded })))).toEqual([
      'vlan20',
    ]);
  });
});
