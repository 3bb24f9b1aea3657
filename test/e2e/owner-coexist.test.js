// On a router that is in use, the cluster is served, the owner's services go on, and removal gives every byte back.
import { expect, test } from 'vitest';
import { until } from '../lab/harness.js';
import {
  answers,
  API,
  expectCluster,
  freshLab,
  includeOwnDns,
  OWN_DNS,
  OWN_REDIRECT,
  resolves,
  succeed,
  UNBOUND,
} from './owner.js';

const BUSY = {
  '/etc/pf.rules': `# caf\xe9 \xff
lan = "igc1"
set skip on lo
block all
pass in proto tcp \\
	to port { ssh 8081 }
include "/etc/pf.more"
anchor "relayd/*"
pass proto { tcp udp } to port domain
pass in on igc3 to $lan:network
pass out on $lan
# no newline`,
  '/etc/pf.more': 'block in \\\n\tquick from 203.0.113.9\n',
  '/etc/relayd.conf': `interval 2\ninclude "/etc/shop.conf"
relay "intranet" {
	listen on 192.0.2.1 port 8081
	forward to 192.0.2.82 port 30080
}
`,
  '/etc/shop.conf': OWN_REDIRECT,
  [OWN_DNS]: `server:
	interface: 192.0.2.1
	access-control: 192.0.2.0/24 allow
	local-data: "nas.example.com. A 192.0.2.9"
	local-data-ptr: "192.0.2.71 rack1.example.com."
# \xe9`,
  '/etc/hostname.00:00:5e:00:53:a1': 'inet 192.0.2.1 255.255.255.0\ninet6 2001:db8::1 64\ndescription lan',
  '/etc/sysctl.conf': 'net.inet.ip.forwarding=1\n',
  '/etc/rc.conf.local': `relayd_flags=-v\nunbound_flags=-v -c ${UNBOUND}\n`,
};

test('a busy router keeps its services and its bytes', async () => {
  const lab = await freshLab();
  for (const [path, text] of Object.entries(BUSY)) await lab.write('gw1', path, Buffer.from(text, 'latin1'));
  await includeOwnDns(lab);
  await lab.sh(
    'gw1',
    `rm /etc/hostname.igc1; chmod 640 /etc/hostname.*; ln -sf pf.rules /etc/pf.conf
    pfctl -f /etc/pf.conf; sysctl net.inet.ip.forwarding=1; rcctl start relayd unbound`,
  );
  const contents = () =>
    Promise.all([...Object.keys(BUSY), UNBOUND].map((path) => lab.read('gw1', path, 'latin1')));
  async function expectOwnServices() {
    await answers(lab, 'routed-client', '198.51.100.1', 8080, 'worker1');
    await answers(lab, 'lan-client', '192.0.2.1', 8081, 'worker2');
    await resolves(lab, 'nas.example.com', '192.0.2.9');
    expect((await lab.dig('lan-client', '192.0.2.71', { type: 'PTR' })).answers).toEqual([
      'rack1.example.com.',
    ]);
  }
  await expectOwnServices();
  const [before, texts] = [await lab.state('gw1'), await contents()];

  const output = await succeed(lab, 'apply');
  expect(output).not.toMatch(/gw1:\/etc\/pf\.\w+:\d/);
  expect(output).toContain('netstart ignores this line at boot');
  expect(output).toContain('interrupts shop, intranet');
  await expectCluster(lab);
  await expectOwnServices();
  const ours = /(\n(?=# BEGIN ocpgw[^\n]*\n# \(the line above))?# BEGIN ocpgw\b.*?# END ocpgw[^\n]*\n/gs;
  expect((await contents()).map((text) => text.replace(ours, ''))).toEqual(texts);
  expect(await lab.read('gw1', '/etc/pf.rules')).toContain('# END ocpgw\nblock all');
  expect(await lab.read('gw1', '/etc/hostname.00:00:5e:00:53:a1')).toContain(API);
  await succeed(lab, 'plan', '--check');

  await succeed(lab, 'rollback');
  await expectOwnServices();
  expect(await lab.state('gw1')).toEqual(before);
});

test('a cluster on a VLAN, with unbound on 0.0.0.0', async () => {
  const lab = await freshLab();
  await lab.write(
    'gw1',
    '/etc/hostname.vlan10',
    'vnetid 10 parent igc2\ninet 203.0.113.129 255.255.255.192\nup\n',
    0o640,
  );
  await lab.edit('gw1', UNBOUND, (text) =>
    text.replace('interface: 127.0.0.1', 'interface: 0.0.0.0\n\taccess-control: 192.0.2.0/24 allow'),
  );
  await lab.sh('gw1', 'ifconfig igc2 up; sh /etc/netstart vlan10; rcctl enable unbound; rcctl start unbound');
  await lab.changeInventory(({ gateways: [gateway], clusters: [cluster] }) => {
    Object.assign(gateway, { interface: 'vlan10', address: '203.0.113.129' });
    Object.assign(cluster, {
      network: '203.0.113.128/26',
      apiVip: '203.0.113.130',
      ingressVip: '203.0.113.135',
    });
    cluster.nodes.forEach((node, index) => (node.address = `203.0.113.${131 + index}`));
  });
  const before = await lab.state('gw1');

  await succeed(lab, 'apply');
  expect(await lab.sh('gw1', 'ifconfig vlan10')).toContain('inet 203.0.113.130 ');
  expect(await lab.read('gw1', '/etc/hostname.vlan10')).toContain('inet alias 203.0.113.135 ');
  for (const server of ['192.0.2.1', '203.0.113.129']) {
    expect((await lab.dig('lan-client', 'api.ocp.example.com', { server })).answers).toEqual([
      '203.0.113.130',
    ]);
  }

  await succeed(lab, 'destroy', '--yes');
  expect(await lab.state('gw1')).toEqual(before);
});

test('destroy leaves running the bgpd that has gained a neighbour of the owner', async () => {
  const lab = await freshLab();
  const bgp = { localAs: 64512, remoteAs: 64513, prefixes: ['198.51.100.128/25'] };
  await lab.changeInventory(({ clusters: [cluster] }) => (cluster.sync = { bgp }));
  await succeed(lab, 'apply');
  const upstream = 'neighbor 203.0.113.1 {\n\tremote-as 64500\n\tpassive\n}\n';
  await lab.edit('gw1', '/etc/bgpd.conf', (text) => text + upstream);

  expect(await succeed(lab, 'destroy', '--yes')).toContain('keeping what "Run bgpd" set up');
  expect(await lab.read('gw1', '/etc/bgpd.conf')).toBe(`AS 64512\n${upstream}`);
  expect((await lab.state('gw1')).services.bgpd).toMatchObject({ enabled: true, running: true });
  await until(async () =>
    expect(await lab.sh('gw1', 'bgpctl show summary')).toMatch(/^.*\n203\.0\.113\.1 .*\n$/),
  );
});
