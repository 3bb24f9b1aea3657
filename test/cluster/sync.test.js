// Single runs of sync against one cluster. Each test goes on from the one before.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addresses, answering, API, expectClosed, INGRESS, members, NODES, succeed } from '../e2e/serving.js';
import { until, WORK } from '../lab/harness.js';
import { startCluster, syncRuns } from './cluster.js';
import { EXCLUDED, HOSTNAME, ingress, node, route, service } from './objects.js';

let cluster, lab;

beforeAll(async () => {
  cluster = await startCluster({
    nodes: {},
    services: { range: '192.0.2.200-210', selector: 'private!=yes' },
    dns: { domains: ['example.org', 'example.com'] },
  });
  lab = cluster.lab;
});
afterAll(() => lab?.stop());

const sync = (...flags) => succeed(lab, 'sync', ...flags);
const zones = () => lab.read('gw1', '/var/unbound/etc/ocpgw.conf');
const worker1 = node('worker1.ocp.example.com', '192.0.2.81', 'worker');
const web = service('web', {}, { annotations: { [HOSTNAME]: 'web.example.org' } });
const echo = service('echo', {
  loadBalancerIP: '192.0.2.205',
  ports: ['TCP', 'UDP'].map((protocol) => ({
    name: protocol.toLowerCase(),
    protocol,
    port: 7,
    nodePort: 30007,
  })),
});

test('pools and records follow the nodes, and a second run changes nothing', async () => {
  await cluster.create(worker1, node('worker2', '192.0.2.82', 'worker'));
  expect(await sync('--dry-run')).toMatch(/\+ +ocp +Node worker2 +worker, 192\.0\.2\.82/);
  expect(await syncRuns(lab)).toBe(0);

  await sync();
  expect(await members(lab, 'ocp-http')).toHaveLength(5);
  expect(await addresses(lab, '192.0.2.81', { type: 'PTR' })).toEqual(['worker1.ocp.example.com.']);
  expect(await sync()).toBe('Nothing to do.\n');
  expect(await syncRuns(lab)).toBe(1);

  await cluster.remove(node('worker2'));
  for (const one of [worker1, node('ocp1')])
    await cluster.patch(one, { metadata: { labels: { [EXCLUDED]: '' } } });
  await sync();
  expect(await members(lab, 'ocp-http')).toEqual(['192.0.2.72', '192.0.2.73']);
  expect(await members(lab, 'ocp-api')).toEqual(['192.0.2.71']);
  expect(await addresses(lab, 'worker1.ocp.example.com')).toEqual(['192.0.2.81']);
  expect(await addresses(lab, 'worker2.ocp.example.com')).toEqual([]);
  await cluster.patch(node('ocp1'), { metadata: { labels: { [EXCLUDED]: null } } });
});

test('Services get a free address, TCP, UDP, a name and a status; one of another class gets nothing', async () => {
  await lab.sh(
    'worker2',
    'ip address add 192.0.2.200/24 dev $(ip -o -4 address show to 192.0.2.82 | cut -d " " -f 2)',
  );
  const foreign = service('foreign', { loadBalancerClass: 'example.com/other', ports: [{ port: 80 }] });
  await cluster.create(web, echo, foreign);
  await sync();
  expect(await Promise.all([web, echo, foreign].map(cluster.addressOf))).toEqual([
    '192.0.2.201',
    '192.0.2.205',
    undefined,
  ]);
  expect(await answering(lab, 'lan-client', '192.0.2.201', 80)).toEqual(NODES);
  expect(await addresses(lab, 'web.example.org')).toEqual(['192.0.2.201']);
  for (const flag of ['-N', '-u'])
    expect(await lab.sh('routed-client', `echo hello | nc ${flag} -w 1 192.0.2.205 7`)).toBe('hello\n');
  await expectClosed(lab, 'lan-client', '192.0.2.201', 22);
});

test('source ranges narrow who may connect and never open the WAN; affinity keeps a client on a node', async () => {
  const loadBalancerSourceRanges = ['198.51.100.0/24', '203.0.113.0/24'];
  await cluster.patch(web, { spec: { loadBalancerSourceRanges, sessionAffinity: 'ClientIP' } });
  await sync();
  expect(await answering(lab, 'routed-client', '192.0.2.201', 80)).toEqual([expect.stringMatching(/^ocp/)]);
  await expectClosed(lab, 'lan-client', '192.0.2.201', 80);
  await expectClosed(lab, 'wan-client', '192.0.2.201', 80);
});

