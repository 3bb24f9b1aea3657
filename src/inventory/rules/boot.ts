// Network boot needs DHCP, one source for each image, and all that each node's firmware and installer ask for.
import type { Boot, Image } from '../boot-schema.ts';
import type { Path } from '../finding.ts';
import type { Cluster, Inventory } from '../schema.ts';
import { type Draft, each, type Report } from './draft.ts';

const LOADERS = { uefi: '{ shim: FILE, grub: FILE }', bios: '{ lpxelinux: FILE, ldlinux: FILE }' };

function imageRules(image: Draft<Image> | undefined, path: Path, report: Report): void {
  if (!image) return;
  if (image.file && image.url) report([...path, 'url'], 'an image has one source', 'remove "file" or "url"');
  if (image.url && !image.sha256)
    report([...path, 'sha256'], 'a URL needs a checksum', 'write { url: URL, sha256: CHECKSUM }');
  if (!image.file && !image.url)
    report([...path, 'url' in image ? 'url' : 'file'], 'the image has no source', 'give "file" or "url"');
}

function sourceRules(boot: Draft<Boot>, path: Path, report: Report): void {
  for (const key of ['kernel', 'initramfs', 'rootfs'] as const) imageRules(boot[key], [...path, key], report);
  for (const firmware of ['uefi', 'bios'] as const)
    for (const [key, image] of Object.entries<Draft<Image> | undefined>(boot[firmware] ?? {}))
      imageRules(image, [...path, firmware, key], report);

  if (!boot.rootfs === !boot.rootfsUrl) {
    const fix = 'give either "rootfs", for the gateway to hold it, or "rootfsUrl", where the nodes fetch it';
    report([...path, 'rootfsUrl'], 'the installer needs one root file system', fix);
  }
  if (!boot.ignition === !boot.agent) {
    const fix = 'give either "ignition: FOLDER", or "agent: true" for the images of the agent installer';
    report([...path, 'ignition'], 'the installer needs one configuration', fix);
  }
  // openshift-install names it agent.x86_64-initrd.img. Taken for that of RHCOS, it would be open over TFTP.
  if (!boot.agent && /(^|\/)agent\.[^/]*initrd/.test(boot.initramfs?.file ?? boot.initramfs?.url ?? '')) {
    const cause = "this is the agent installer's initramfs, which holds the cluster's keys";
    report([...path, 'initramfs'], cause, 'give "agent: true" in place of "ignition" and "disk"');
  }
  if (boot.agent && boot.disk)
    report([...path, 'disk'], 'the agent installer ignores it', 'use rootDeviceHints in agent-config.yaml');
}

function hostRules(cluster: Draft<Cluster>, boot: Draft<Boot>, path: Path, report: Report): void {
  const hosts = [
    ...each(cluster.nodes).map(([node]) => node),
    { name: 'bootstrap', mac: cluster.bootstrapMac, firmware: undefined, disk: undefined },
  ];
  for (const { name = 'a node', mac, firmware = boot.firmware, disk = boot.disk } of hosts) {
    if (!mac) continue;
    if (firmware && !boot[firmware]) {
      const fix = `add "${firmware}: ${LOADERS[firmware]}"`;
      report([...path, firmware], `${name} has ${firmware} firmware, for which there is no boot loader`, fix);
    }
    if (boot.ignition && !disk)
      report([...path, 'disk'], `${name} has no disk to be installed on`, 'name one, like "disk: /dev/sda"');
  }
}

export function bootRules(inventory: Draft<Inventory>, report: Report): void {
  for (const [cluster, at] of each(inventory.clusters, 'clusters')) {
    if (!cluster.boot) continue;
    const path = [...at, 'boot'];
    if (!(cluster.dhcp ?? inventory.dhcp))
      report(path, "network boot needs the gateway's DHCP", 'add "dhcp: true", and a "mac" for each node');
    sourceRules(cluster.boot, path, report);
    hostRules(cluster, cluster.boot, path, report);
  }
}
