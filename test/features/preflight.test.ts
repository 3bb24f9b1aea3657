import { describe, expect, test } from 'vitest';
import { describeProblem } from '../../src/lib/errors.ts';
import { answering } from '../../src/openbsd/neighbours.ts';
import { pfEnabled } from '../../src/openbsd/pfctl.ts';
import { firstLook, running, startedByHand } from '../../src/openbsd/processes.ts';
import { serviceRunning } from '../../src/openbsd/rcctl.ts';
import { system } from '../../src/openbsd/uname.ts';
import { laterFacts, preflight } from '../../src/operations/apply/preflight.ts';
import { printed } from '../openbsd/capture.ts';
import { alias, flat, gateway, HOSTNAME, PF, RC, RELAYD, stock, surveyOf, UNBOUND } from './gateway.ts';

const [API, APPS] = ['192.0.2.70', '192.0.2.75'];
const vip = (address, purpose) => ({
  address,
  purpose,
  family: 'inet',
  network: '192.0.2.0/24',
  interface: 'igc1',
});
const members = [{ name: 'ocp1', address: '192.0.2.71' }];
const pool = (name, address, port) => ({
  name,
  address,
  port,
  targetPort: port,
  family: 'inet',
  protocol: 'tcp',
  members,
  check: { type: 'tcp', port },
});
const single = {
  gateway: { name: 'gw1', interface: 'igc1', address: '192.0.2.1' },
  links: [{ network: '192.0.2.0/24', interface: 'igc1' }],
  vips: [vip(API, 'ocp API'), vip(APPS, 'ocp ingress')],
  pools: [pool('ocp-api', API, 6443), pool('ocp-http', APPS, 80), pool('ocp-https', APPS, 443)],
  subnets: [],
  bgp: [],
  dhcp: [],
  ntp: false,
  dns: {
    listen: ['192.0.2.1'],
    others: [],
    zones: [
      { name: 'ocp.example.com', type: 'static' },
      { name: 'apps.ocp.example.com', type: 'redirect' },
    ],
    records: [
      { name: 'api.ocp.example.com', address: API },
      { name: 'apps.ocp.example.com', address: APPS },
      { name: 'ocp1.ocp.example.com', address: '192.0.2.71' },
    ],
  },
};
const pair = { carp: { syncInterface: 'igc0' } };

function check(files, { topology = single, context = {}, ...live } = {}) {
  const health = { interval: 5, timeout: 2000, retry: 2 };
  const { owners, ...found } = preflight(topology, gateway(files, live), {
    adopt: false,
    ours: [],
    peerLladdrs: [],
    health,
    tasks: [],
    ...context,
  });
  return { ...found, site: flat(owners) };
}

const output = (fact, stdout = '') => ({ outputs: [[fact, printed(stdout)]] });
const neighbour = output(
  answering([API, APPS]),
  `${API} 00:00:5e:00:53:99 igc1 20m\n${APPS} (incomplete) igc1 expired`,
);
const redirect = (name, listen) =>
  `redirect "${name}" {\n\tlisten on ${listen}\n\tforward to <web> check tcp\n}\n`;
const server = (...lines) => ({ [UNBOUND]: `server:\n${lines.join('\n')}\n` });
const published = {
  topology: { ...single, pools: single.pools.map((each) => ({ ...each, publish: true })) },
};
const on = (gateway) => ({ topology: { ...single, gateway: { ...single.gateway, ...gateway } } });
const withVip = (address, purpose) => ({ topology: { ...single, vips: [vip(address, purpose)] } });

