// One site on one gateway, from its first apply until its role leaves the playbook.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startLab } from '../lab/harness.js';

const KEY = 'first-S3cret-value';
const NEXT_KEY = 'second-S3cret-value';
const LOGO = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
const OWNERS = `key ${KEY}\n# by hand\n`;
const TASKS = `tasks:
  - name: Write the key
    file: { path: /etc/site.key, content: "key {{key}}\\n", validate: 'grep -q S3cret "$1" || { cat "$1"; exit 1; }' }
  - name: Copy the logo
    file: { path: /etc/logo.bin, source: logo.bin, mode: 0o640 }
  - name: Greet {{item}}
    loop: sides
    file: { path: '/etc/greet.{{item}}', content: hello }
`;

let lab;
const printed = [];

async function run(args, env = {}) {
  const result = await lab.run(...args.split(' '), { env });
  printed.push(result.stdout, result.stderr);
  return result;
}

async function succeed(args, env) {
  const { status, stdout, stderr } = await run(args, env);
  expect(status, stdout + stderr).toBe(0);
  return stdout + stderr;
}

const greetings = async () => (await lab.sh('gw1', 'ls /etc')).match(/^greet\..*/gm) ?? [];

beforeAll(async () => {
  lab = await startLab();
  const folder = (await lab.sh('operator', 'pwd')).trim();
  await lab.sh('operator', `mkdir -p ${folder}/roles/site/files`);
  await lab.write('operator', 'roles/site/tasks.yaml', TASKS);
  await lab.write('operator', 'roles/site/defaults.yaml', 'sides: [east, west]\nkey:\n');
  await lab.write('operator', 'roles/site/files/logo.bin', LOGO);
  await lab.write('operator', 'site.yaml', 'roles: [site]');
  await lab.editInventory((text) => `playbook: site.yaml\nvars: { key: { env: SITE_KEY } }\n${text}`);
  await lab.write('gw1', '/etc/site.key', OWNERS, 0o600);
});
afterAll(() => lab?.stop());

test('a plan needs no secret, and an apply does', async () => {
  expect(await succeed('plan')).toContain('could not compare the secret key');
  expect(await run('apply')).toMatchObject({ status: 1, stderr: expect.stringContaining('$SITE_KEY') });
  await succeed('apply --verbose --json', { SITE_KEY: KEY });
  expect(await lab.read('gw1', '/etc/site.key')).toBe(`key ${KEY}\n`);
  expect(await lab.read('gw1', '/etc/logo.bin', 'buffer')).toEqual(LOGO);
  expect(await lab.sh('gw1', 'stat -f %Lp /etc/site.key /etc/logo.bin')).toBe('600\n640\n');
  expect(await succeed('plan --check')).toContain('as last applied');
});

test('the manifest holds no secret, not even in the file that ours replaced', async () => {
  const manifest = await lab.read('gw1', '/var/db/ocpgw/manifest.json');
  expect(manifest).toContain('<secret:key>');
  expect(manifest).not.toContain(KEY);
  expect(manifest).not.toContain(Buffer.from(OWNERS).toString('base64'));
});

test('status finds drift without the secret, also while a role is ahead of what was applied', async () => {
  const drift = async () => (await run('status')).stdout.match(/create \/etc\/greet.*/g);
  await lab.sh('gw1', 'mv /etc/greet.west /tmp/');
  expect(await drift()).toEqual(['create /etc/greet.west']);
  await lab.write('operator', 'roles/site/tasks.yaml', TASKS.replace('hello', `'{{not_applied_yet}}'`));
  expect(await drift()).toEqual(['create /etc/greet.west']);
  await lab.write('operator', 'roles/site/tasks.yaml', TASKS);
  await lab.sh('gw1', 'mv /tmp/greet.west /etc/');
});

test("a validator's complaint does not show the secret", async () => {
  const { status, stderr } = await run('apply', { SITE_KEY: 'a-rejected-value' });
  expect(status).toBe(1);
  expect(stderr).toContain('key <secret>');
});

test('what a role no longer wants is removed, and rollback brings back bytes and secrets', async () => {
  await lab.write('operator', 'roles/site/files/logo.bin', 'plain');
  await succeed('apply --var sides=[east]', { SITE_KEY: NEXT_KEY });
  expect(await greetings()).toEqual(['greet.east']);
  expect(await lab.read('gw1', '/etc/site.key')).toContain(NEXT_KEY);
  await succeed('rollback --yes');
  expect(await greetings()).toEqual(['greet.east', 'greet.west']);
  expect(await lab.read('gw1', '/etc/logo.bin', 'buffer')).toEqual(LOGO);
  expect(await lab.read('gw1', '/etc/site.key')).toContain(KEY);
});

test('a role that leaves the playbook is undone, and its secret is forgotten', async () => {
  await lab.write('operator', 'site.yaml', 'roles: [recovery]');
  await succeed('apply', { SITE_KEY: KEY });
  expect(await greetings()).toEqual([]);
  expect(await lab.read('gw1', '/etc/site.key')).toBe(OWNERS);
  expect(await lab.sh('gw1', 'ls /var/db/ocpgw')).not.toContain('secrets.json');
  expect(printed.join('') + (await lab.read('gw1', '/var/db/ocpgw/log'))).not.toContain('S3cret-value');
});
