// A pair with most of what an inventory can say, and an operator who no longer has the secrets.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startLab, until } from '../lab/harness.js';
import { metrics, report, states, statusWhere, told } from '../e2e/operating.js';
import { answering, API, succeed } from '../e2e/serving.js';

const NO_PASSWORD = { env: { OCPGW_CARP_PASSWORD: '' } };
const EXPIRING = expect.stringMatching(/^service wiki: its certificate expires in 9 days/);

let lab;
const roles = ({ gateways }) => gateways.map(({ vips }) => [...new Set(vips.map(({ role }) => role))].join());

function grow(inventory) {
  const [ocp] = inventory.clusters;
  delete ocp.bootstrap;
  Object.assign(ocp, { network6: '2001:db8::/64', apiVip6: '2001:db8::70', ingressVip6: '2001:db8::75' });
  ocp.nodes.pop();
  for (const node of ocp.nodes) node.address6 = `2001:db8::${node.address.split('.')[3]}`;
  ocp.ingress = { roles: ['control-plane'] };
  ocp.shards = [{ name: 'inner', vip: '192.0.2.76', domain: 'inner.example.com', roles: ['worker'] }];
  inventory.clusters.push({
    ...{ name: 'sno', baseDomain: 'example.com', network: '192.0.2.0/24', loadBalancer: false },
    nodes: [{ name: 'worker2', address: '192.0.2.82', role: 'control-plane' }],
  });
  inventory.services = [
    { name: 'echo', vip: '192.0.2.77', port: 7, protocol: 'udp', targetPort: 30007, cluster: 'ocp' },
    {
      ...{ name: 'wiki', vip: '192.0.2.78', port: 443, targetPort: 30080, hostname: 'wiki.example.com' },
      ...{ backends: ['192.0.2.71', '192.0.2.72'], tls: { certificate: 'tls/crt', key: 'tls/key' } },
    },
  ];
  inventory.healthChecks = { interval: 2, timeout: 1500, retry: 1 };
}

beforeAll(async () => {
  lab = await startLab({ pair: true });
  await lab.sh(
    'operator',
    'mkdir tls; openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=wiki -days 10 -keyout tls/key -out tls/crt',
  );
  await lab.changeInventory(grow);
  await succeed(lab, 'apply');
  await lab.sh('operator', 'rm -r tls');
});
afterAll(() => lab?.stop());

test('status shows every pool and role, and warns of a certificate', async () => {
  await statusWhere(lab, ({ faults, warnings }) =>
    expect([faults, told(warnings)]).toEqual([[], [EXPIRING]]),
  );
  const status = await report(lab, 'status', NO_PASSWORD);
  expect(status).toMatchObject({ exit: 0, clusters: [{ phase: 'serving' }, { phase: 'external' }] });
  expect(status.gateways).toMatchObject([{ drift: [] }, { drift: [] }]);
  expect(roles(status)).toEqual(['master', 'backup']);
  expect(states(status, 'ocp-api6')).toEqual({ ocp1: 'up', ocp2: 'up', ocp3: 'up' });
  expect(states(status, 'ocp.inner-https')).toEqual({ worker1: 'up' });
  expect(await succeed(lab, 'status')).toMatch(
    /IPv6[^]*2001:db8::71[^]*shard inner[^]*wiki-tcp +192.0.2.78:443[^]*ocp API +master on carp\d+ +backup on carp\d+/,
  );
  expect(await metrics(lab)).toEqual(
    expect.arrayContaining([
      'ocpgw_faults 0',
      'ocpgw_cluster_phase{cluster="ocp",phase="serving"} 1',
      `ocpgw_vip_held{gateway="gw2",address="${API}",purpose="ocp API"} 0`,
      `ocpgw_pool_healthy_members{gateway="gw1",cluster="ocp",pool="ocp-api",address="${API}",port="6443"} 3`,
    ]),
  );
});

test('verify covers both families, the shard, the services and the cluster without a load balancer', async () => {
  const { exit, checks } = await report(lab, 'verify', NO_PASSWORD);
  const unchecked = checks.filter(({ result }) => result !== 'pass');
  expect(unchecked.map(({ cluster = '-', clause, result }) => `${cluster} ${clause}: ${result}`)).toEqual([
    'sno vips: not checked',
    'sno api: not checked',
    '- services: not checked',
  ]);
  expect(checks).toContainEqual(
    expect.objectContaining({ cluster: 'sno', clause: 'ingress', result: 'pass' }),
  );
  expect(exit).toBe(0);
});

test('drill and drain work on both gateways', async () => {
  const { exit, pools } = await report(lab, 'drill', 'ocp2', '--yes', NO_PASSWORD);
  const drilled = pools.map(({ gateway, pool }) => `${gateway} ${pool}`);
  expect(drilled).toEqual(
    expect.arrayContaining(['gw1 ocp-api', 'gw2 ocp-api6', 'gw2 echo-udp', 'gw1 wiki-tcp']),
  );
  expect(exit).toBe(0);

  await succeed(lab, 'drain', 'ocp2', NO_PASSWORD);
  const { gateways } = await report(lab, 'status');
  expect(gateways.map((gateway) => states(gateway, 'ocp-api6').ocp2)).toEqual(['drained', 'drained']);
  expect(await answering(lab, 'lan-client', API, 6443)).toEqual(['ocp1', 'ocp3']);
});

test('drift, a stopped daemon, a leftover hold and a failover all show', async () => {
  await succeed(lab, 'failover', '--yes');
  await lab.sh('gw1', `rcctl stop unbound; echo 'block in quick to ${API} ' | pfctl -a ocpgw/hold -f -`);
  const status = await report(lab, 'status');
  expect(roles(status)).toEqual(['backup', 'master']);
  expect(told(status.faults)).toEqual([
    expect.stringContaining('gw1: the hold is still loaded'),
    'gw1: unbound is not running',
    expect.stringContaining('gw1: has drifted'),
  ]);
  expect(told(status.warnings)).toEqual(['gw1: stands aside after a failover', EXPIRING]);
  expect(status).toMatchObject({
    exit: 2,
    gateways: [{ drift: expect.arrayContaining(['start unbound']) }, { drift: [] }],
  });
});

test('a gateway that is lost is a fault to show, and a watch follows it away and back', async () => {
  const watch = lab.spawn('status', '--watch', '--json', '--interval', '1');
  const reachable = (wanted) =>
    until(() => {
      const { gateways } = JSON.parse(watch.stdout.trim().split('\n').at(-1));
      expect(gateways.map((gateway) => gateway.reachable)).toEqual(wanted);
    }, 30);
  await reachable([true, true]);
  await lab.link('gw1', 'reset');
  await reachable([false, true]);

  const status = await report(lab, 'status', NO_PASSWORD);
  expect(status).toMatchObject({
    exit: 2,
    clusters: [{ phase: 'serving' }, {}],
    gateways: [{}, { drift: [] }],
  });
  expect(status.faults).toHaveLength(1);
  expect(await metrics(lab)).toContain('ocpgw_gateway_up{gateway="gw1"} 0');
  expect(await lab.run('verify')).toMatchObject({
    status: 2,
    stdout: expect.stringMatching(/fail +The gateway can be examined +gw1/),
  });

  await lab.link('gw1', 'restore');
  await reachable([true, true]);
  await watch.kill('SIGINT');
  expect((await watch.done).status).toBe(130);
});
