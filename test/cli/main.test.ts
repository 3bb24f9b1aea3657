import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { commands } from '../../src/cli/commands.ts';
import { asset } from '../../src/lib/assets.ts';
import { fleet } from '../bench/fleet.js';

const run = (args, env = {}) =>
  spawnSync(process.execPath, [asset('bin/ocpgw-provision.js'), ...args], {
    encoding: 'utf8',
    cwd: asset('inventory'),
    env: { PATH: process.env.PATH, ...env },
  });

test.each(commands.map(({ name }) => name))('%s has help with an example, and is in the manual', (name) => {
  expect(run([...name.split(' '), '--help'])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`Example:\n  ocpgw-provision ${name}`),
  });
  const manual = readFileSync(asset('docs/commands.md'), 'utf8');
  const flags = commands
    .find((command) => command.name === name)
    .options.map((option) => /--[\w-]+/.exec(option.flags)[0]);
  for (const word of [`\`${name}`, ...(name === 'import' || name === 'wizard' ? [] : flags)])
    expect(manual).toContain(word);
});

test("--version is the package's", () => {
  expect(run(['--version']).stdout.trim()).toBe(
    JSON.parse(readFileSync(asset('package.json'), 'utf8')).version,
  );
});

test.each([
  [['aply'], 'Did you mean apply?'],
  [['apply', '--revert-after', '1'], 'from 5 to 3600'],
  [['validate', 'nosuch.yaml'], 'nosuch.yaml'],
  [['render', 'compact.yaml', '--limit', 'gw9'], 'no gateway "gw9"'],
  [['render', 'compact.yaml', '--tags', 'typo'], 'no task has the tag "typo"'],
])('%j exits 1 and says why on stderr', (args, message) => {
  expect(run(args)).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining(message) });
});

test('validate checks a password that is at hand, and does without one that is not', () => {
  expect(run(['validate', 'pair.yaml'])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('$OCPGW_CARP_PASSWORD is not here'),
  });
  expect(run(['validate', 'pair.yaml'], { OCPGW_CARP_PASSWORD: 'x'.repeat(19) })).toMatchObject({
    status: 0,
    stderr: '',
  });
  expect(run(['validate', 'pair.yaml'], { OCPGW_CARP_PASSWORD: 'x'.repeat(20) })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('19 characters'),
  });
});

test('a failure under --json is one document', () => {
  expect(JSON.parse(run(['validate', 'nosuch.yaml', '--json']).stdout)).toMatchObject({
    exitStatus: 1,
    problems: [{ cause: expect.any(String), fix: expect.any(String) }],
  });
});

test('output that is larger than a pipe reaches a slow reader whole', () => {
  const folder = mkdtempSync(join(tmpdir(), 'ocpgw-pipe-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const inventory = join(folder, 'inventory.yaml');
  writeFileSync(inventory, JSON.stringify(fleet(5, 100)));
  const command = [process.execPath, asset('bin/ocpgw-provision.js'), 'render', inventory];
  const { stdout } = spawnSync('sh', ['-c', '"$@" | { dd bs=1 count=1; sleep 1; cat; }', 'sh', ...command]);
  expect(stdout.length).toBeGreaterThan(100_000);
  expect(stdout.toString()).toBe(run(['render', inventory]).stdout);
});

test('NO_COLOR wins over FORCE_COLOR', () => {
  expect(run(['validate', 'nosuch.yaml'], { FORCE_COLOR: '1' }).stderr).toContain('\x1b[');
  expect(run(['validate', 'nosuch.yaml'], { FORCE_COLOR: '1', NO_COLOR: '1' }).stderr).not.toContain('\x1b[');
});

test('render writes each file and block under its gateway, again and again, without the password', () => {
  const out = mkdtempSync(join(tmpdir(), 'render-'));
  onTestFinished(() => rmSync(out, { recursive: true }));
  for (const round of [1, 2]) {
    expect(run(['render', 'pair.yaml', '--out', out], { OCPGW_CARP_PASSWORD: `hunter${round}` }).status).toBe(
      0,
    );
  }
  expect(readdirSync(out)).toEqual(['gw1', 'gw2']);
  expect(readFileSync(`${out}/gw2/etc/hostname.carp70`, 'utf8')).toContain(
    'pass <secret:carp-password> advbase 1 advskew 100',
  );
  expect(readFileSync(`${out}/gw1/etc/relayd.conf.block`, 'utf8')).toBe(
    '# BEGIN ocpgw\ninclude "/etc/ocpgw/relayd.conf"\n# END ocpgw\n',
  );
  expect(statSync(`${out}/gw1/usr/local/bin/ocp_router_check`).mode & 0o777).toBe(0o550);
});

test.each([
  ['ocpgw-provision ro', 'rollback'],
  ['ocpgw-provision plan --ch', '--check'],
])('bash completes "%s"', (line, expected) => {
  const script = `${run(['completion', 'bash']).stdout}
COMP_WORDS=(${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _ocpgw_provision; echo "\${COMPREPLY[@]}"`;
  expect(spawnSync('bash', ['-c', script], { encoding: 'utf8' }).stdout.trim()).toBe(expected);
});

test.each([
  ['a full device', 'exec "$@" >/dev/full'],
  [
    'a file that fills up',
    'trap "" XFSZ; ulimit -f 1; file=$(mktemp); "$@" >$file; status=$?; rm $file; exit $status',
  ],
])('output to %s is a failure', (_, script) => {
  const command = [
    process.execPath,
    asset('bin/ocpgw-provision.js'),
    'render',
    '--json',
    asset('inventory/compact.yaml'),
  ];
  expect(spawnSync('sh', ['-c', script, 'sh', ...command], { encoding: 'utf8' })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('cannot write the output'),
  });
});
