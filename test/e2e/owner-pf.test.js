// Routers whose pf.conf would not mean the same beside the VIPs: refused, and served once corrected as the refusal says.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startLab } from '../lab/harness.js';
import { answers, API, APPS, succeed } from './owner.js';

const router = (name) =>
  readFileSync(new URL(`../fixtures/routers/${name}.pf.conf`, import.meta.url), 'utf8');

let lab;
beforeAll(async () => void (lab = await startLab()));
afterAll(() => lab?.stop());

async function install(conf) {
  await lab.write('gw1', '/etc/pf.conf', conf);
  await lab.sh('gw1', 'pfctl -f /etc/pf.conf');
}

/** The lines that a refused apply offers, by the number of the line that it names. */
async function refusedFixes() {
  const before = await lab.state('gw1', { mtimes: true });
  const { status, stderr } = await lab.run('apply');
  expect(status, stderr).toBe(1);
  expect(await lab.state('gw1', { mtimes: true })).toEqual(before);
  const problems = stderr.matchAll(/pf\.conf:(\d+): .*?fix: [^\n]*\n((?: {7}[^\n]*\n)+)/gs);
  return Object.fromEntries([...problems].map(([, line, fix]) => [line, fix.trim().replace(/^ +/gm, '')]));
}

const withLines = (conf, lines) =>
  conf
    .split('\n')
    .map((line, index) => lines[index + 1] ?? line)
    .join('\n');

const attempt = async (client, address, port) => (await lab.get(client, address, port, { seconds: 1 })).error;

test('skip-lan is refused, in the file or only in the running pf', async () => {
  await install(router('skip-lan'));
  expect(await refusedFixes()).toEqual({ 4: 'set skip on lo\npass quick on igc1' });

  await lab.write('gw1', '/etc/pf.conf', withLines(router('skip-lan'), { 4: 'set skip on lo' }));
  expect(await lab.run('apply')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('the running pf has "set skip on igc1"'),
  });
});

test('name-as-address is refused; corrected, it applies and holds as before', async () => {
  await install(router('name-as-address'));
  const fixes = await refusedFixes();
  expect(fixes).toEqual({
    7: 'block return in on igc1 inet proto { tcp udp } to ! igc1:0 port 53',
    8: 'pass in on igc1 inet proto udp to port 123 rdr-to igc1:0',
  });
  await install(withLines(router('name-as-address'), fixes));
  const before = await lab.state('gw1');

  await succeed(lab, 'apply');
  // The names are expanded anew at each load, now with the VIPs on the interface.
  const rules = await lab.sh('gw1', 'pfctl -f /etc/pf.conf; pfctl -sr');
  expect(rules).toMatch(/port = 123 rdr-to 192\.0\.2\.1$/m);
  await answers(lab, 'lan-client', API, 6443, /^ocp/);
  const ask = (client, server) => lab.dig(client, 'api.ocp.example.com', { server });
  expect((await ask('lan-client', '192.0.2.1')).answers).toEqual([API]);
  // The name server on the WAN answers the guests, whom the block is not about.
  await lab.sh('wan-client', 'ip route replace 198.51.100.0/24 via 203.0.113.2');
  expect((await ask('routed-client', '203.0.113.1')).status).not.toBe('NO ANSWER');
  expect((await ask('lan-client', '203.0.113.1')).status).toBe('NO ANSWER');

  await succeed(lab, 'rollback');
  expect(await lab.state('gw1')).toEqual(before);
});

test('macro-modifier applies in silence; a block on a VIP is a fault, and the line offered for it holds', async () => {
  await install(router('macro-modifier'));
  expect(await succeed(lab, 'apply')).not.toMatch(/warning|pf\.conf:\d/i);
  await answers(lab, 'routed-client', APPS, 443, /^ocp/);
  await succeed(lab, 'verify');

  const block = `block return in on $guest to ${APPS}\n`;
  await install((await lab.read('gw1', '/etc/pf.conf')) + block);
  await answers(lab, 'routed-client', APPS, 443, /^ocp/);
  const { status, stdout } = await lab.run('status');
  expect(stdout).toMatch(/pf\.conf:\d+: this block cannot close 192\.0\.2\.75/);
  expect(status).toBe(2);

  const [line] = Object.values(await refusedFixes());
  await install(`${await lab.read('gw1', '/etc/pf.conf')}${line}\n`);
  await succeed(lab, 'apply');
  expect(await attempt('routed-client', APPS, 443)).toBe('refused');
  await answers(lab, 'routed-client', API, 6443, /^ocp/);
  await answers(lab, 'lan-client', APPS, 443, /^ocp/);

  await succeed(lab, 'destroy', '--yes');
  expect(await lab.read('gw1', '/etc/pf.conf')).toBe(`${router('macro-modifier')}${block}${line}\n`);
});
