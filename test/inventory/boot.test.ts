import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { checkInventory, examine } from '../../src/inventory/check.ts';
import { buildTopology } from '../../src/inventory/topology/topology.ts';
import { asset } from '../../src/lib/assets.ts';
import { example } from './examples.ts';

const SUM = 'AB'.repeat(32);
const documented = parse(/```yaml\n(.*?)```/s.exec(readFileSync(asset('docs/netboot.md'), 'utf8'))[1]);

function inventory(boot = {}, top = {}) {
  const data = parse(example('pair'));
  const [cluster] = documented.clusters;
  Object.assign(data.clusters[0], cluster, { boot: { ...cluster.boot, ...boot } });
  return { ...data, dhcp: true, ...top };
}

test("the manual's inventory is valid, and checks again to itself", () => {
  const checked = checkInventory(inventory({ kernel: { url: 'https://example.com/kernel', sha256: SUM } }));
  expect(checked.clusters[0].boot.kernel.sha256).toBe(SUM.toLowerCase());
  expect(checkInventory(checked)).toEqual(checked);
});

test('each gateway of a pair serves from its own address, and knows its peer', () => {
  const checked = checkInventory(inventory({}, { bootServer: { directory: '/home/' } }));
  expect(buildTopology(checked, 'gw2').boot).toMatchObject({
    port: 8069,
    root: '/home/ocpgw-boot',
    links: [{ address: '192.0.2.3', peer: '192.0.2.2', hosts: ['192.0.2.71', '192.0.2.72', '192.0.2.79'] }],
  });
});

test('without "boot" nothing is served', () => {
  expect(buildTopology(checkInventory(parse(example('pair'))), 'gw1').boot).toBeUndefined();
});

test.each([
  [{}, { dhcp: false }, "needs the gateway's DHCP"],
  [{}, { bootServer: { directory: '/var/../etc' } }, 'not a plain absolute path'],
  [{ kernel: 'https://example.com/kernel' }, {}, 'a URL needs a checksum'],
  [{ kernel: { url: 'https://me:secret@example.com/k', sha256: SUM } }, {}, 'not an http or https URL'],
  [{ kernel: { file: 'k', url: 'https://example.com/k', sha256: SUM } }, {}, 'an image has one source'],
  [{ kernel: { sha256: SUM } }, {}, 'has no source'],
  [{ kernel: { file: 'k', sha256: 'abc' } }, {}, 'not a SHA-256 checksum'],
  [{ rootfs: 'rootfs.img' }, {}, 'needs one root file system'],
  [{ rootfsUrl: undefined }, {}, 'needs one root file system'],
  [{ ignition: undefined }, {}, 'needs one configuration'],
  [{ ignition: undefined, agent: true }, {}, 'the agent installer ignores it'],
  [{ initramfs: 'boot-artifacts/agent.x86_64-initrd.img' }, {}, "holds the cluster's keys"],
  [{ disk: undefined }, {}, 'ocp1 has no disk'],
  [{ disk: 'sda' }, {}, 'not a disk'],
  [{ firmware: 'BIOS' }, {}, 'ocp1 has bios firmware, for which there is no boot loader'],
  [{ arguments: ["a' b"] }, {}, 'not one kernel argument'],
])('%j %j gets one message: %s', (boot, top, cause) => {
  expect(examine(inventory(boot, top)).findings).toMatchObject([{ cause: expect.stringContaining(cause) }]);
});
