import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startLab, until } from '../lab/harness.js';
import { quickChecks, report, statusWhere } from '../e2e/operating.js';
import { API, INGRESS, members, succeed } from '../e2e/serving.js';

const POOLS = '/etc/ocpgw/relayd.conf';
const RULES = '/etc/ocpgw/pf.conf';
const PASSES = '/etc/ocpgw/pf-last.conf';
const NAMES = '/var/unbound/etc/ocpgw.conf';
const SCRIPT = '/usr/local/bin/ocp_router_check';
const LOAD = {
  [RULES]: `pfctl -a ocpgw -f ${RULES}`,
  [PASSES]: `pfctl -a ocpgw-last -f ${PASSES}`,
  [NAMES]: 'rcctl reload unbound',
  '/etc/pf.conf': 'pfctl -f /etc/pf.conf',
};

let lab;

/** What failed, as `clause@place: causes`. */
async function failures(...flags) {
  const { exit, checks } = await report(lab, 'verify', ...flags);
  const failed = checks.filter(({ result }) => result === 'fail');
  expect(exit).toBe(failed.length > 0 ? 2 : 0);
  for (const { problems } of failed) for (const problem of problems) expect(problem.fix).toBeTruthy();
  const causes = ({ problems }) => problems.map(({ cause, detail = '' }) => `${cause} ${detail}`).join('\n');
  return Object.fromEntries(failed.map((check) => [`${check.clause}@${check.from}`, causes(check)]));
}

/** These fail, for these causes, and nothing else does. */
async function expectFailures(expected) {
  const causes = Object.entries(expected).map(([key, cause]) => [key, expect.stringContaining(cause)]);
  expect(await failures()).toEqual(Object.fromEntries(causes));
}

async function damage(path, from, to) {
  const original = await lab.read('gw1', path);
  const put = async (text) => {
    await lab.write('gw1', path, text);
    await lab.sh('gw1', LOAD[path] ?? ':');
  };
  expect(original.replace(from, to)).not.toBe(original);
  onTestFinished(() => put(original));
  await put(original.replace(from, to));
}

const everywhere = (clause, cause) => ({ [`${clause}@gw1`]: cause, [`${clause}@here`]: cause });

const serving = () => until(async () => (await members(lab, 'ocp-https')).length > 0, 20);

beforeAll(async () => {
  lab = await startLab();
  await quickChecks(lab, 3);
  await succeed(lab, 'apply');
});
afterAll(() => lab?.stop());

test('every clause passes, from the gateway and from here, and the resolver is named', async () => {
  const { exit, checks } = await report(lab, 'verify');
  expect([exit, ...checks.filter(({ result }) => result !== 'pass')]).toEqual([0]);
  expect(checks.filter(({ clause }) => clause === 'api').map(({ from }) => from)).toEqual(['gw1', 'here']);
  expect(checks).toContainEqual(
    expect.objectContaining({ clause: 'dns-apps', from: 'here', resolver: '192.0.2.1' }),
  );
});

