// A drain restarts nothing, and no restart or reboot puts the node back.
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { quickChecks, report, states } from '../e2e/operating.js';
import { answering, API, INGRESS, members, succeed } from '../e2e/serving.js';
import { startLab, until } from '../lab/harness.js';

const SHOP = '192.0.2.78';
/** The owner's own redirect has a node that we drain. */
const OWNERS = `interval 1
table <mine> { 192.0.2.72 }
redirect "mine" {
	listen on 192.0.2.1 port 8080
	forward to <mine> port 30080 check tcp timeout 900
}
`;

let lab;
const pid = () => lab.sh('gw1', 'pgrep -xf /usr/sbin/relayd');
const pool = (name, ...ends) =>
  until(async () => expect(await members(lab, name)).toEqual(ends.map((end) => `192.0.2.${end}`)), 30);

async function inPlace(...args) {
  const before = await pid();
  const printed = await succeed(lab, ...args);
  expect(printed).not.toContain('restart relayd');
  expect(await pid()).toBe(before);
  return printed;
}

beforeAll(async () => {
  lab = await startLab();
  await quickChecks(lab);
  await lab.write('gw1', '/etc/relayd.conf', OWNERS, 0o600);
  await lab.sh('gw1', 'rcctl enable relayd; rcctl start relayd');
  await lab.sh(
    'operator',
    'openssl req -x509 -newkey rsa:2048 -nodes -days 90 -subj /CN=s -keyout key -out crt',
  );
  await lab.changeInventory((inventory) => {
    const tls = { certificate: 'crt', key: 'key' };
    inventory.services = [{ name: 'shop', vip: SHOP, port: 443, targetPort: 30080, cluster: 'ocp', tls }];
  });
  await succeed(lab, 'apply');
});
afterAll(() => lab?.stop());

test("a drain keeps a TLS service's sessions, and leaves the owner's table alone", async () => {
  const sessions = await lab.load('routed-client', [`${SHOP}:443`], { rate: 0 });
  expect(await inPlace('drain', 'ocp2')).toContain('disable 192.0.2.72 in the running relayd');
  expect(await sessions.stop()).toMatchObject({
    cut: 0,
    long: expect.arrayContaining([expect.objectContaining({ node: 'ocp2' })]),
  });
  expect(await answering(lab, 'routed-client', SHOP, 443)).toEqual(['ocp1', 'ocp3']);
  expect(await members(lab, 'ocp-https')).toEqual(['192.0.2.71', '192.0.2.73']);
  await pool('mine', 72);
});

test('an undrained node whose router has moved away gets no connection', async () => {
  await lab.backend('ocp2', 'router', 'stopped');
  const clients = ['routed-client', 'lan-client', 'ocp1', 'ocp3', 'worker1', 'worker2'];
  const loads = await Promise.all(
    clients.map((client) => lab.load(client, [`${INGRESS}:443`], { long: 0, rate: 5, stallMs: 10_000 })),
  );
  await inPlace('undrain', 'ocp2');
  expect(await members(lab, 'ocp-api')).toContain('192.0.2.72');
  expect((await Promise.all(loads.map((load) => load.stop()))).flatMap(({ failures }) => failures)).toEqual(
    [],
  );
  await lab.backend('ocp2', 'router', 'up');
});

test("after the owner's restart no drained node is ever up, and one returns without a restart", async () => {
  await lab.changeInventory(({ clusters: [{ nodes }] }) => (nodes[1].drained = nodes[2].drained = true));
  await inPlace('apply');
  const watching = await lab.load('routed-client', [`${API}:6443`], { long: 0, rate: 20 });
  await lab.sh('gw1', 'rcctl restart relayd');
  await pool('ocp-https', 71);
  await until(async () => expect(await answering(lab, 'routed-client', API, 6443)).toEqual(['ocp1']));
  expect(Object.keys((await watching.stop()).nodes)).toEqual(['ocp1']);
  const status = await report(lab, 'status');
  expect(status).toMatchObject({ exit: 0, warnings: [], gateways: [{ drift: [] }] });
  expect(states(status, 'ocp-https')).toEqual({ ocp1: 'up', ocp2: 'drained', ocp3: 'drained' });
  await succeed(lab, 'verify', '--gateway-only');

  await inPlace('undrain', 'ocp3');
  await pool('ocp-https', 71, 73);
  expect(await answering(lab, 'routed-client', SHOP, 443)).toEqual(['ocp1', 'ocp3']);
  await inPlace('rollback');
  expect(await members(lab, 'ocp-api')).toEqual(['192.0.2.71']);
  await lab.changeInventory(({ clusters: [{ nodes }] }) => (nodes[2].drained = true));
});

test('a drained node that is enabled by hand is drift, which apply mends in place', async () => {
  await lab.sh(
    'gw1',
    `relayctl host enable $(relayctl show hosts | awk '/\\.72 parent/ { print $5; exit }')`,
  );
  await pool('ocp-api', 71, 72);
  expect((await report(lab, 'status')).exit).toBe(2);
  await inPlace('apply');
  expect(await members(lab, 'ocp-api')).toEqual(['192.0.2.71']);
});

test('an undrain that fails is taken back in the running relayd too', async () => {
  const failing = '[ "$1 $2" = "host enable" ] && { "$REAL" "$@"; exit 1; }';
  onTestFinished(await lab.intercept('gw1', 'relayctl', failing));
  expect((await lab.run('undrain', 'ocp2')).status).toBe(3);
  expect(await report(lab, 'status')).toMatchObject({ exit: 0, gateways: [{ drift: [], hold: false }] });
});
