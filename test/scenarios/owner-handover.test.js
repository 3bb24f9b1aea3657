// What passes from the owner to the tool with --adopt, and from the tool to the owner on destroy.
import { expect, test } from 'vitest';
import {
  answers,
  API,
  APPS,
  expectCluster,
  freshLab,
  includeOwnDns,
  OWN_DNS,
  OWN_REDIRECT,
  succeed,
  UNBOUND,
} from '../e2e/owner.js';

// The lines that clash start with a minus.
const BY_HAND = {
  '/etc/hostname.igc1': `inet 192.0.2.1 255.255.255.0
-inet alias ${API} 255.255.255.255
-inet ${APPS} alias
`,
  '/etc/pf.conf': `set skip on lo
pass
anchor "relayd/*"
-pass in quick proto tcp to ${API} \\
-	port { 6443 22623 }
`,
  '/etc/relayd.conf': 'interval 2\ninclude "/etc/lb.conf"\n',
  '/etc/lb.conf': `-table <masters> { 192.0.2.71 192.0.2.72 192.0.2.73 }
-redirect "api" {
-	listen on ${API} port 6443
-	forward to <masters> check tcp
-}
${OWN_REDIRECT}`,
  [OWN_DNS]: `server:
	interface: 192.0.2.1
	access-control: 192.0.2.0/24 allow
-	local-zone: "ocp.example.com." transparent
-	local-data: "api.ocp.example.com. IN A ${API}"
-	local-data: "*.apps.ocp.example.com. IN A ${APPS}"
`,
};

test('a setup made by hand is refused, then adopted, then given back', async () => {
  const lab = await freshLab();
  const files = Object.entries(BY_HAND);
  for (const [path, text] of files) await lab.write('gw1', path, text.replace(/^-/gm, ''));
  await includeOwnDns(lab);
  await lab.sh(
    'gw1',
    `ifconfig igc1 inet alias ${API}/32; sysctl net.inet.ip.forwarding=1; pfctl -f /etc/pf.conf
    rcctl enable relayd unbound; rcctl start relayd unbound`,
  );
  const handMadeServes = async () => {
    await answers(lab, 'routed-client', API, 6443, /^ocp/);
    await answers(lab, 'routed-client', '198.51.100.1', 8080, 'worker1');
  };
  await handMadeServes();
  const before = await lab.state('gw1');
  const due = files.flatMap(([path, text]) =>
    text
      .split('\n')
      .flatMap((line, index) => (line[0] === '-' ? `gw1:${path}:${index + 1}: ${line.slice(1)}` : [])),
  );

  const { status, stderr } = await lab.run('apply');
  expect(stderr.match(/gw1:\/.*/g)).toEqual(due);
  expect(stderr).toContain('--adopt');
  expect(status).toBe(1);
  expect(await lab.state('gw1')).toEqual(before);

  await succeed(lab, 'apply', '--adopt');
  await expectCluster(lab);
  await handMadeServes();
  for (const [path, text] of files) {
    const owners = (await lab.read('gw1', path)).replace(/# BEGIN ocpgw\b.*?# END ocpgw[^\n]*\n/gs, '');
    expect(owners).toBe(text.replace(/^-/gm, '#ocpgw-adopted# '));
  }
  await succeed(lab, 'plan', '--check');

  await succeed(lab, 'destroy', '--yes');
  await handMadeServes();
  expect(await lab.state('gw1')).toEqual(before);
});

test('destroy keeps what the owner has come to use', async () => {
  const lab = await freshLab();
  await lab.write('gw1', '/etc/resolv.conf', '');
  // The VIPs will lengthen these lists, which must not pass for an edit that was never loaded.
  await lab.edit(
    'gw1',
    '/etc/pf.conf',
    (text) => `${text}pass from igc1:network to self\nantispoof for igc1\n`,
  );
  await lab.sh('gw1', 'pfctl -f /etc/pf.conf');
  await lab.changeInventory((inventory) => (inventory.healthChecks = { interval: 1, timeout: 900 }));
  await succeed(lab, 'apply');
  await lab.edit('gw1', '/etc/relayd.conf', (text) => `${text}interval 1\n${OWN_REDIRECT}`);
  await lab.edit('gw1', UNBOUND, (text) => `${text}server:\n\tlocal-data: "nas.example.com. A 192.0.2.9"\n`);

  await succeed(lab, 'destroy', '--yes');
  await succeed(lab, 'plan');
  await lab.reboot('gw1');
  await answers(lab, 'routed-client', '198.51.100.1', 8080, 'worker1');
  expect(await lab.sh('gw1', 'dig +short @127.0.0.1 nas.example.com')).toBe('192.0.2.9\n');
  expect((await lab.get('routed-client', API, 6443, { seconds: 0.5 })).node).toBeUndefined();
  expect((await lab.on('gw1', 'grep -Rl ocpgw /etc /var/unbound/etc')).stdout).toBe('');
});
