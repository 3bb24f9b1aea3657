// What is served and what stays closed, under the pf.conf files that owners keep.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startLab } from '../lab/harness.js';
import * as firewall from './firewall.js';
import { API, INGRESS, succeed } from './serving.js';

const { addAddresses, CLIENTS, GUEST, LISTED, loadPfConf, OTHER, reaching, router, RULE_SETS, seenAs } =
  firewall;
const INGRESS6 = '2001:db8::75';
const FORGED = '198.51.100.99';
const SSH = 'pass in proto tcp to 192.0.2.1 port 22';
const EVERYONE = ['on-link', 'node', 'listed', 'other', 'guest'];

let lab;
const block = (text, marker) => new RegExp(`# BEGIN ${marker}\n[^]*?# END ${marker}\n`).exec(text)[0];

/** The owner edits pf.conf between our hooks, or below them, and loads it. Nobody runs `apply`. */
async function ownerWrites(rules, below = '') {
  const text = await lab.read('gw1', '/etc/pf.conf');
  await loadPfConf(lab, `${block(text, 'ocpgw')}${rules}\n${SSH}\n${block(text, 'ocpgw last')}${below}\n`);
}

async function applyTo(pfConf) {
  await loadPfConf(lab, pfConf);
  await succeed(lab, 'apply');
}

/** The listed client calls the service that lists it. That is on the API's VIP, and must not open the API to it. */
const served = (clients) => reaching(lab, (name) => [API, name === 'listed' ? 8080 : 6443], clients);
const only = (...names) => Object.fromEntries(names.map((name) => [name, CLIENTS[name]]));
const connects = async (host, address, port) =>
  (await lab.on(host, `nc -z -w 1 ${address} ${port}`)).status === 0;
const resolves = async (host) => (await lab.dig(host, 'api.ocp.example.com')).status === 'NOERROR';

async function echoes(host, from) {
  const { stdout } = await lab.on(host, `echo hello | nc -u -W 1 -w 1 ${from ? `-s ${from}` : ''} ${API} 7`);
  return stdout === 'hello\n';
}

async function servesIpv6(host) {
  return 'node' in (await lab.get(host, INGRESS6, 80, { seconds: host === 'lan-client' ? 3 : 1 }));
}

beforeAll(async () => {
  lab = await startLab();
  await addAddresses(lab, 'routed-client', OTHER, GUEST);
  await lab.changeInventory((inventory) => {
    const [cluster] = inventory.clusters;
    Object.assign(cluster, { network6: '2001:db8::/64', apiVip6: '2001:db8::70', ingressVip6: INGRESS6 });
    for (const node of cluster.nodes) node.address6 = node.address.replace('192.0.2.', '2001:db8::');
    inventory.services = [
      { name: 'listed', vip: API, port: 8080, cluster: 'ocp', targetPort: 30080, allowFrom: [LISTED] },
      { name: 'echo', vip: API, port: 7, protocol: 'udp', cluster: 'ocp', targetPort: 30007 },
    ];
  });
  await applyTo(router('guest-block'));
});
afterAll(() => lab?.stop());

describe('an apply', () => {
  test("leaves the guests' block in force, even against allowFrom", async () => {
    const [clients, udp, dns] = await Promise.all([
      served(),
      echoes('routed-client'),
      resolves('routed-client'),
    ]);
    expect({ clients, udp, dns }).toEqual({
      clients: seenAs(['on-link', 'node'], API),
      udp: false,
      dns: false,
    });
  });

  test('leaves antispoof in force', async () => {
    await applyTo(router('antispoof'));
    await addAddresses(lab, 'lan-client', FORGED);
    // No answer would find its way back, so look at what arrives.
    const arrivals = () => lab.sh('gw1', 'pfctl -ss');
    await lab.get('lan-client', API, 6443, { from: FORGED, seconds: 0.3 });
    expect(await arrivals()).not.toContain(FORGED);
    expect(await served(only(...EVERYONE))).toEqual(seenAs(EVERYONE, API));

    await ownerWrites('pass');
    await lab.get('lan-client', API, 6443, { from: FORGED, seconds: 0.3 });
    expect(await arrivals()).toContain(FORGED);
  });

  test.each([
    ['with quick', router('no-plain-dns'), false],
    ['without quick', router('no-plain-dns').replace(' quick', ''), false],
    ['and lets unbound out of a bare "block all"', `block all\n${SSH}\n`, true],
  ])('leaves a block on plain DNS in force %s', async (_, pfConf, leaves) => {
    await applyTo(pfConf);
    await lab.sh('gw1', 'pfctl -k 203.0.113.2; pfctl -k 2001:db8:2::2');
    await lab.on('lan-client', `dig +tries=1 +time=1 @192.0.2.1 made-up-${pfConf.length}.example.net`);
    expect(/ -> 203\.0\.113\.1:53 /.test(await lab.sh('gw1', 'pfctl -ss'))).toBe(leaves);
    expect(await resolves('ocp1')).toBe(true);
  });
});

