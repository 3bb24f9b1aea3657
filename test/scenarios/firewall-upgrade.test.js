// Release 0.1.0 passed with quick rules from one hook. An apply moves such a gateway to two, and rollback moves it back.
import { expect, test } from 'vitest';
import { startLab } from '../lab/harness.js';
import { expectMaster } from '../e2e/carp.js';
import { addAddresses, GUEST, LISTED } from '../e2e/firewall.js';
import { installReleased } from '../e2e/released.js';
import { API, INGRESS, succeed } from '../e2e/serving.js';

// No rule passes the LAN or the health checks, so a moment without our own would show.
const PF_CONF = `set skip on lo
match in all scrub (no-df)
block all
pass in proto tcp to port 22
pass from 198.51.100.0/24 to 192.0.2.0/24
block return in from ${GUEST} to 192.0.2.0/24
`;

test.concurrent.for([
  ['one gateway', false],
  ['a pair', true],
])('%s moves and returns without refusing a connection', async ([, pair], { onTestFinished }) => {
  const lab = await startLab({ pair });
  onTestFinished(lab.stop);
  await addAddresses(lab, 'routed-client', GUEST);
  for (const gateway of lab.gateways) await lab.write(gateway, '/etc/pf.conf', PF_CONF);
  await installReleased(lab);
  if (pair) await expectMaster(lab, 'gw1');
  const guest = async () => (await lab.get('routed-client', API, 6443, { from: GUEST })).error ?? 'served';
  const firewalls = () =>
    Promise.all(
      lab.gateways.map(async (gateway) => [
        await lab.read(gateway, '/etc/pf.conf'),
        await lab.sh(gateway, 'pfctl -sr; pfctl -a ocpgw -sr; pfctl -sA | grep -v relayd'),
      ]),
    );
  const released = await firewalls();
  expect(await guest()).toBe('served');

  const targets = [`${API}:6443`, `${INGRESS}:443`];
  const loads = await Promise.all(
    ['lan-client', 'routed-client'].map((client) => lab.load(client, targets, { rate: 20, stallMs: 3000 })),
  );
  await succeed(lab, 'apply');
  expect(await lab.sh('gw1', 'pfctl -sr')).toMatch(/^anchor "ocpgw" all\n[^]*\nanchor "ocpgw-last" all\n$/);
  expect(await guest()).toBe('refused');
  expect(await lab.get('routed-client', API, 6443)).toMatchObject({ client: LISTED });
  await succeed(lab, 'plan', '--check');
  if (pair) {
    await succeed(lab, 'failover');
    await expectMaster(lab, 'gw2');
    expect(await guest()).toBe('refused');
  }

  await succeed(lab, 'rollback');
  for (const load of loads) expect(await load.stop()).toMatchObject({ failures: [], cut: 0 });
  expect(await firewalls()).toEqual(released);
});
