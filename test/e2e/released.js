// Gateways as release 0.1.0 left them after two applies. The second added worker1, or on a pair removed the bootstrap host.
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect } from 'vitest';
import { until } from '../lab/harness.js';

/** That release put its pf block above the first rule that could end evaluation, and every other block at the end. */
function withBlock(path, text, block) {
  const at = path === '/etc/pf.conf' ? text.search(/^(anchor |[^#\n]* quick )/m) : -1;
  return at < 0 ? text + block : text.slice(0, at) + block + text.slice(at);
}

async function install(lab, gateway, files) {
  const folders = new Set(files.map(({ path }) => dirname(path)));
  await lab.sh(gateway, `mkdir -m 700 /var/db/ocpgw; mkdir -p ${[...folders].join(' ')}`);
  for (const { path, added, text, mode } of files) {
    if (added) await lab.edit(gateway, path, (owners) => withBlock(path, owners, added));
    else await lab.write(gateway, path, text, parseInt(mode, 8));
  }
  await lab.sh(gateway, 'chgrp _relayd /usr/local/bin/ocp_router_check');
  await lab.reboot(gateway);
}

/** Boots the lab's gateways with those files beside the owner's, and gives the operator the matching inventory. */
export async function installReleased(lab) {
  const name = `../fixtures/stored/1/gateways.${lab.gateways.length > 1 ? 'pair' : 'single'}.json`;
  const { inventory, gateways } = JSON.parse(readFileSync(new URL(name, import.meta.url), 'utf8'));
  await lab.writeInventory(inventory);
  await Promise.all(lab.gateways.map((gateway) => install(lab, gateway, gateways[gateway])));
  await until(async () => {
    expect(await lab.get('lan-client', '192.0.2.70', 6443)).toHaveProperty('node');
    expect(await lab.get('lan-client', '192.0.2.75', 443)).toHaveProperty('node');
  }, 60);
}
