import { expect, test } from 'vitest';
import { stockPf } from '../../src/features/pf/owner.ts';
import { stockSurvey } from '../../src/operations/apply/survey.ts';
import { alias, flat, gateway, HOSTNAME, PF, RELAYD, stock, surveyOf, UNBOUND } from './gateway.ts';

const block = (text) => `# BEGIN ocpgw\n${text}\n# END ocpgw\n`;

test('a stock gateway is the site that render assumes, with its networks', () => {
  expect(surveyOf(gateway())).toEqual({
    ...flat(stockSurvey),
    network: { lo0: '/etc/hostname.lo0', igc0: '/etc/hostname.igc0', igc1: HOSTNAME },
    pf: expect.objectContaining({
      ...stockPf,
      egress: ['igc0'],
      egressParents: [],
      networks: { igc0: ['198.51.100.0/24'], igc1: ['192.0.2.0/24'] },
    }),
  });
});

test('an apply does not change the site', () => {
  const after = gateway(
    {
      [PF]: stock[PF] + block('anchor "ocpgw"\nanchor "relayd/*"'),
      [RELAYD]: block('interval 5'),
      [UNBOUND]: stock[UNBOUND] + block('server:\ninterface: 192.0.2.1'),
      [HOSTNAME]: stock[HOSTNAME] + block('inet alias 192.0.2.70 255.255.255.255'),
      '/etc/sysctl.conf': '# BEGIN ocpgw carp\nnet.inet.ip.forwarding=1\n# END ocpgw carp\n',
      '/etc/hostname.carp75': '# Written by ocpgw-provision\ninet 192.0.2.75 255.255.255.255\n',
    },
    { ifconfig: `${alias('192.0.2.70')}carp75: flags=8843<UP> mtu 1500\n${alias('192.0.2.75')}` },
  );
  expect(surveyOf(after)).toEqual(surveyOf(gateway()));
});

test('hostname.MAC overrides the name, but not for a vlan on that port', () => {
  const ifconfig = 'vlan10: flags=8843<UP> mtu 1500\n\tlladdr 00:00:5e:00:53:a1\n\tgroups: vlan\n';
  expect(
    surveyOf(gateway({ '/etc/hostname.00:00:5e:00:53:a1': 'up\n' }, { ifconfig })).network,
  ).toMatchObject({
    igc1: '/etc/hostname.00:00:5e:00:53:a1',
    vlan10: '/etc/hostname.vlan10',
  });
});

test("relayd's interval is the owner's, set or relied on", () => {
  const redirect =
    'table <t> { 192.0.2.9 }\nredirect www {\nlisten on 192.0.2.1 port 80\nforward to <t> interval 20 check tcp\n}\n';
  const site = surveyOf(gateway({ [RELAYD]: redirect }));
  expect(site.relayd).toEqual({ interval: 10, services: ['www'] });
  expect(site.relies).toMatchObject({
    carp: false,
    preempt: false,
    relayd: true,
    relaydAnchor: true,
    unbound: false,
    bgpd: false,
    forwarding: true,
  });
  expect(surveyOf(gateway({ [RELAYD]: `interval 3\n${redirect}` })).relayd.interval).toBe(3);
});

test('interface-automatic listens everywhere', () => {
  const site = surveyOf(gateway({ [UNBOUND]: `${stock[UNBOUND]}server:\ninterface-automatic: yes\n` }));
  expect(site.unbound.interfaces).toEqual(['0.0.0.0', '::']);
});

test('reads what unbound listens on, allows and points at', () => {
  const site = surveyOf(
    gateway({
      [UNBOUND]: `server: interface: igc0 # interface: 192.0.2.9
interface: 192.0.2.1@853
interface: fd00:0::1@53
include: "lan.conf"
view:
  name: "guests"
  local-data-ptr: "192.0.2.73 hidden.example.com"`,
      '/var/unbound/etc/lan.conf': `access-control: 192.0.2.0/24 allow
local-data-ptr: "192.0.2.71 one.example.com"
local-data: '72.2.0.192.in-addr.arpa. 300 IN PTR two.example.com.'`,
    }),
  );
  expect(site.unbound).toMatchObject({
    interfaces: ['198.51.100.1', 'fd00::1'],
    access: { '192.0.2.0/24': 'allow' },
    pointers: ['71.2.0.192.in-addr.arpa', '72.2.0.192.in-addr.arpa'],
  });
  expect(site.relies.unbound).toBe(true);
});

test('a file with adopted lines stays listed', () => {
  expect(surveyOf(gateway({ [PF]: '#ocpgw-adopted# pass quick\n' })).adopted).toEqual([
    { path: PF, reader: 'pf', lines: [] },
  ]);
});
