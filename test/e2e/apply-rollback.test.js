import { afterEach, beforeEach, expect, test } from 'vitest';
import { startLab, until } from '../lab/harness.js';
import { addresses, API, INGRESS, succeed } from './serving.js';

const OWNERS_RELAYD = `interval 2
timeout 500
table <web> { 192.0.2.81 }
redirect "web" {
	listen on 198.51.100.1 port 8080
	forward to <web> port 30080 check tcp
}
`;

let lab;
beforeEach(async () => {
  lab = await startLab();
});
afterEach(() => lab?.stop());

test('rolling back the first apply leaves the gateway as it was', async () => {
  const before = await lab.state('gw1');
  await succeed(lab, 'apply');
  expect(await lab.state('gw1')).not.toEqual(before);
  await succeed(lab, 'rollback');
  expect(await lab.state('gw1')).toEqual(before);
});

test('what was applied comes back after a reboot', async () => {
  await succeed(lab, 'apply');
  const applied = await lab.state('gw1');
  await lab.reboot('gw1');
  await until(async () => expect(await lab.state('gw1')).toEqual(applied), 20);
  expect(await lab.get('lan-client', INGRESS, 443)).toHaveProperty('node');
  expect(await addresses(lab, 'api.ocp.example.com')).toEqual([API]);
});

test("the owner's redirect and resolver work beside ours, and after them", async () => {
  await lab.write('gw1', '/etc/relayd.conf', OWNERS_RELAYD);
  await lab.edit('gw1', '/etc/pf.conf', (text) => `${text}anchor "relayd/*"\n`);
  await lab.edit('gw1', '/var/unbound/etc/unbound.conf', (text) =>
    text.replace('interface: 127.0.0.1', 'interface: 0.0.0.0\n\taccess-control: 192.0.2.0/24 allow'),
  );
  await lab.sh('gw1', 'sysctl net.inet.ip.forwarding=1; pfctl -f /etc/pf.conf');
  await lab.sh('gw1', 'rcctl enable relayd unbound; rcctl start relayd unbound');
  const ownersWorks = () =>
    until(async () => expect(await lab.get('routed-client', '198.51.100.1', 8080)).toHaveProperty('node'));
  await ownersWorks();
  const before = await lab.state('gw1');

  expect(await succeed(lab, 'plan')).toContain('restarting relayd interrupts web');
  await succeed(lab, 'apply');
  expect(await lab.get('lan-client', INGRESS, 443)).toHaveProperty('node');
  expect((await lab.dig('lan-client', 'api.ocp.example.com')).answers).toEqual([API]);
  expect((await lab.dig('routed-client', 'api.ocp.example.com')).answers).toEqual([]);
  await ownersWorks();
  await succeed(lab, 'plan', '--check');

  await succeed(lab, 'rollback');
  await ownersWorks();
  expect(await lab.state('gw1')).toEqual(before);
});