describe('refuses', () => {
  // prettier-ignore
  test.each([
    ['another system, and nothing else', { [RC]: 'pf=NO' }, output(system, 'Linux 6.1'), /^gw1: it runs Linux 6.1/],
    ['an old release', {}, output(system, 'OpenBSD 7.5'), /OpenBSD 7.5.*sysupgrade/s],
    ['pf disabled', {}, output(pfEnabled, 'Status: Disabled'), /^gw1: pf is disabled.*pfctl -e/s],
    ['pf disabled at boot', { [RC]: 'a=b\npf=NO\n' }, {}, /^gw1:\/etc\/rc.conf.local:2: pf is disabled/],
    ['a pf.conf that does not parse', { [PF]: 'pass on\n' }, {}, /^gw1:\/etc\/pf.conf: pfctl rejects.*syntax error/s],
    ['an unknown interface', {}, on({ interface: 'em1' }), /no interface em1.*igc0, igc1/s],
    ['an address elsewhere', {}, on({ address: '198.51.100.1' }), /not on igc1.*it is on igc0/s],
    ["the gateway's own address", {}, withVip('192.0.2.1', 'ocp API'), /hostname.igc1:1: .* own address/],
    ["another interface's address", {}, withVip('198.51.100.1', 'ocp API'), /own address on igc0/],
    ['the same as the router VIP', {}, { ...withVip('192.0.2.1', 'router'), context: pair }, /1\. in \/etc\/hostname.igc1, replace/],
    ['a VIP that would be the first address at boot', { [HOSTNAME]: `inet ${API}/24\n` }, {}, /igc1:1: .* own address/],
    ['a VIP that another host has', {}, neighbour, /00:00:5e:00:53:99, answers for the ocp API VIP/],
    ['an alias in no file', {}, { ifconfig: alias(API) }, /added by hand.*--adopt/s],
    ['a live alias on a pair', {}, { ifconfig: alias(API), context: { ...pair, adopt: true } }, /-alias", as a pair/],
    ["the owner's carp", {}, { ifconfig: `carp9: flags=1<UP>\n\tcarp: MASTER carpdev igc1 vhid 9 advbase 1 advskew 0\n${alias(API)}` }, /your own carp9/],
    ['a relay on our port', { [RELAYD]: `a="${APPS}"\nrelay www {\nlisten on $a port https tls\n}\n` }, {}, /relayd.conf:2: your relay www .* port 443/],
    ['a redirect over a range', { [RELAYD]: redirect('www', `${APPS} port 1:100`) }, { context: { adopt: true } }, /port 80, which ocp-http/],
    ["a redirect on the interface's name", { [RELAYD]: redirect('www', 'igc1 port 80') }, {}, /port 80, which ocp-http/],
    ['a redirect with our name', { [RELAYD]: redirect('ocp-api', '192.0.2.1 port 25') }, {}, /your redirect has the name ocp-api/],
    ['a table with our name', { [RELAYD]: 'include "/etc/t"\n', '/etc/t': '\ntable <ocp-api> { a }' }, {}, /^gw1:\/etc\/t:2: your table/],
    ['parent ids', { [RELAYD]: 'table <t> {\n\ta\n\tb parent 1\n}\n' }, {}, /relayd.conf:3: .*"parent"/],
    ['a long interval', { [RELAYD]: 'interval 29\n' }, {}, /relayd.conf:1: .* 31 s/],
    ['a relayd started by hand', {}, output(startedByHand('relayd')), /relayd was started by hand/],
    ["another file for relayd", { [RC]: 'relayd_flags=-vf /etc/lb.conf' }, {}, /local:1: relayd reads \/etc\/lb.conf/],
    ['another file for unbound', { [RC]: 'unbound_flags="-c/etc/u.conf"' }, {}, /unbound reads \/etc\/u.conf/],
    ['unwind, enabled', { [RC]: 'unwind_flags=' }, {}, /local:1: unwind/],
    ['unwind, running', {}, output(running('unwind')), /^gw1: unwind/],
    ["unbound refusing the nodes", server('access-control: 192.0.2.0/24 refuse'), {}, /conf:2: unbound turns/],
    ['a redirect on a published port', { [RELAYD]: redirect('www', 'egress port 443') }, published, /port 443 of the WAN/],
    ["a table with a probe's name", { [RELAYD]: 'table <probe_ocp-http> { a }' }, {}, /your table has the name/],
    ['unbound on another port', server('port: 5353'), {}, /unbound.conf:2: .*port 53/],
    ['a rival record', server('local-data: "api.ocp.example.com. 60 IN A 192.0.2.9"'), {}, /192.0.2.9 here, and 192.0.2.70/],
  ])('%s', (_, files, options, message) => {
    expect(check(files, options).problems.map(describeProblem)).toEqual([expect.stringMatching(message)]);
  });
});

describe('accepts', () => {
  const bare = { ...single, pools: [], dns: { listen: [], zones: [], records: [] } };
  // prettier-ignore
  test.each([
    ['a stock gateway', {}, {}],
    ['OpenBSD 8.0', {}, output(system, 'OpenBSD 8.0')],
    ['VIPs that we hold', {}, { ifconfig: alias(API), context: { ours: [API] } }],
    ['VIPs that the peer holds', {}, { ...neighbour, context: { peerLladdrs: ['00:00:5e:00:53:99'] } }],
    ['a route through a VIP', { [HOSTNAME]: `${stock[HOSTNAME]}!route add 203.0.113.0/24 ${API}\n` }, {}],
    ['other redirects', { [RELAYD]: `interval 28\n${redirect('a', `${API} port 25`)}${redirect('b', `${APPS} udp port 443`)}` }, {}],
    ["relayd's anchor on one interface", { [PF]: 'anchor "relayd/*" on egress\n' }, {}],
    ['other flags', { [RC]: 'relayd_flags=-v -f /etc/relayd.conf\nunbound_flags=-v\nunwind_flags=NO\n' }, {}],
    ['unwind beside an unbound off loopback', { ...server('interface: 192.0.2.1'), [RC]: 'unwind_flags=' }, {}],
    ['a parent zone and other names', server('local-zone: example.com redirect', 'local-data: "nas.ocp.example.com A 192.0.2.9"'), {}],
    ["a node's record that agrees", server('local-data: "ocp1.ocp.example.com A 192.0.2.71"'), {}],
    ['a rule for another port of a VIP', { [PF]: `pass in quick proto tcp to ${API} port { 6443 ssh }\n` }, {}],
    ['a subnet whose route is not read yet', {}, { topology: { ...single, subnets: [{ cluster: 'ocp', network: '10.9.0.0/24' }] } }],
    ['daemons that are not needed', { [RELAYD]: 'interval 60\n', [RC]: 'unwind_flags=' }, { topology: bare }],
  ])('%s', (_, files, options) => {
    expect(check(files, options)).toMatchObject({ problems: [], warnings: [] });
  });
});

describe('warns of', () => {
  // prettier-ignore
  test.each([
    ['a last line without a newline', { [HOSTNAME]: 'inet 192.0.2.1/24\nmtu 9000' }, {}, /igc1:2: netstart ignores .*mtu 9000/],
    ['an interface that no file configures', { [HOSTNAME]: '' }, {}, /does not configure igc1/],
    ['a probe that pf dropped', {}, output(answering([API, APPS]), `${API} (incomplete) igc1 expired`), /no probe for 192.0.2.75/],
  ])('%s', (_, files, options, message) => {
    expect(check(files, options).warnings).toEqual([expect.stringMatching(message)]);
  });
});

const RUNNING = ['relayd', 'unbound'].map((daemon) => [serviceRunning(daemon), printed('')]);
const askedLater = (ifconfig, outputs = RUNNING) =>
  laterFacts(single, gateway({}, { ifconfig, outputs })).map(({ command }) => command);

test.for([
  ['rcctl does not see it', [serviceRunning('relayd'), printed('', 1)], ['relayd']],
  [
    "one that was started by name runs beside rcctl's",
    [firstLook('relayd')[1], printed('42\n')],
    ['relayd', 'unbound'],
  ],
])('looks for a relayd that was started by hand if %s', ([, answer, daemons]) => {
  expect(askedLater(alias(API) + alias(APPS), [...RUNNING, answer])).toEqual(
    daemons.map((daemon) => startedByHand(daemon).command),
  );
});

test('probes only the VIPs that are not here yet', () => {
  expect(askedLater(alias(API))).toEqual([answering([APPS]).command]);
  expect(askedLater(alias(API) + alias(APPS))).toEqual([]);
});

describe('a setup made by hand', () => {
  // The lines to remove start with a minus.
  const marked = {
    [HOSTNAME]: `inet 192.0.2.1 255.255.255.0
-inet ${API} alias
-inet alias ${APPS} 255.255.255.255 # apps
-!ifconfig \\$if alias ${APPS}/32
inet alias 192.0.2.9/32
`,
    [PF]: `api = "${API}"
pass
-pass in quick on igc1 proto tcp to $api port 6443
anchor "relayd/*"
-pass in quick proto tcp to ${APPS} \\
-\tport { www https }
pass in quick proto tcp to $api port 22
`,
    [RELAYD]: `interval 10
table <web> { 192.0.2.71 }
-table <ready> { 192.0.2.71 }
-table <ingress> {
-\t192.0.2.71 parent 1
-}
-redirect ready {
-\tlisten on 127.0.0.1 port 1936 interface lo0
-\tforward to <ready> check tcp
-}
-redirect "ocp-http" {
-\tlisten on ${APPS} port 80
-\tforward to <ingress> check tcp
-\tforward to <web> check tcp
-}
${redirect('mail', '192.0.2.1 port 25')}`,
    [UNBOUND]: `server:
interface: 192.0.2.1
-local-zone: "ocp.example.com." redirect
-local-data: "api.ocp.example.com. IN A ${API}"
-local-data: "*.apps.ocp.example.com. IN A ${APPS}"
-local-data: "ocp1.ocp.example.com. IN A 192.0.2.71"
local-data: "nas.example.com. IN A 192.0.2.9"
`,
  };
  const withMinusAs = (prefix) =>
    Object.fromEntries(Object.entries(marked).map(([path, text]) => [path, text.replace(/^-/gm, prefix)]));
  const due = Object.entries(marked).flatMap(([path, text]) =>
    text
      .split('\n')
      .flatMap((line, index) => (line[0] === '-' ? `gw1:${path}:${index + 1}: ${line.slice(1)}` : [])),
  );
  const ifconfig = alias(APPS);

  test('is refused with exactly the lines to remove', () => {
    const { problems, site } = check(withMinusAs(''), { ifconfig });
    expect(problems).toEqual([
      expect.objectContaining({ detail: due.join('\n'), fix: expect.stringContaining('--adopt') }),
    ]);
    expect(site.adopted).toEqual([]);
  });

  test('has a gap only if its redirects have other names than ours', () => {
    const files = withMinusAs('');
    const renamed = { ...files, [RELAYD]: files[RELAYD].replace('ocp-http', 'www') };
    const options = { ifconfig, context: { adopt: true } };
    expect(check(files, options).warnings).toEqual([]);
    expect(check(renamed, options).warnings).toEqual([expect.stringContaining('taking over redirect www')]);
  });

  test('warns of a pass that was the only way in for its clients', () => {
    const files = { [PF]: `block\npass in quick proto tcp from 203.0.113.0/24 to ${API} port 6443\n` };
    const guests = 'igc3: flags=1<UP>\n\tinet 203.0.113.1 netmask 0xffffff00\n';
    expect(check(files, { ifconfig: guests, context: { adopt: true } }).warnings).toEqual([
      expect.stringMatching(/pf.conf:2: this rule cannot open .* use allowFrom/),
    ]);
  });

  test('is adopted, giving the site that results', () => {
    const { problems, site } = check(withMinusAs(''), { ifconfig, context: { adopt: true } });
    expect(problems).toEqual([]);
    expect(
      site.adopted.flatMap(({ path, lines }) => lines.map((line) => `gw1:${path}:${line}`)).sort(),
    ).toEqual(due.map((line) => line.split(': ')[0]).sort());
    const after = surveyOf(gateway(withMinusAs('#ocpgw-adopted# '), { ifconfig }));
    expect(after).toEqual({ ...site, adopted: site.adopted.map((file) => ({ ...file, lines: [] })) });
  });
});
