// A whole life on each router in use: wizard, apply, verify, rollback and destroy.
// What stays closed on each is tested in firewall, owner-pf, dns and stock under test/e2e/.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { expectCluster, freshLab, succeed, UNBOUND } from '../e2e/owner.js';
import { openTerminal } from '../e2e/wizard-terminal.js';
import { until } from '../lab/harness.js';

const fixture = (name) => readFileSync(new URL(`../fixtures/routers/${name}`, import.meta.url), 'utf8');

/** With the corrections that the refusals offer. */
const pf = (name) =>
  fixture(`${name}.pf.conf`)
    .replace('set skip on $trusted', 'set skip on lo\npass quick on igc1')
    .replace(/(to ! |rdr-to )igc1/g, '$&:0');

// Each row pairs a firewall with a resolver, as the two do not meet.
const ROUTERS = [
  ['guest-block', 'lan-only'],
  ['antispoof', 'own-records'],
  ['macro-modifier', 'dormant'],
  ['name-as-address', 'public-names'],
  ['no-plain-dns', 'lan-only'],
  ['skip-lan', 'own-records'],
];

async function runWizard(lab) {
  await lab.sh('operator', 'rm inventory.yaml');
  const terminal = await openTerminal(lab, ['wizard']);
  await terminal.answer('Gateway', 'admin@192.0.2.1');
  await terminal.answer('Interface');
  await terminal.choose('Number of gateways', 'One');
  await terminal.answer('Cluster name');
  await terminal.answer('Base domain', 'example.com');
  await terminal.answer('Network');
  await terminal.choose('Kind of cluster', 'Compact');
  await terminal.answer('Control plane', '192.0.2.71-73');
  await terminal.answer('Node names');
  await terminal.answer('Bootstrap host');
  await terminal.answer('API VIP', '192.0.2.70');
  await terminal.answer('Ingress VIP', '192.0.2.75');
  await terminal.choose('What next', 'Save, plan and apply');
  await terminal.asked('Make these changes');
  await terminal.type('y');
  expect(await terminal.status(), await terminal.screen()).toBe(0);
}

test.each(ROUTERS)('pf.conf %s, unbound.conf %s', async (firewall, resolver) => {
  const lab = await freshLab();
  await lab.write('gw1', '/etc/pf.conf', pf(firewall));
  await lab.write('gw1', UNBOUND, fixture(`${resolver}.unbound.conf`));
  await lab.sh('gw1', 'pfctl -f /etc/pf.conf; rcctl enable unbound; rcctl start unbound');
  if (resolver === 'public-names') {
    const conf = `${fixture('public-names.upstream.conf')}\tuse-syslog: no\n`;
    await lab.write('lan-client', '/tmp/upstream.conf', conf);
    await lab.spawnOn('lan-client', 'exec unbound -d -c /tmp/upstream.conf').waitFor('start of service', 30);
  }
  const before = await lab.state('gw1');

  await runWizard(lab);
  await expectCluster(lab, ['lan-client']);
  await until(() => succeed(lab, 'verify'), 60);

  const applied = await lab.state('gw1');
  await lab.changeInventory(
    (data) => void (data.dns = { records: [{ name: 'nas.example.com', address: '192.0.2.30' }] }),
  );
  await succeed(lab, 'apply');
  expect((await lab.dig('lan-client', 'nas.example.com')).answers).toEqual(['192.0.2.30']);
  await succeed(lab, 'rollback');
  expect((await lab.state('gw1')).files).toEqual(applied.files);

  await succeed(lab, 'destroy', '--yes');
  expect(await lab.state('gw1')).toEqual(before);
});
