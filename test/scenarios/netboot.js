// What the tests of network boot share.
import { createHash } from 'node:crypto';
import { BARE_MAC } from '../lab/harness.js';

export const NODE = '192.0.2.90';
export const BIOS_NODE = '192.0.2.91';
export const BIOS_MAC = '52:54:00:00:02:5b';
export const ROOT = '/var/ocpgw-boot';
export const KEY = 'a-key-of-the-cluster';

export const ignition = (role) => JSON.stringify({ ignition: { version: '3.2.0' }, role, key: KEY });
export const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

/** Gives the inventory two nodes that are not installed yet. Each image holds its own name. */
export async function askForBoot(lab) {
  await lab.sh(
    'operator',
    'mkdir -p images install; for name in kernel initramfs rootfs shim grub lpxelinux ldlinux; do echo $name >images/$name; done',
  );
  for (const role of ['bootstrap', 'master', 'worker'])
    await lab.write('operator', `install/${role}.ign`, ignition(role));
  await lab.changeInventory((inventory) => {
    const [cluster] = inventory.clusters;
    inventory.dhcp = true;
    cluster.nodes[0].mac = '52:54:00:00:02:47';
    cluster.nodes.push(
      { name: 'new1', address: NODE, role: 'worker', mac: BARE_MAC },
      {
        name: 'new2',
        address: BIOS_NODE,
        role: 'control-plane',
        mac: BIOS_MAC,
        firmware: 'bios',
        disk: '/dev/vda',
      },
    );
    cluster.boot = {
      kernel: 'images/kernel',
      initramfs: 'images/initramfs',
      rootfs: 'images/rootfs',
      ignition: 'install',
      disk: '/dev/sda',
      uefi: { shim: 'images/shim', grub: 'images/grub' },
      bios: { lpxelinux: 'images/lpxelinux', ldlinux: 'images/ldlinux' },
    };
  });
}

export function useAgent(lab) {
  return lab.changeInventory(({ clusters: [{ boot }] }) => {
    Object.assign(boot, { agent: true, ignition: undefined, disk: undefined });
  });
}

/** What curl gets over HTTP or TFTP, or null. */
export async function download(lab, client, url, seconds = 10) {
  const { status, stdout } = await lab.on(client, `curl -fsS --path-as-is -m ${seconds} '${url}'`);
  return status === 0 ? stdout : null;
}

/** Each gateway's nodes, as `status` has them. */
export async function bootStatus(lab) {
  const { gateways } = JSON.parse((await lab.run('status', '--json')).stdout);
  return gateways.map(({ boot }) => Object.fromEntries(boot.nodes.map((node) => [node.name, node])));
}

/** The files of a gateway that hold the key. */
export const keysOn = async (lab, gateway) =>
  (await lab.on(gateway, `grep -rl ${KEY} /etc /var /tmp`)).stdout.split('\n').filter(Boolean);