test('externalTrafficPolicy Local uses only the nodes whose health check port says so', async () => {
  for (const [host, status] of [
    ['ocp1', 503],
    ['ocp2', 200],
    ['ocp3', 503],
  ]) {
    const script = `http.createServer((_, response) => response.writeHead(${status}).end()).listen(31000, () => console.log('up'))`;
    await lab.spawnOn(host, `exec node -e "${script}"`).waitFor('up');
  }
  const local = { externalTrafficPolicy: 'Local', healthCheckNodePort: 31000 };
  await cluster.patch(web, { spec: { ...local, loadBalancerSourceRanges: null, sessionAffinity: 'None' } });
  await sync();
  expect(await answering(lab, 'routed-client', '192.0.2.201', 80)).toEqual(['ocp2']);
  expect(await lab.get('routed-client', '192.0.2.201', 80)).toMatchObject({ client: '198.51.100.50' });
});

test('bad objects are skipped with a warning each, and the rest goes on', async () => {
  await lab.edit(
    'gw1',
    '/var/unbound/etc/unbound.conf',
    (text) => `${text}server:\n\tlocal-data: "nas.example.org. A 192.0.2.20"\n`,
  );
  const bad = [
    ingress('api', 'api.ocp.example.com'),
    ingress('node', 'ocp1.ocp.example.com'),
    ingress('everything', '*.example.com'),
    ingress('outside', 'www.example.net'),
    ingress('owners', 'nas.example.org'),
    route('quoted', 'a.example.org. A 192.0.2.9"\nlocal-zone: "x'),
    service('vip', { loadBalancerIP: API, ports: [{ port: 6443 }] }),
    service('second', { loadBalancerIP: '192.0.2.205', ports: [{ port: 81 }] }),
    service('portless', { allocateLoadBalancerNodePorts: false, ports: [{ port: 80 }] }),
  ];
  const good = [ingress('shop', 'shop.example.org'), route('blog', 'blog.example.org')];
  await cluster.create(...bad, ...good, route('refused', 'refused.example.org', { admitted: 'False' }));
  const output = await sync();
  for (const { kind, metadata } of bad)
    expect(output).toMatch(new RegExp(`skipping .*${kind} default/${metadata.name}: `));
  for (const name of ['shop', 'blog']) expect(await addresses(lab, `${name}.example.org`)).toEqual([INGRESS]);
  expect(await addresses(lab, 'api.ocp.example.com')).toEqual([API]);
  expect((await zones()).match(/\w+(?=\.example\.(org|net))/g).sort()).toEqual(['blog', 'shop', 'web']);
  expect(await sync()).toContain('Nothing to do.');
  await cluster.remove(...bad);
});

test('sync leaves pending edits out; apply keeps what was learnt, and plan says where it came from', async () => {
  const template = await lab.read(
    'operator',
    new URL('../../roles/unbound/templates/ocpgw.conf.hbs', import.meta.url).pathname,
  );
  const override = (mark) =>
    lab.write('operator', `${WORK}/templates/unbound/ocpgw.conf.hbs`, `${template}# ${mark}\n`);
  await lab.sh('operator', `mkdir -p ${WORK}/templates/unbound`);
  await override('applied');
  await lab.changeInventory(({ clusters }) => (clusters[0].nodes[2].drained = true));
  await succeed(lab, 'apply');
  expect(await addresses(lab, 'shop.example.org')).toEqual([INGRESS]);
  expect(await succeed(lab, 'plan', '--check')).toMatch(/Ingress default\/shop +shop\.example\.org/);

  await override('pending');
  await lab.changeInventory(
    (inventory) => (inventory.dns = { records: [{ name: 'blog.example.org', address: '192.0.2.20' }] }),
  );
  await cluster.create(ingress('wiki', 'wiki.example.org'));
  await sync();
  expect(await zones()).toMatch(/wiki\.example\.org[^]*# applied\n$/);
  expect(await addresses(lab, 'blog.example.org')).toEqual([INGRESS]);
  expect(await members(lab, 'ocp-http')).toEqual(['192.0.2.71', '192.0.2.72']);

  expect(await succeed(lab, 'apply')).toContain(
    'skipping Route default/blog: blog.example.org already resolves',
  );
  expect(await addresses(lab, 'blog.example.org')).toEqual(['192.0.2.20']);
});

test("the work of the user's own role stays, and sync does not undo half an apply", async () => {
  await lab.sh('operator', `mkdir -p ${WORK}/roles/motd`);
  await lab.write(
    'operator',
    'roles/motd/tasks.yaml',
    'tasks: [{ name: Greet, file: { path: /etc/greeting, content: hello } }]',
  );
  await lab.write('operator', 'own.yaml', 'roles: [motd]');
  await succeed(lab, 'apply', '--playbook', 'own.yaml');
  await cluster.remove(ingress('wiki'));
  expect(await sync()).toContain('the role motd is your own');
  expect(await lab.read('gw1', '/etc/greeting')).toContain('hello');
  expect(await zones()).not.toContain('wiki');

  await lab.changeInventory(({ dns }) => (dns.ttl = 61));
  await succeed(lab, 'apply', '--tags', 'unbound');
  expect(await lab.run('sync')).toMatchObject({ status: 1, stderr: expect.stringContaining('--tags') });
  await succeed(lab, 'apply');
});

test('a Service that leaves the selection loses its address and its status', async () => {
  await cluster.patch(echo, { metadata: { labels: { private: 'yes' } } });
  await sync();
  expect(await Promise.all([web, echo].map(cluster.addressOf))).toEqual(['192.0.2.201', undefined]);
  expect(await lab.sh('gw1', 'ifconfig -A')).not.toContain('192.0.2.205');
});

test('a list that is refused removes nothing', async () => {
  const role = {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: { name: 'ocpgw-sync' },
  };
  const [{ rules }] = await cluster.patch(role, {});
  await cluster.patch(role, { rules: rules.filter(({ resources }) => !resources.includes('routes')) });
  await cluster.remove(ingress('shop'));
  expect(await lab.run('sync')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/403[^]*sync-rbac/),
  });
  expect(await zones()).toContain('shop.example.org');
  await cluster.patch(role, { rules });
  await sync();
  expect(await zones()).not.toContain('shop.example.org');
});

