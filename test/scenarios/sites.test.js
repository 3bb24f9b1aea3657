// One gateway with a node on a second VLAN, records of every type, and then IPv6 alone.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addresses, API, expectClosed, INGRESS, succeed } from '../e2e/serving.js';
import { startLab } from '../lab/harness.js';
import { addFarNode, FAR, seenAs, startFarRouter } from './far-node.js';

const UNBOUND = '/var/unbound/etc/unbound.conf';
const TEXT = `v=DKIM1; include:"x" it's {{a}} \\ (é) # $(id) ${'k'.repeat(300)}`;

let lab;
beforeAll(async () => {
  lab = await startLab();
  await startFarRouter(lab);
  await lab.write(
    'gw1',
    '/etc/pf.conf',
    'set skip on lo\nblock all\npass in proto tcp to port 22\npass out proto { tcp udp } to port 53\n',
  );
  await lab.sh('gw1', 'pfctl -f /etc/pf.conf');
  const upstream = [
    ...['server:', 'interface: 192.0.2.50', 'access-control: 192.0.2.0/24 allow', 'use-syslog: no'],
    ...[
      'username: ""',
      'chroot: ""',
      'pidfile: ""',
      'local-data: "example.org. A 203.0.113.9"',
      'local-data: "cdn.example.org. A 203.0.113.8"',
    ],
  ];
  await lab.write('lan-client', '/tmp/upstream.conf', `${upstream.join('\n')}\n`);
  lab.spawnOn('lan-client', 'exec unbound -d -c /tmp/upstream.conf').done.catch(() => {});
  await lab.edit(
    'gw1',
    UNBOUND,
    (text) => `${text}forward-zone:\n\tname: "example.org."\n\tforward-addr: 192.0.2.50\n`,
  );
});
afterAll(() => lab?.stop());

const dig = async (question) =>
  (await lab.sh('lan-client', `dig +short @192.0.2.1 ${question}`)).trim().split('\n');

test('a subnet that lies beyond the WAN is refused', async () => {
  await lab.changeInventory((data) => void (data.clusters[0].subnets = ['203.0.113.128/26']));
  expect(await lab.run('plan')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('igc0, the WAN'),
  });
});

test('under "block all", a node on another VLAN is a client and a backend', async () => {
  await lab.changeInventory((data) => {
    addFarNode(data);
    data.gateways[0].address6 = '2001:db8::1';
    data.clusters[0].network6 = '2001:db8::/64';
    data.dns = { records: [{ name: 'www.example.net', address: INGRESS }] };
  });
  await succeed(lab, 'apply');
  expect(await seenAs(lab, 'routed-client', API, 22623)).toBe(FAR);
  expect(await seenAs(lab, 'routed-client', API, 6443)).toBe(FAR);
  expect(await seenAs(lab, 'routed-client', INGRESS, 80)).toBe(INGRESS);
  expect(await seenAs(lab, 'lan-client', INGRESS, 80)).toBe('192.0.2.50');
  await expectClosed(lab, 'lan-client', API, 22623);
  await expectClosed(lab, 'wan-client', API, 6443);
  expect((await lab.dig('routed-client', FAR, { type: 'PTR' })).answers).toEqual(['far1.ocp.example.com.']);
});

test('DNS answers over IPv6, but not to the WAN', async () => {
  const server = '2001:db8::1';
  expect(await addresses(lab, 'api.ocp.example.com', { server })).toEqual([API]);
  expect((await lab.dig('wan-client', 'api.ocp.example.com', { server })).status).toBe('NO ANSWER');
});

test('records of every type come without a reload, answer alike after one, and go', async () => {
  await lab.changeInventory(({ dns }) => {
    dns.records = [
      { name: 'www.example.net', cname: 'shop.apps.ocp.example.com' },
      { name: 'out.example.net', cname: 'cdn.example.org' },
      { name: 'nas.example.net', address: '2001:db8::20' },
      { name: 'example.org', txt: 'v=spf1 -all' },
      { name: '_key.example.net', txt: TEXT },
      { name: '_ldap._tcp.example.net', srv: { target: 'nas.example.net', port: 389, weight: 5 } },
    ];
  });
  async function expectRecords() {
    expect(await dig('www.example.net A')).toEqual([INGRESS]);
    expect(await dig('www.example.net CNAME')).toEqual(['shop.apps.ocp.example.com.']);
    expect(await dig('out.example.net A')).toEqual(['cdn.example.org.', '203.0.113.8']);
    expect(await dig('nas.example.net AAAA')).toEqual(['2001:db8::20']);
    expect(await dig('example.org TXT example.org A')).toEqual(['"v=spf1 -all"', '203.0.113.9']);
    expect(await dig('_ldap._tcp.example.net SRV')).toEqual(['0 5 389 nas.example.net.']);
    expect((await dig('_key.example.net TXT'))[0].replace('" "', '')).toBe(
      `"${TEXT.replace(/["\\]/g, '\\$&').replace('é', '\\195\\169')}"`,
    );
  }
  const allow = await lab.intercept('gw1', 'rcctl', 'case $1 in reload|restart) exit 1; esac');
  await succeed(lab, 'apply');
  await allow();
  await expectRecords();
  await lab.sh('gw1', 'rcctl restart unbound');
  await expectRecords();

  const { checks } = JSON.parse((await lab.run('verify', '--json')).stdout);
  expect(checks.filter(({ result }) => result === 'fail')).toEqual([]);
  expect(checks.filter(({ clause }) => clause === 'dns-extra').map(({ result }) => result)).toContain('pass');

  await succeed(lab, 'rollback', '--yes');
  expect(await dig('www.example.net CNAME _ldap._tcp.example.net SRV www.example.net A')).toEqual([INGRESS]);
});

test('an IPv6-only cluster on two subnets', async () => {
  const [api, ingress, far] = ['2001:db8::70', '2001:db8::75', '2001:db8:1::50'];
  await lab.changeInventory((data) => {
    const nodes = [1, 2, 3].map((n) => ({
      name: `ocp${n}`,
      address: `2001:db8::7${n}`,
      role: 'control-plane',
    }));
    data.clusters = [
      {
        name: 'ocp',
        baseDomain: 'example.com',
        network: '2001:db8::/64',
        apiVip: api,
        ingressVip: ingress,
        nodes,
      },
    ];
    addFarNode(
      data,
      { network: '2001:db8:1::/64', interface: 'igc3', gatewayAddresses: { gw1: '2001:db8:1::1' } },
      far,
    );
    delete data.dns;
  });
  await succeed(lab, 'apply', '--force');
  expect(await seenAs(lab, 'ocp1', api, 22623)).toBe(api);
  expect(await seenAs(lab, 'routed-client', api, 22623)).toBe(far);
  expect(await seenAs(lab, 'lan-client', ingress, 443)).toBe('2001:db8::50');
  await expectClosed(lab, 'lan-client', api, 22623);
  const asked = await lab.dig('routed-client', 'api.ocp.example.com', {
    type: 'AAAA',
    server: '2001:db8:1::1',
  });
  expect(asked.answers).toEqual([api]);
  expect(await succeed(lab, 'status')).toContain('serving');
  await succeed(lab, 'verify', '--gateway-only');
});
