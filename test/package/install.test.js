// The package as a user gets it. It is made from a copy, as other tests run the checkout's dist/.
import { exec } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { currentNode } from '../e2e/wizard-terminal.js';
import { CHECKOUT, startLab, until } from '../lab/harness.js';

const INSTALL = 'npm install --global --prefer-offline --no-audit --no-fund';
const MINUTES = 60_000;

let folder;

/** A command that puts this Node, and its npm, first in PATH. */
const using = (node) => `PATH='${dirname(node)}':$PATH`;

async function run(script) {
  // Whatever `npm test` and git hooks set would point these commands back at the checkout.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(npm_config_local|npm_package|GIT_)/.test(name),
  );
  const env = { ...Object.fromEntries(inherited), CHECKOUT };
  return (await promisify(exec)(`set -e; ${script}`, { cwd: folder, env })).stdout;
}

async function expectToWork(prefix, node) {
  const installed = `${prefix}/lib/node_modules/ocpgw-provision`;
  expect(parseInt(await run(`du -sm ${prefix}`))).toBeLessThanOrEqual(25);
  expect(await run(`cat ${installed}/dist/LICENCES.txt`)).toMatch(/client-node .*\n\n.*Apache License/);
  expect(await run(`cat ${installed}/dist/ocpgw-provision.1`)).toContain('.It Fl -revert-after Ar seconds');

  const lab = await startLab();
  onTestFinished(() => lab.stop());
  const command = `${using(node)} '${folder}/${prefix}/bin/ocpgw-provision'`;
  expect(await lab.sh('operator', `${command} plan --verbose 2>&1`)).toContain('using the built-in client');

  // From here on the gateway knows only the authority, so only the certificate gets in.
  const authority = await lab.sh(
    'operator',
    `cd ~/.ssh; ssh-keygen -q -N '' -t ed25519 -f ca; ssh-keygen -q -s ca -I operator -n admin id_ed25519.pub; cat ca.pub`,
  );
  await lab.write('gw1', '/home/admin/.ssh/authorized_keys', `cert-authority ${authority}`);
  expect(await lab.sh('operator', `${command} apply inventory.yaml --verbose 2>&1`)).toContain(
    'is a certificate',
  );
  expect((await lab.dig('lan-client', 'api.ocp.example.com')).answers).toEqual(['192.0.2.70']);
  await until(() => lab.sh('lan-client', 'nc -z -w 1 192.0.2.70 6443'), 30);

  // This error comes from us only if ssh could run the package's askpass.sh.
  await lab.sh('operator', 'ssh-keygen -q -p -a 1 -N sesame -f ~/.ssh/id_ed25519');
  expect((await lab.on('operator', `${command} plan`)).stderr).toContain('it needs a passphrase');
}

beforeAll(async () => {
  folder = mkdtempSync(`${tmpdir()}/ocpgw-package-`);
  await run(`git init -q source; cd source
    git --work-tree="$CHECKOUT" add -A
    git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qnm copy`);
});
afterAll(() => rmSync(folder, { recursive: true }));

test('npm pack makes a tarball of the build', { timeout: 3 * MINUTES }, async () => {
  await run(`git clone -q source packed; cd packed
    ln -s "$CHECKOUT/node_modules" .
    mkdir dist; echo >dist/chunk-STALE.js
    npm pack --pack-destination ..; cd ..; rm -rf packed`);
  const files = (await run('tar -tzf *.tgz')).split('\n');
  expect(files).toContain('package/dist/main.js');
  expect(files.some((name) => name.startsWith('package/examples/site/'))).toBe(true);
  expect(files.filter((name) => /STALE|^package\/test\//.test(name))).toEqual([]);
});

describe.each([
  ['this', () => process.execPath],
  ['current', currentNode],
])('on %s Node', (name, findNode) => {
  test.for([
    ['tarball', './*.tgz'],
    ['git', '"git+file://$PWD/source"'],
  ])('the install from %s works', { timeout: 5 * MINUTES }, async ([kind, source], { skip }) => {
    const node = findNode();
    if (!node) skip('there is no micromamba to fetch the current Node with');
    const prefix = `${name}-${kind}`;
    await run(`${using(node)} ${INSTALL} --prefix "$PWD/${prefix}" ${source}`);
    await expectToWork(prefix, node);
  });
});
