// The nodes that `boot arm` names, with all that each is to be installed from.
import { basename } from 'node:path';
import type { Image } from '../../inventory/boot-schema.ts';
import { besideInventory } from '../../inventory/read.ts';
import type { Cluster } from '../../inventory/schema.ts';
import { Refusal } from '../../lib/errors.ts';
import { findHost } from '../maintenance/find.ts';
import { ignitionPath, ignitionSource, imageSource, type Source } from './images.ts';
import type { Installation } from './menu.ts';

export interface Target extends Installation {
  cluster: string;
  name: string;
  role: string;
  mac: string;
  address: string;
}

/** A file that the gateway needs before it can arm a node. */
export interface Upload {
  /** Below the gateway's folder for boot images. */
  path: string;
  /** Holds the cluster's keys, so it is sent for each arming and removed at its end. */
  secret: boolean;
  source: Source;
}

function targetOf(clusters: Cluster[], word: string): Target {
  const { cluster, host } = findHost(clusters, word);
  const { boot, bootstrapMac } = cluster;
  const { name, address } = host;
  const node = cluster.nodes.find((one) => one.address === address);
  const mac = node ? node.mac : bootstrapMac;
  if (!boot) {
    const fix = 'give the cluster "boot" as docs/netboot.md shows, and run "ocpgw-provision apply"';
    throw new Refusal({ cause: `the inventory does not say what cluster ${cluster.name} boots`, fix });
  }
  if (!mac) {
    const fix = `add "${node ? 'mac' : 'bootstrapMac'}" to the inventory, and run "ocpgw-provision apply"`;
    throw new Refusal({ cause: `${name} has no MAC address`, fix });
  }
  const firmware = node?.firmware ?? boot.firmware;
  const disk = boot.agent ? undefined : (node?.disk ?? boot.disk);
  return { cluster: cluster.name, name, role: node?.role ?? 'bootstrap', mac, address, boot, firmware, disk };
}

export function findTargets(clusters: Cluster[], words: string[]): Target[] {
  const targets = words.map((word) => targetOf(clusters, word));
  return [...new Map(targets.map((target) => [target.address, target])).values()];
}

/** The file with the cluster's keys that a node gets: its name on the gateway, and for ignition its path here. */
export function secretOf(inventoryPath: string, { boot, cluster, name, role }: Target) {
  if (!boot.ignition) return { name: `${cluster}/initramfs`, ignition: undefined };
  const ignition = ignitionPath(besideInventory(inventoryPath, boot.ignition), name, role);
  return { name: `${cluster}/${basename(ignition)}`, ignition };
}

/** Each file once, however many nodes share it. The secret ones come last. */
export async function uploadsFor(inventoryPath: string, targets: Target[], id: string): Promise<Upload[]> {
  const images = new Map<string, Image>();
  const secrets = new Map<string, () => Promise<Source>>();
  for (const target of targets) {
    const { boot, cluster, firmware } = target;
    const { kernel, initramfs, rootfs, agent } = boot;
    const open = { ...boot[firmware], kernel, ...(!agent && { initramfs }), ...(rootfs && { rootfs }) };
    for (const [name, image] of Object.entries(open)) images.set(`images/${cluster}/${name}`, image);
    const { name, ignition } = secretOf(inventoryPath, target);
    secrets.set(`incoming/${id}/${name}`, () =>
      ignition ? ignitionSource(ignition) : imageSource(inventoryPath, initramfs),
    );
  }
  const uploads: Upload[] = [];
  for (const [path, image] of images)
    uploads.push({ path, secret: false, source: await imageSource(inventoryPath, image) });
  for (const [path, open] of secrets) uploads.push({ path, secret: true, source: await open() });
  return uploads;
}
