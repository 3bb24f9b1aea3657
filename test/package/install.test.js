// The package as a user gets it. It is made from a copy, as other tests run the checkout's dist/.
import { exec } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { CHECKOUT, startLab, until } from '../lab/harness.js';

const INSTALL = 'npm install --global --prefer-offline --no-audit --no-fund';
const MINUTES = 60_000;

let folder;

async function run(script) {
  // Whatever `npm test` and git hooks set would point these commands back at the checkout.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(npm_config_local|npm_package|GIT_)/.test(name),
  );
  const env = { ...Object.fromEntries(inherited), CHECKOUT };
  return (await promisify(exec)(`set -e; ${script}`, { cwd: folder, env })).stdout;
}

async function expectToWork(prefix) {
  const installed = `${prefix}/lib/node_modules/ocpgw-provision`;
  expect(parseInt(await run(`du -sm ${prefix}`))).toBeLessThanOrEqual(25);
  expect(await run(`cat ${installed}/dist/LICENCES.txt`)).toMatch(/client-node .*\n\n.*Apache License/);
  expect(await run(`cat ${installed}/dist/ocpgw-provision.1`)).toContain('.It Fl -revert-after Ar seconds');

  const lab = await startLab();
  onTestFinished(() => lab.stop());
  const command = `'${folder}/${prefix}/bin/ocpgw-provision'`;
  await lab.sh('operator', `${command} apply inventory.yaml`);
  expect((await lab.dig('lan-client', 'api.ocp.example.com')).answers).toEqual(['192.0.2.70']);
  await until(() => lab.sh('lan-client', 'nc -z -w 1 192.0.2.70 6443'), 30);
}

beforeAll(async () => {
  folder = mkdtempSync(`${tmpdir()}/ocpgw-package-`);
  await run(`git init -q source; cd source
    git --work-tree="$CHECKOUT" add -A
    git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qnm copy`);
});
afterAll(() => rmSync(folder, { recursive: true }));

test('a tarball from npm pack', { timeout: 3 * MINUTES }, async () => {
  await run(`git clone -q source packed; cd packed
    ln -s "$CHECKOUT/node_modules" .
    mkdir dist; echo >dist/chunk-STALE.js
    npm pack --pack-destination ..; cd ..; rm -rf packed`);
  const files = (await run('tar -tzf *.tgz')).split('\n');
  expect(files).toContain('package/dist/main.js');
  expect(files.some((name) => name.startsWith('package/examples/site/'))).toBe(true);
  expect(files.filter((name) => /STALE|^package\/test\//.test(name))).toEqual([]);

  await run(`${INSTALL} --prefix "$PWD/from-tarball" ./*.tgz`);
  await expectToWork('from-tarball');
});

test('a git URL', { timeout: 3 * MINUTES }, async () => {
  await run(`${INSTALL} --prefix "$PWD/from-git" "git+file://$PWD/source"`);
  await expectToWork('from-git');
});
