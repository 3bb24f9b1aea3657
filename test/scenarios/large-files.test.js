import { afterAll, beforeAll, expect, test } from 'vitest';
import { startLab, until } from '../lab/harness.js';
import { API, expectClosed, succeed } from '../e2e/serving.js';

const PF = '/etc/pf.conf';
const UNBOUND = '/var/unbound/etc/unbound.conf';
const ADS = '/var/unbound/etc/ads.conf';

const blockList = (name, length) =>
  `server:\n${Array.from({ length }, (_, index) => `local-zone: "${name}${index}.example.net" always_nxdomain\n`).join('')}`;

let lab;
beforeAll(async () => {
  lab = await startLab();
});
afterAll(() => lab?.stop());

test('a clash at the end of an included block list of 300,000 lines is found', async () => {
  await lab.write('gw1', ADS, `${blockList('ads', 300_000)}local-data: "api.ocp.example.com. A 192.0.2.9"\n`);
  await lab.edit('gw1', UNBOUND, (text) => `${text}include: "/var/unbound/etc/ads*.conf"\n`);
  expect(await lab.run('plan')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`gw1:${ADS}:300002: api.ocp.example.com is 192.0.2.9 here`),
  });
});

test('a configuration over 64 MB is refused by name', async () => {
  await lab.sh('gw1', `dd if=/dev/null of=${ADS} bs=1048576 seek=65`);
  expect(await lab.run('plan')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/ads.conf: .* over 64 MB/),
  });
  await lab.sh('gw1', `rm ${ADS}`);
});

test('what stands after the first megabyte of pf.conf and unbound.conf counts', async () => {
  const rules = 'block in quick from 198.51.100.0/24 to 192.0.2.0/24\npass in quick\n';
  const listener = 'interface: 192.0.2.1\naccess-control: 192.0.2.0/24 allow\n';
  await lab.edit('gw1', PF, (text) => text + `# ${'a long history '.repeat(7)}\n`.repeat(11_000) + rules);
  await lab.edit('gw1', UNBOUND, (text) => `${text}# \x01\n${blockList('inline', 25_000)}${listener}`);
  await lab.sh('gw1', `pfctl -f ${PF}; rcctl enable unbound; rcctl start unbound`);
  const sums = () => lab.sh('gw1', `sha256 ${PF} ${UNBOUND}`);
  const before = await sums();

  await succeed(lab, 'apply', '--yes');
  await until(async () => expect(await lab.get('lan-client', API, 6443)).toHaveProperty('node'));
  await expectClosed(lab, 'routed-client', API, 6443);
  expect((await lab.dig('lan-client', 'api.ocp.example.com')).answers).toEqual([API]);

  await succeed(lab, 'destroy', '--yes');
  expect(await sums()).toBe(before);
});
