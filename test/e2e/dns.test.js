// Real questions to the real unbound, on routers whose owners have names, views and clients of their own.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startLab } from '../lab/harness.js';

const [API, APPS] = ['192.0.2.70', '192.0.2.75'];
const UNBOUND = '/var/unbound/etc/unbound.conf';
const CONTROL = 'remote-control:\n\tcontrol-enable: yes\n\tcontrol-interface: /var/run/unbound.sock\n';

const ZONE = '\tlocal-zone: "example.org." transparent\n';

const router = (name) => readFileSync(new URL(`../fixtures/routers/${name}`, import.meta.url), 'utf8');

let lab;

beforeAll(async () => {
  lab = await startLab();
  // Only DNS is under test, and relayd takes seconds to start. The VIPs refuse at once, for verify's sake.
  await lab.changeInventory((data) => void (data.clusters[0].loadBalancer = false));
  await lab.sh(
    'lan-client',
    `dev=$(ip -o route get ${API} | cut -d ' ' -f 3); for vip in ${API} ${APPS}; do ip address add $vip/32 dev $dev; done`,
  );
});
afterAll(() => lab?.stop());

async function succeed(...args) {
  const { status, stdout, stderr } = await lab.run(...args);
  expect(status, stdout + stderr).toBe(0);
  return stdout + stderr;
}

async function install(conf) {
  await lab.write('gw1', UNBOUND, conf);
  await lab.sh('gw1', 'rcctl enable unbound; rcctl restart unbound');
}

/** The host that example.com is forwarded to, until the test ends. */
async function serveUpstream(conf) {
  await lab.write('lan-client', '/tmp/upstream.conf', `${conf}\tuse-syslog: no\n`);
  const server = lab.spawnOn('lan-client', 'exec unbound -d -c /tmp/upstream.conf');
  onTestFinished(async () => {
    await server.kill('SIGTERM');
    await server.done;
  });
  await server.waitFor('start of service', 10);
}

/** Each question is `NAME [TYPE]`, and each answer its values, or the status where there are none. */
async function expectAnswers(expected, client = 'ocp1') {
  const asked = Object.keys(expected).map(async (question) => {
    const [name, type] = question.split(' ');
    const { status, answers } = await lab.dig(client, name, { type });
    return [question, answers.join(' ') || status];
  });
  expect(Object.fromEntries(await Promise.all(asked))).toEqual(expected);
}

const CLUSTER = {
  'api.ocp.example.com': API,
  'api-int.ocp.example.com': API,
  'api.ocp.example.com AAAA': 'NOERROR',
  'console.apps.ocp.example.com': APPS,
  'console.apps.ocp.example.com AAAA': 'NOERROR',
  '192.0.2.71 PTR': 'ocp1.ocp.example.com.',
};

const setRecords = (...records) =>
  lab.changeInventory(
    (data) => void (data.dns = { records: records.map(([name, address]) => ({ name, address })) }),
  );

async function dnsFaults() {
  const { checks } = JSON.parse((await lab.run('verify', '--json')).stdout);
  const dns = checks.filter(({ clause }) => clause.startsWith('dns-'));
  expect(dns.length).toBeGreaterThan(8);
  return dns.filter(({ result }) => result !== 'pass').map(({ clause, from }) => `${clause} ${from}`);
}

/** Its counters start again at a reload. */
const questionsSoFar = async () =>
  Number(/total.num.queries=(\d+)/.exec(await lab.sh('gw1', 'unbound-control stats_noreset'))[1]);

test('a resolver for the office alone stays so, until dns.allowFrom adds a network', async () => {
  await install(router('lan-only.unbound.conf'));
  await succeed('apply');
  await expectAnswers(CLUSTER);
  await expectAnswers({ 'api.ocp.example.com': 'REFUSED' }, 'routed-client');

  await lab.changeInventory((data) => void (data.dns = { allowFrom: ['198.51.100.0/24'] }));
  expect(await succeed('apply')).toContain('reload unbound');
  for (const client of ['routed-client', 'lan-client'])
    await expectAnswers({ 'api.ocp.example.com': API }, client);
  await succeed('rollback', '--yes');
  await expectAnswers({ 'api.ocp.example.com': 'REFUSED' }, 'routed-client');
  await setRecords();
  await succeed('destroy', '--yes');
});

test("the owner's names and the public ones resolve as before", async () => {
  const before = {
    'registry.ocp.example.com': '192.0.2.20',
    'files.apps.ocp.example.com': '192.0.2.22',
    'mirror.ocp.example.com': '192.0.2.21',
    '_acme-challenge.apps.ocp.example.com TXT': '"for-ingress"',
    '_acme-challenge.api.ocp.example.com TXT': '"for-api"',
    'made-up.ocp.example.com': 'NXDOMAIN',
  };
  const forwarding = router('public-names.unbound.conf').replace(/^[^]*(?=^forward-zone:)/m, '');
  const conf = router('own-records.unbound.conf') + forwarding;
  await serveUpstream(`${router('public-names.upstream.conf')}
	local-data: "api.ocp.example.com. AAAA 2001:db8::bad"
	local-data: "console.apps.ocp.example.com. AAAA 2001:db8::bad"
`);
  await install(conf);
  await expectAnswers(before);
  await succeed('apply');
  await expectAnswers({ ...before, ...CLUSTER });
  expect(await dnsFaults()).toEqual([]);

  await succeed('destroy', '--yes');
  expect(await lab.read('gw1', UNBOUND)).toBe(conf);
  await expectAnswers({ ...before, 'api-int.ocp.example.com': 'NXDOMAIN' });
});

