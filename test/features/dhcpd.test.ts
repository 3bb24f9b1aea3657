import { expect, test } from 'vitest';
import { pair } from '../inventory/topology/inventories.ts';
import { RC, stock, UNBOUND } from './gateway.ts';
import { judge } from './judge.ts';

const DHCPD = '/etc/dhcpd.conf';
const subnet = (text) => `subnet 192.0.2.0 netmask 255.255.255.0 {\n${text}\n}\n`;
const serving = (text, flags = '') => ({ [DHCPD]: subnet(text), [RC]: `dhcpd_flags=${flags}\n` });
const WIDE = 'range 192.0.2.32 192.0.2.70;';

test('a VIP in the range is refused, with the line and both ways out', () => {
  expect(judge(serving(WIDE)).told).toBe(
    `gw1:/etc/dhcpd.conf:2: the ocp API VIP 192.0.2.70 is in the range 192.0.2.32 to 192.0.2.70, which dhcpd hands out
  fix: choose an address outside it in the inventory, or leave 192.0.2.70 out of the range and run "rcctl restart dhcpd"`,
  );
});

test.each([
  ['range 192.0.2.75 192.0.2.200;', /conf:2: .*192.0.2.75 is in the range/],
  ['range 192.0.2.70;', /192.0.2.70 is in the range/],
  ['range 192.0.2.70 192.0.2.9;', /192.0.2.70 is in the range/],
  ['range 192.0.2.060 192.0.2.070;', /192.0.2.60 to 192.0.2.70/],
  ['# the pool\r\nRANGE Dynamic-Bootp\r\n192.0.2.9 # from\r\n192.0.2.70\r\n;', /conf:3: .* is in the range/],
  ['filename "a;b#{";range 192.0.2.70;', /is in the range/],
  ['group { host nas { fixed-address 198.51.100.9,192.0.2.75; } }', /192.0.2.75 is the address .* host nas/],
  ['host nas {\nfixed-address NAS.example.com;\n}', /conf:3: .*192.0.2.70 is the address .* host nas/],
])('refuses %j', (text, told) => {
  const unbound = `${stock[UNBOUND]}server: local-data: "nas.example.com. A 192.0.2.70"\n`;
  const { problems, ...found } = judge({ ...serving(text), [UNBOUND]: unbound });
  expect(problems).toHaveLength(1);
  expect(found.told).toMatch(told);
});

test("a pair's router address is a VIP too", () => {
  expect(judge(serving('range 192.0.2.1 192.0.2.9;'), { inventory: pair() }).told).toMatch(
    /router VIP 192.0.2.1 is in the range/,
  );
});

test.each([
  ['on the LAN', serving(WIDE, 'igc0 igc1'), [], true],
  ['with other options', serving(WIDE, '-Y igc0 -y igc0 -L leased'), [], true],
  [
    'with another file',
    { ...serving('', '"-c /etc/lan.conf igc1"'), '/etc/lan.conf': subnet(WIDE) },
    [],
    true,
  ],
  ['started by hand', { [DHCPD]: subnet(WIDE) }, ['dhcpd'], true],
  ['that is disabled', { [DHCPD]: subnet(WIDE) }, [], false],
  ['that is disabled in so many words', serving(WIDE, 'NO'), [], false],
  ['on another network only', serving(WIDE, 'igc0'), [], false],
  ['that does not read this file', serving(WIDE, '-c/etc/lan.conf'), [], false],
])('a dhcpd %s', (_, files, processes, refused) => {
  expect(judge(files, { processes }).problems).toHaveLength(refused ? 1 : 0);
});

test.each([
  ['range 192.0.2.72 192.0.2.74;', /conf:2: .* holds 192.0.2.72, 192.0.2.73;/],
  ['range 192.0.2.71;\nhost ocp1 { fixed-address 192.0.2.71; }', /holds 192.0.2.71;/],
  ['option domain-name "apps.ocp.example.com";', /conf:2: .* search domain apps.ocp.example.com,/],
  ['option domain-name "example.com Lan.Apps.ocp.example.com.";', /search domain lan.apps.ocp.example.com,/],
  ['option domain-search "example.com", "apps.ocp.example.com";', /search domain apps.ocp.example.com,/],
])('points out %j', (text, warning) => {
  expect(judge(serving(text))).toMatchObject({ problems: [], warnings: [expect.stringMatching(warning)] });
  expect(judge(serving(text, 'NO')).warnings).toEqual([]);
});

test.each([
  'range 192.0.2.8 192.0.2.69;\nrange 192.0.2.76 192.0.2.200;',
  `# ${WIDE}`,
  'host ocp1 { fixed-address 192.0.2.71; }',
  'option routers 192.0.2.70; next-server 192.0.2.75;',
  'option domain-name "ocp.example.com"; option domain-search "myapps.ocp.example.com";',
])('says nothing of %j', (text) => {
  expect(judge(serving(text))).toMatchObject({ problems: [], warnings: [] });
});