test("the first release's RBAC still shows which cluster it is, and another is refused until it is trusted", async () => {
  const role = {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: { name: 'ocpgw-sync' },
  };
  const manifest = '/var/db/ocpgw/manifest.json';
  const pins = async () => JSON.parse(await lab.read('gw1', manifest)).sync.identities['ocp.example.com'];
  const [namespace, api] = await pins();
  const [{ metadata }] = await cluster.call({ method: 'GET', path: '/api/v1/namespaces/kube-system' });
  expect(namespace).toBe(metadata.uid);

  const [{ rules }] = await cluster.patch(role, {});
  await cluster.patch(role, { rules: rules.filter(({ resources }) => !resources.includes('namespaces')) });
  await sync();
  expect(await pins()).toEqual([api]);

  // As the gateway finds it after a reinstall: the same name and nodes, and other UIDs.
  await lab.edit('gw1', manifest, (text) => text.replace(api, 'an-earlier-installation'));
  await cluster.create(ingress('later', 'later.example.org'));
  expect(await lab.run('sync')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('sync --trust ocp'),
  });
  expect(await zones()).not.toContain('later.example.org');
  await sync('--trust', 'ocp');
  expect(await zones()).toContain('later.example.org');
  expect(await sync()).toContain('Nothing to do.');
});

test('the snapshots of syncs do not push out those of applies', async () => {
  const applies = () => lab.sh('gw1', `grep -l '"apply"' /var/db/ocpgw/snapshots/*/snapshot.json`);
  const before = await applies();
  for (const name of ['a', 'b', 'c', 'd']) {
    await cluster.create(ingress(name, `${name}.example.org`));
    await sync();
  }
  expect(await syncRuns(lab)).toBe(10);
  expect(await applies()).toBe(before);
});

test('switching a part off makes apply drop what it had learnt', async () => {
  await lab.changeInventory(({ clusters }) => delete clusters[0].sync.services);
  expect(await cluster.addressOf(web)).toBe('192.0.2.201');
  await succeed(lab, 'apply');
  expect(await cluster.addressOf(web)).toBeUndefined();
  expect(await lab.sh('gw1', 'ifconfig -A')).not.toContain('192.0.2.201');
  expect(await zones()).not.toContain('web.example.org');
  expect(await zones()).toContain('d.example.org');
});

test('bgpd takes the selected nodes as neighbours, and only the configured prefixes from them', async () => {
  const bgp = { localAs: 64512, remoteAs: 64513, prefixes: ['203.0.113.128/26'], selector: 'speaker' };
  await lab.changeInventory(({ clusters }) => (clusters[0].sync.bgp = bgp));
  await succeed(lab, 'apply');
  await cluster.patch(worker1, { metadata: { labels: { speaker: '' } } });
  await sync();
  expect((await lab.read('gw1', '/etc/ocpgw/bgpd.conf')).match(/neighbor .*/g)).toEqual([
    'neighbor 192.0.2.81',
  ]);

  const announced = ['203.0.113.130/32', '203.0.113.200/32', '203.0.113.0/24', '0.0.0.0/0'];
  const config = [
    ...['AS 64513', 'router-id 192.0.2.81', 'fib-update no'],
    ...announced.map((prefix) => `network ${prefix}`),
    ...['neighbor 192.0.2.1 {', 'remote-as 64512', '}', 'allow to any', ''],
  ];
  await lab.write('worker1', 'speaker.conf', config.join('\n'), 0o600);
  lab.spawnOn('worker1', `mkdir -p /run/openbgpd; exec bgpd -d -f ${WORK}/speaker.conf`);
  const prefixes = async (table) =>
    (await lab.sh('gw1', `bgpctl show rib ${table}`)).match(/[\d.]+\/\d+/g)?.sort();
  await until(async () => expect(await prefixes('in neighbor 192.0.2.81')).toEqual(announced.toSorted()), 60);
  expect(await prefixes('')).toEqual(['203.0.113.130/32']);
});
