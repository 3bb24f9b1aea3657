// The inventory's fields for network boot.
import * as z from 'zod';
import * as field from './fields.ts';

const url = field.pattern(
  /^https?:\/\/[\w.:[\]-]+\/[\w./~%?=&+,:@-]{0,1000}$/,
  'an http or https URL',
  'write it like https://mirror.example.com/rhcos/rootfs.img, with no password, and percent-encode unusual characters',
);

const sha256 = field
  .pattern(/^[\da-f]{64}$/i, 'a SHA-256 checksum', 'give the 64 hexadecimal digits that sha256sum prints')
  .transform((digits) => digits.toLowerCase());

const argument = field.pattern(
  /^[\w.,:=/@+%[\]-]{1,500}$/,
  'one kernel argument',
  'list each argument by itself, without spaces or quotes, like [console=ttyS0, nomodeset]',
);

export const disk = field.pattern(
  /^\/dev\/[\w./:+@-]{1,200}$/,
  'a disk',
  'name it as the node does, like /dev/sda or /dev/disk/by-path/pci-0000:00:17.0-ata-1',
);

export const firmware = field.choice(['uefi', 'bios'], { efi: 'uefi', legacy: 'bios' });

const image = z.preprocess(
  (given) => (typeof given === 'string' ? { [/^\s*\w+:\/\//.test(given) ? 'url' : 'file']: given } : given),
  z.strictObject({
    file: field.fileName.optional(),
    url: url.optional(),
    sha256: sha256.optional().describe('Needed with url.'),
  }),
);

export const bootSchema = z.strictObject({
  kernel: image.describe('A file, or { url, sha256 }.'),
  initramfs: image,
  rootfs: image.optional().describe('The root file system, which the gateway then holds; or give rootfsUrl.'),
  rootfsUrl: url.optional().describe('Where the nodes fetch the root file system by themselves.'),
  ignition: field.fileName.optional().describe('The folder with bootstrap.ign, master.ign and worker.ign.'),
  agent: field.flag.default(false).describe("The images are the agent installer's, and need no ignition."),
  disk: disk.optional().describe('The disk to install on, unless a node names its own.'),
  firmware: firmware.default('uefi').describe('Unless a node names its own.'),
  arguments: field.setOf(argument).default([]).describe('More kernel arguments for the installer.'),
  uefi: z.strictObject({ shim: image, grub: image }).optional().describe('The boot loaders for UEFI.'),
  bios: z.strictObject({ lpxelinux: image, ldlinux: image }).optional().describe('Those for BIOS.'),
});

export const bootServerSchema = z.strictObject({
  port: field.integer(1024, 65535).optional().describe('The TCP and UDP port of our own (default: 8069).'),
  directory: field
    .pattern(/^(\/\w[\w.-]{0,60}){1,8}\/?$/, 'a plain absolute path', 'write it like /home')
    .optional()
    .describe('Where the folder ocpgw-boot is made (default: /var).'),
});

export type Boot = z.output<typeof bootSchema>;
export type Image = z.output<typeof image>;