test.each([
  [
    'a TCP probe of the API',
    POOLS,
    /https "\/readyz" digest "\w+"/,
    'tcp',
    { 'api-probe@gw1': 'checked by tcp on 6443' },
  ],
  [
    'a HEAD probe of the API',
    POOLS,
    /digest "\w+"/,
    'code 200',
    { 'api-probe@gw1': 'HEAD, which the API refuses' },
  ],
  [
    'another machine config probe',
    POOLS,
    'https "/healthz"',
    'https "/"',
    { 'machine-config-probe@gw1': 'https / on 22623' },
  ],
  [
    'a TCP probe of the routers',
    POOLS,
    /script "\S+"/,
    'tcp',
    { 'ingress-probe@gw1': 'checked by tcp on 80' },
  ],
  [
    'a script that asks the wrong path',
    SCRIPT,
    '/healthz/ready',
    '/healthz',
    { 'ingress-probe@gw1': 'does not ask for /healthz/ready' },
  ],
  ["the hand play's timing", POOLS, 'interval 3', 'interval 15', { 'timing@gw1': 'for 30.9 s' }],
  ['a short idle timeout', PASSES, /86400/g, '600', { 'idle-timeout@gw1': 'after 600 s' }],
  [
    'a short idle timeout for a "pass quick"',
    '/etc/pf.conf',
    '# END ocpgw\n',
    '$&set timeout tcp.established 900\npass in quick on igc1\n',
    { 'idle-timeout@gw1': 'after 900 s' },
  ],
  [
    "a block of the owner's that holds",
    '/etc/pf.conf',
    /$/,
    'block return in proto tcp to port 6443\n',
    { 'api@here': 'refused block return in proto tcp from any to any port = 6443' },
  ],
  [
    'a relay for the API',
    POOLS,
    'redirect "ocp-api"',
    'relay "ocp-api"',
    { 'layer-4@gw1': 'ocp-api is a relay' },
  ],
  [
    'round robin for ingress',
    POOLS,
    /mode source-hash \w+/,
    '',
    { 'ingress-affinity@gw1': 'ocp-http spreads' },
  ],
  [
    'no source NAT',
    RULES,
    /^.* (nat-to 192.0.2.75|received-on .*)$/gm,
    '',
    { 'hairpin@gw1': `neighbours to ${INGRESS}`, 'ingress@here': 'times out' },
  ],
  [
    'Ignition for everyone',
    RULES,
    /^block return .* to 192.0.2.70 port .*22623.*$/m,
    '',
    {
      'ignition-private@gw1': `no pf rule keeps others from ${API}:22623`,
      'ignition-private@here': '192.0.2.10 is no node',
    },
  ],
  [
    'a rule that forwards 1936',
    RULES,
    'anchor "drill"',
    `pass in quick proto tcp to ${INGRESS} port 1936 tag "ocpgw_${INGRESS}" rdr-to 192.0.2.71`,
    { 'stats-private@gw1': 'rdr-to 192.0.2.71', 'stats-private@here': `${INGRESS}:1936 answers` },
  ],
  [
    'a quick rule above the anchor',
    '/etc/pf.conf',
    '# BEGIN ocpgw',
    `pass in quick to ${API}\n$&`,
    {
      'forwarding@gw1': `past its blocks and redirects pass in quick inet from any to ${API}`,
      'api@here': `refused pass in quick inet from any to ${API}`,
    },
  ],
  [
    'a resolver that refuses clients',
    RULES,
    'anchor "drill"',
    'block return in quick proto udp from 192.0.2.10 to port 53',
    { 'dns-reachable@here': '192.0.2.1 does not answer a question from 192.0.2.10' },
  ],
  [
    'a wrong api',
    NAMES,
    /("api\.ocp.*A )192.0.2.70/,
    '$1192.0.2.99',
    { 'dns-api@gw1': `is 192.0.2.99; it should be ${API}`, 'dns-api@here': 'is 192.0.2.99' },
  ],
  [
    'no api-int',
    NAMES,
    /local-data: "api-int.*/,
    '',
    { 'dns-api-int@gw1': 'api-int.ocp.example.com has no A record' },
  ],
  [
    'no wildcard',
    NAMES,
    '." redirect',
    '." static',
    { 'dns-apps@gw1': '*.apps.ocp.example.com has no A', 'dns-apps@here': '*.apps' },
  ],
  [
    'a node without a name',
    NAMES,
    /local-data: "ocp2.*/,
    '',
    { 'dns-hosts@gw1': 'ocp2.ocp.example.com has no A record' },
  ],
  [
    'no PTR for the API',
    NAMES,
    /local-data-ptr: "192.0.2.70 .*/g,
    '',
    { 'dns-api-ptr@gw1': `${API} has no PTR record` },
  ],
  [
    'a second PTR for a node',
    NAMES,
    /$/,
    'local-data-ptr: "192.0.2.73 old.example.com."\n',
    { 'dns-host-ptr@gw1': 'old.example.com' },
  ],
  [
    'a wildcard over the cluster',
    NAMES,
    'local-zone: "ocp.example.com." transparent',
    `local-zone: "example.com." redirect\nlocal-data: "example.com. A ${INGRESS}"\n` +
      ['api', 'api-int', 'ocp1', 'ocp2', 'ocp3']
        .map((name) => `local-zone: "${name}.ocp.example.com." static\n`)
        .join(''),
    { 'dns-no-wildcard@gw1': `*.ocp.example.com is ${INGRESS}`, 'dns-no-wildcard@here': INGRESS },
  ],
])('%s', async (_, path, from, to, expected) => {
  await damage(path, from, to);
  await expectFailures(expected);
});

test.each([
  [
    'a VIP that is gone',
    `ifconfig igc1 inet ${API} -alias`,
    `ifconfig igc1 inet alias ${API} netmask 255.255.255.255`,
    'vips@gw1',
    `no interface has ${API}`,
  ],
  [
    'no forwarding',
    'sysctl net.inet.ip.forwarding=0',
    'sysctl net.inet.ip.forwarding=1',
    'forwarding@gw1',
    'net.inet.ip.forwarding is off',
  ],
  ['a flushed anchor', 'pfctl -a ocpgw -F rules', LOAD[RULES], 'forwarding@gw1', 'anchor "ocpgw" is empty'],
  [
    'a flushed last anchor',
    'pfctl -a ocpgw-last -F rules',
    LOAD[PASSES],
    'forwarding@gw1',
    '"ocpgw-last" is empty',
  ],
  [
    'a script that relayd cannot run',
    `chgrp wheel ${SCRIPT}`,
    `chgrp _relayd ${SCRIPT}`,
    'ingress-probe@gw1',
    '_relayd cannot run it',
  ],
  [
    'a stopped unbound',
    'rcctl stop unbound',
    'rcctl start unbound',
    'dns-reachable@gw1',
    'unbound does not answer on 192.0.2.1',
  ],
  [
    'a stopped relayd',
    'rcctl stop relayd',
    'rcctl start relayd',
    'machine-config@gw1',
    `no frontend on ${API}:22623: relayd is not running`,
  ],
])('%s', async (_, harm, mend, clause, cause) => {
  onTestFinished(() => lab.sh('gw1', mend));
  await lab.sh('gw1', harm);
  expect((await failures('--gateway-only'))[clause]).toContain(cause);
});

test('a running relayd with a sticky API, a stranger in a pool and a flushed redirect', async () => {
  const original = await lab.read('gw1', POOLS);
  await lab.write(
    'gw1',
    POOLS,
    original.replace('\tmatch pftag', 'sticky-address\n\t$&').replace('192.0.2.73', '192.0.2.79'),
  );
  await lab.sh('gw1', 'rcctl restart relayd');
  await serving();
  await lab.write('gw1', POOLS, original);
  await lab.sh('gw1', 'pfctl -a relayd/ocp-http -F rules');
  await expectFailures({
    'api-stateless@gw1': 'ocp-api has sticky-address',
    'members@gw1': 'ocp-api lacks ocp3 \nocp-api should not have 192.0.2.79',
    'ingress@gw1': `no frontend on ${INGRESS}:80: pf has no rule`,
    'ingress@here': 'refused',
  });
  await succeed(lab, 'apply');
  await expectFailures({});
});

test('a resolver that does not know the cluster is named, with the way to tell it', async () => {
  const { status, stdout } = await lab.run('verify', '--resolver', '203.0.113.1');
  expect(stdout).toMatch(
    /resolver 203.0.113.1: api.ocp.example.com has no A record[^]*forward the cluster's domain to 192.0.2.1/,
  );
  expect(status).toBe(2);
});

test.each([
  [
    'a service and a record that were never applied',
    (inventory) => {
      inventory.services = [{ name: 'web', vip: INGRESS, port: 8080, cluster: 'ocp', targetPort: 30080 }];
      inventory.dns = { records: [{ name: 'nas.example.com', address: '192.0.2.20' }] };
    },
    {
      'services@gw1': 'relayd does not serve web-tcp',
      'services@here': 'refused',
      'dns-extra@gw1': 'nas.example.com',
    },
  ],
  [
    "the site's own load balancer and name server, each with a fault",
    ({ clusters: [cluster] }) =>
      Object.assign(cluster, { loadBalancer: false, apiVip: '192.0.2.50', dns: false }),
    {
      'api@here': 'no frontend on 192.0.2.50:6443: the connection is refused, although ocp1 answers',
      ...everywhere('dns-api', 'it should be 192.0.2.50'),
      ...everywhere('dns-api-int', 'it should be 192.0.2.50'),
      ...everywhere('dns-api-ptr', '192.0.2.50 has no PTR record'),
    },
  ],
])('%s', async (_, change, expected) => {
  const original = await lab.readInventory();
  onTestFinished(() => lab.writeInventory(original));
  await lab.changeInventory(change);
  await expectFailures(expected);
});

test('backends that were there and are gone are a failure, with the frontend in place', async () => {
  await lab.backend('all', 'api', 'unhealthy');
  await statusWhere(lab, (status) =>
    expect(status).toMatchObject({ exit: 2, clusters: [{ phase: 'api-down' }] }),
  );
  await expectFailures({ 'api@gw1': 'has lost every backend ocp1: /readyz says not ready', 'api@here': API });
});
