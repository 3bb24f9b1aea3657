// What a node's boot loader is told.
import type { Boot } from '../../inventory/boot-schema.ts';

export interface Installation {
  boot: Boot;
  firmware: Boot['firmware'];
  /** Unset for the agent installer, which chooses by itself. */
  disk: string | undefined;
}

function kernelArguments({ boot, disk }: Installation, url: string): string[] {
  return [
    `coreos.live.rootfs_url=${boot.rootfsUrl ?? `${url}/rootfs`}`,
    ...(boot.agent
      ? ['rw', 'ignition.firstboot', 'ignition.platform.id=metal']
      : [`coreos.inst.install_dev=${disk}`, `coreos.inst.ignition_url=${url}/config.ign`]),
    ...boot.arguments,
  ];
}

/** grub.cfg for UEFI, or pxelinux.cfg/default for BIOS. The inventory lets no quote or space into an argument. */
export function bootMenu(installation: Installation, address: string, port: number): string {
  const url = `http://${address}:${port}`;
  const words = kernelArguments(installation, url);
  if (installation.firmware === 'bios') {
    return `DEFAULT install
LABEL install
	KERNEL ${url}/kernel
	INITRD ${url}/initramfs
	APPEND ${words.join(' ')}`;
  }
  // Not every signed GRUB has HTTP, so it is used only for the agent's initramfs, which holds keys.
  const device = installation.boot.agent ? `(http,${address}:${port})` : '';
  return `set timeout=0
menuentry 'Install' {
	linux /kernel ${words.map((word) => `'${word}'`).join(' ')}
	initrd ${device}/initramfs
}`;
}
