// Boots real firmware in qemu from a lab gateway. docs/netboot.md says what is real here, and what is not.
import { execFileSync } from 'node:child_process';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { CHECKOUT, startLab, until } from '../lab/harness.js';
import { succeed } from '../e2e/serving.js';
import { askForBoot, BIOS_MAC, bootStatus, ignition, keysOn, useAgent } from '../scenarios/netboot.js';

const CACHE = `${CHECKOUT}/node_modules/.cache/firmware`;
const OVMF = '/usr/share/OVMF';
const UEFI_MAC = '52:54:00:00:02:5c';

const MACHINES = [
  {
    firmware: 'BIOS',
    node: 'new2',
    role: 'master',
    qemu: `-device virtio-net-pci,netdev=lan,mac=${BIOS_MAC},bootindex=0`,
    unarmed: /Nothing to boot/,
  },
  {
    firmware: 'UEFI with Secure Boot',
    node: 'new1',
    role: 'worker',
    qemu: `-machine q35,smm=on -global driver=cfi.pflash01,property=secure,value=on -device virtio-rng-pci \
      -drive if=pflash,format=raw,readonly=on,file=${OVMF}/OVMF_CODE_4M.secboot.fd \
      -drive if=pflash,format=raw,snapshot=on,file=${OVMF}/OVMF_VARS_4M.ms.fd \
      -device virtio-net-pci,netdev=lan,mac=${UEFI_MAC},romfile=,bootindex=0`,
    unarmed: /PXE-E\d+|failed to load Boot/,
  },
];

let lab;

const powerOn = ({ qemu }) =>
  lab.spawnOn(
    'bare',
    `exec qemu-system-x86_64 -m 512 -nographic -no-reboot -netdev tap,id=lan,ifname=tap0,script=no,downscript=no ${qemu}`,
  );

/** Arms the machine's node and boots it. Returns what its console showed. */
async function install(machine) {
  await succeed(lab, 'boot', 'arm', '--yes', machine.node);
  const qemu = powerOn(machine);
  try {
    await qemu.waitFor(/Power down|Failed to boot/, 300);
  } finally {
    qemu.kill('SIGKILL');
  }
  await until(
    async () =>
      expect(await bootStatus(lab), qemu.stdout).toMatchObject([{ [machine.node]: { state: 'fetched' } }]),
    30,
  );
  expect(await keysOn(lab, 'gw1')).toEqual([]);
  return (await qemu.done).stdout;
}

beforeAll(async () => {
  execFileSync(`${CHECKOUT}/test/firmware/images.sh`, [CACHE], { stdio: 'inherit' });
  lab = await startLab();
  await askForBoot(lab);
  await lab.sh('operator', `cp ${CACHE}/images/* images`);
  await lab.changeInventory(({ clusters: [{ nodes, boot }] }) => {
    nodes.find(({ name }) => name === 'new1').mac = UEFI_MAC;
    boot.arguments = ['console=ttyS0', 'quiet'];
  });
  await succeed(lab, 'apply', '--yes');
  await lab.sh(
    'bare',
    `ip tuntap add tap0 mode tap; ip link add br0 up type bridge
    for port in tap0 eth0; do ip link set $port up master br0; done`,
  );
});
afterAll(() => lab?.stop());

describe.each(MACHINES)('$firmware', (machine) => {
  test('an armed node gets its kernel, its root file system and its ignition file', async () => {
    const shown = await install(machine);
    expect(shown).toContain('coreos.live.rootfs_url: rootfs');
    expect(shown).toContain(`coreos.inst.ignition_url: ${ignition(machine.role)}`);
    expect(/Secure boot enabled/i.test(shown)).toBe(machine.firmware !== 'BIOS');
  });

  test('its next boot is offered no installer', async () => {
    const qemu = powerOn(machine);
    try {
      await qemu.waitFor(machine.unarmed, 300);
    } finally {
      qemu.kill('SIGKILL');
    }
    expect((await qemu.done).stdout).not.toMatch(/lpxelinux|shimx64|arguments:/i);
  });
});

// The initramfs is removed as soon as its first fetch begins, so this shows that PXELINUX does not ask twice.
// Debian's signed GRUB has no HTTP, so UEFI cannot be tried this way.
test("BIOS boots the agent installer's way too", async () => {
  await useAgent(lab);
  expect(await install(MACHINES[0])).toContain('coreos.live.rootfs_url: rootfs');
});