test('a public wildcard over the cluster is pointed out, and is a fault', async () => {
  await serveUpstream(
    router('public-names.upstream.conf').replace(
      /static[^]*/,
      'redirect\n\tlocal-data: "example.com. A 192.0.2.66"\n',
    ),
  );
  await install(router('public-names.unbound.conf'));
  expect(await succeed('apply')).toContain('a wildcard makes every name under ocp.example.com resolve');
  await expectAnswers(CLUSTER);
  expect(await dnsFaults()).toEqual(['dns-no-wildcard gw1', 'dns-no-wildcard here']);
  await succeed('destroy', '--yes');
});

describe.each([
  ['the server', '', 'local_data'],
  ['a view', '\taccess-control-view: 192.0.2.0/24 lan\nview:\n\tname: "lan"\n' + ZONE, 'view_local_data lan'],
])('records that were added to %s through unbound-control', (_, view, command) => {
  const conf = `${CONTROL}${router('lan-only.unbound.conf')}${ZONE}${view}\tlocal-data: 'www.example.org. TXT "mine"'\n`;
  const added = {
    'laptop.ocp.example.com': '192.0.2.120',
    'phone.shop.example.net': '192.0.2.122',
  };
  const owners = { ...added, 'www.example.org TXT': '"mine"' };

  test('outlast a first apply, which restarts unbound', async () => {
    await install(conf);
    for (const [name, address] of Object.entries(added))
      await lab.sh('gw1', `unbound-control ${command} ${name} A ${address}`);
    await setRecords(['www.example.org', '192.0.2.30'], ['a.shop.example.net', '192.0.2.31']);
    await succeed('apply');
    await expectAnswers({ ...owners, ...CLUSTER, 'www.example.org': '192.0.2.30' });
  });

  test('outlast a change of names, its restore and its rollback, none of which reloads', async () => {
    const first = {
      'www.example.org': '192.0.2.30',
      'a.shop.example.net': '192.0.2.31',
      'b.shop.example.net': 'NXDOMAIN',
    };
    const second = {
      'www.example.org': '192.0.2.40',
      'a.shop.example.net': '192.0.2.41',
      'b.shop.example.net': '192.0.2.41',
    };
    onTestFinished(await lab.intercept('gw1', 'rcctl', 'case $* in *reload*|*restart*) exit 1;; esac'));
    await setRecords(['www.example.org', '192.0.2.40'], ['*.shop.example.net', '192.0.2.41']);

    // The update takes effect, and then the run fails.
    const undoFailure = await lab.intercept(
      'gw1',
      'sync',
      'dig +short @192.0.2.1 www.example.org | grep -q 192.0.2.40 && exit 1',
    );
    const failed = await lab.run('apply');
    expect(failed.status, failed.stderr).toBe(3);
    expect(failed.stderr).toMatch(/changed gw1 +unbound: Update unbound/);
    await undoFailure();
    await expectAnswers({ ...owners, ...CLUSTER, ...first });

    const questions = await questionsSoFar();
    expect(await succeed('apply')).toContain("update unbound's names");
    await expectAnswers({ ...owners, ...CLUSTER, ...second });
    await succeed('rollback', '--yes');
    await expectAnswers({ ...owners, ...CLUSTER, ...first });
    expect(await questionsSoFar()).toBeGreaterThan(questions);
  });

  test('outlast the reload for a new client, and destroy', async () => {
    await setRecords(['www.example.org', '192.0.2.50']);
    await lab.changeInventory((data) => void (data.dns.allowFrom = ['198.51.100.50']));
    await succeed('apply');
    await expectAnswers({
      ...owners,
      ...CLUSTER,
      'www.example.org': '192.0.2.50',
      'a.shop.example.net': 'NXDOMAIN',
    });
    await expectAnswers({ 'api.ocp.example.com': API }, 'routed-client');
    expect(await dnsFaults()).toEqual([]);

    await succeed('destroy', '--yes');
    await expectAnswers({ ...owners, 'api.ocp.example.com': 'NXDOMAIN', 'www.example.org': 'NOERROR' });
    expect(await lab.read('gw1', UNBOUND)).toBe(conf);
    expect(await lab.sh('gw1', 'ls /var/unbound/etc /var/run')).not.toContain('ocpgw');
  });
});

test("an owner's wide allow does not come to life on the address that we add", async () => {
  await install('server:\n\tinterface: 127.0.0.1\n\taccess-control: 0.0.0.0/0 allow\n');
  await lab.changeInventory((data) => void (data.clusters[0].nodes[0].hostname = 'ocp1.rack4.example.com'));
  await setRecords();
  await succeed('apply');
  await expectAnswers({
    ...CLUSTER,
    '192.0.2.71 PTR': 'ocp1.rack4.example.com.',
    'ocp1.rack4.example.com': '192.0.2.71',
  });
  await expectAnswers({ 'api.ocp.example.com': 'NO ANSWER' }, 'routed-client');
});