test.each(RULE_SETS)('under %j, %j are served', async (rules, names) => {
  await ownerWrites(rules);
  const outsiders = names.includes('other');
  const found = {
    clients: served(),
    listedAtTheApi: connects('routed-client', API, 6443),
    udp: Promise.all([echoes('lan-client'), echoes('routed-client', OTHER), echoes('routed-client', GUEST)]),
    ipv6: Promise.all(['lan-client', 'routed-client', 'wan-client'].map(servesIpv6)),
    ignition: reaching(lab, () => [API, 22623]),
    ssh: connects('lan-client', INGRESS, 22),
    dns: resolves('lan-client'),
  };
  for (const key of Object.keys(found)) found[key] = await found[key];
  expect(found).toEqual({
    clients: seenAs(names, API),
    listedAtTheApi: outsiders,
    udp: [true, outsiders, names.includes('guest')],
    ipv6: [true, outsiders, false],
    ignition: { node: API },
    ssh: false,
    dns: true,
  });
});

test.each([
  [
    'a "block quick" holds against our own clients',
    `block return quick from { 192.0.2.50 ${LISTED} }\npass`,
    ['node', 'other', 'guest'],
  ],
  [
    'a block on the way out holds',
    `pass\nblock out on igc1 from ${GUEST}`,
    ['on-link', 'node', 'listed', 'other'],
  ],
  [
    'a pass to the nodes opens the VIP',
    `block return\npass proto tcp from ${OTHER} to 192.0.2.0/24 port 6443`,
    ['on-link', 'node', 'listed', 'other'],
  ],
  [
    "the owner's tags leave the cluster's network served",
    'block return\npass in on igc1 tag LAN\npass out on egress tagged LAN',
    ['on-link', 'node', 'listed'],
  ],
  [
    "a second call of relayd's anchor changes nothing",
    'block return\nanchor "relayd/*"',
    ['on-link', 'node', 'listed'],
  ],
])('%s', async (_, rules, names) => {
  await ownerWrites(rules);
  expect(await served(only(...EVERYONE))).toEqual(seenAs(names, API));
});

test('a block below the last hook holds, and an apply moves only the first hook', async () => {
  await ownerWrites('pass', `block return from ${LISTED}`);
  await loadPfConf(lab, `pass in quick on igc1\n${await lab.read('gw1', '/etc/pf.conf')}`);
  expect(await served(only('on-link'))).toEqual({});
  await succeed(lab, 'apply');
  expect(await served(only('on-link', 'listed', 'other'))).toEqual(seenAs(['on-link', 'other'], API));
});

test('a pf.conf with no default rule serves those that it does not block', async () => {
  await applyTo(`block return in from ${GUEST}\n`);
  expect(await served(only(...EVERYONE))).toEqual(seenAs(['on-link', 'node', 'listed', 'other'], API));
});

test.each([
  [`pass\nblock out quick on igc1 from { ${GUEST} ${LISTED} }`, ['on-link', 'node', 'other']],
  [`block return quick from ${GUEST}\npass quick on igc1\npass`, ['on-link', 'node', 'listed', 'other']],
  [`block all\npass in\npass out quick proto tcp to port 30080`, ['on-link', 'node', 'listed']],
])('sourceNat: always under %j translates %j', async (rules, names) => {
  await lab.changeInventory(({ clusters }) => (clusters[0].sourceNat = 'always'));
  await applyTo(`set skip on lo\n${rules}\n`);
  expect(await served(only(...EVERYONE))).toEqual(Object.fromEntries(names.map((name) => [name, API])));
});
