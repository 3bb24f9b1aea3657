// Gateways that have lost their manifest or their markers, and one of a pair that has lost everything.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startLab, until } from '../lab/harness.js';
import { installReleased } from '../e2e/released.js';
import { succeed } from '../e2e/serving.js';

const MANIFEST = '/var/db/ocpgw/manifest.json';

async function expectRefusal(lab, text, ...args) {
  const { status, stdout, stderr } = await lab.run(...args);
  expect(stdout + stderr).toMatch(text);
  expect(status).toBe(args[0] === 'status' ? 2 : 1);
}

describe('a gateway that release 0.1.0 set up', () => {
  let lab;
  let stock;
  beforeAll(async () => {
    lab = await startLab();
    stock = await lab.state('gw1');
    await installReleased(lab);
  });
  afterAll(() => lab?.stop());

  test('is refused without its manifest, with steps that work', async () => {
    await lab.sh('gw1', `rm ${MANIFEST}`);
    const commands = [['destroy', '--yes'], ['apply'], ['rollback'], ['status']];
    await Promise.all(commands.map((args) => expectRefusal(lab, /is missing[^]*apply --adopt/, ...args)));
    const { stdout } = await lab.run('status');
    expect(stdout).toContain(`cannot use ${MANIFEST}`);
    expect(stdout).not.toContain('unreachable');
    await succeed(lab, 'apply', '--adopt');
    await expectRefusal(lab, 'rebuilt a lost manifest', 'rollback');
  });

  test('then gets a damaged manifest back from its snapshot', async () => {
    const whole = await lab.read('gw1', MANIFEST);
    await lab.sh('gw1', `echo '{' >${MANIFEST}`);
    expect((await lab.run('status')).stdout).toContain('is damaged; the copy in snapshot');
    expect(await lab.read('gw1', MANIFEST)).toBe('{\n');
    expect(await succeed(lab, 'apply')).toMatch(/Nothing to do[^]*has been put back/);
    expect(await lab.read('gw1', MANIFEST)).toBe(whole);
  });

  test('is left as it was found by a destroy, with the markers and the manifest gone', async () => {
    const files = (await lab.sh('gw1', 'grep -ls "^# BEGIN ocpgw" /etc/* /var/unbound/etc/* || :')).match(
      /.+/g,
    );
    for (const path of files)
      await lab.edit('gw1', path, (text) => text.replace(/^# (BEGIN|END) ocpgw.*\n/gm, ''));
    await lab.sh('gw1', `rm ${MANIFEST}`);

    // One of our lines has gone too, so the rest are not certain.
    await lab.edit('gw1', '/etc/pf.conf', (text) => text.replace(/^load anchor "ocpgw" .*\n/m, ''));
    const { status, stderr } = await lab.run('destroy', '--yes');
    expect([status, stderr]).toEqual([1, expect.stringContaining('put "# BEGIN ocpgw" above them')]);
    const named = stderr.match(/(?<=^ +)\d+(?=: )/gm).map(Number);
    await lab.edit('gw1', '/etc/pf.conf', (text) => {
      const lines = text.split('\n').toSpliced(named.at(-1), 0, '# END ocpgw');
      return lines.toSpliced(named[0] - 1, 0, '# BEGIN ocpgw').join('\n');
    });

    await succeed(lab, 'destroy', '--yes');
    await until(async () => expect(await lab.state('gw1')).toEqual(stock));
  });
});

describe('a pair', () => {
  let lab;
  let stock;
  beforeAll(async () => {
    lab = await startLab({ pair: true });
    // With no record of who started unbound, a destroy would keep it for the sake of resolv.conf.
    await lab.write('gw1', '/etc/resolv.conf', 'nameserver 203.0.113.1\n');
    stock = await lab.state('gw1');
    await installReleased(lab);
  });
  afterAll(() => lab?.stop());

  test('can have its master destroyed, after that has lost all its records', async () => {
    await lab.sh('gw1', 'rm -r /var/db/ocpgw');
    await expectRefusal(lab, /gw1:\S+ is missing/, 'destroy', '--yes');
    await succeed(lab, 'apply', '--adopt');
    await succeed(lab, 'destroy', '--yes', '--limit', 'gw1');
    await until(async () => expect(await lab.state('gw1')).toEqual(stock));
  });

  test('refuses a rollback that would wipe the gateway that took its place', async () => {
    await succeed(lab, 'apply');
    await expectRefusal(lab, /gw1: it had nothing of ours before run/, 'rollback');
    expect(await lab.sh('gw1', 'ifconfig carp')).toContain('192.0.2.70');
  });
});
