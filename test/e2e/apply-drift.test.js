import { afterAll, beforeAll, expect, test } from 'vitest';
import { startLab } from '../lab/harness.js';
import { addresses, API, INGRESS, succeed, WORKER1 } from './serving.js';

let lab;
let applied;
const pids = (daemon) => lab.sh('gw1', `pgrep ${daemon}`);

beforeAll(async () => {
  lab = await startLab();
  await succeed(lab, 'apply');
  applied = await lab.state('gw1');
});
afterAll(() => lab?.stop());

test('a second apply changes no byte and no mtime, and restarts nothing', async () => {
  const look = async () => [
    await lab.state('gw1', { mtimes: true }),
    await pids('relayd'),
    await pids('unbound'),
    await lab.sh('gw1', 'ls -lR /var/db/ocpgw'),
  ];
  const before = await look();
  await succeed(lab, 'apply');
  await succeed(lab, 'plan', '--check');
  expect(await look()).toEqual(before);
});

// Each command does some damage, and the plan must say this about it.
test.each([
  [
    'files, addresses and rules',
    {
      'echo "# mine" >>/var/unbound/etc/ocpgw.conf': '# mine',
      'chmod 600 /usr/local/bin/ocp_router_check': 'ocp_router_check',
      [`ifconfig igc1 inet ${API} -alias`]: API,
      'sysctl net.inet.ip.forwarding=0': 'net.inet.ip.forwarding',
      'pfctl -a ocpgw -F rules': 'load the pf anchor',
      'pfctl -a ocpgw-last -F rules': 'load the pf anchor ocpgw-last',
      [`echo 'block in quick to ${INGRESS}' | pfctl -a ocpgw/hold -f -`]: 'ocpgw/hold',
    },
  ],
  ['daemons', { 'rcctl stop relayd': 'start relayd', 'rcctl stop unbound': 'start unbound' }],
  ["relayd's redirects", { 'pfctl -a relayd/ocp-api -F rules': 'restart relayd' }],
])('drift of %s shows in the plan, and is mended', async (_, damage) => {
  await lab.sh('gw1', Object.keys(damage).join('; '));
  const { status, stdout } = await lab.run('plan', '--check');
  expect(status).toBe(2);
  for (const shown of Object.values(damage)) expect(stdout).toContain(shown);

  await succeed(lab, 'apply');
  expect(await lab.state('gw1')).toEqual(applied);
  expect(await lab.get('lan-client', API, 6443)).toHaveProperty('node');
});

test('a new node reloads unbound, and does not restart it', async () => {
  const before = await pids('unbound');
  await lab.changeInventory(({ clusters }) => clusters[0].nodes.push(WORKER1));
  await succeed(lab, 'apply');
  expect(await addresses(lab, 'worker1.ocp.example.com')).toEqual([WORKER1.address]);
  expect(await pids('unbound')).toBe(before);
});

test('changing a VIP removes the old one', async () => {
  await lab.changeInventory(({ clusters }) => (clusters[0].ingressVip = '192.0.2.76'));
  await succeed(lab, 'apply', '--force');
  expect(await lab.get('lan-client', '192.0.2.76', 443)).toMatchObject({ client: '192.0.2.76' });
  expect(await addresses(lab, 'x.apps.ocp.example.com')).toEqual(['192.0.2.76']);
  expect(JSON.stringify(await lab.state('gw1'))).not.toContain(INGRESS);
  expect(await lab.read('gw1', '/etc/hostname.igc1')).not.toContain(INGRESS);
});
