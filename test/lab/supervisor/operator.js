// What the Linux hosts share: the operator's home, keys, resolver and commands.
import { copyFileSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { bare, CARP_PASSWORD, CHECKOUT, LAB, OPERATOR_HOME, WORK } from '../layout.js';
import { exec, quote } from './exec.js';

export async function makeKey(path) {
  await exec(['ssh-keygen', '-q', '-t', 'ed25519', '-N', '', '-C', 'lab', '-f', path]);
  return readFileSync(`${path}.pub`, 'utf8');
}

/** Returns the operator's public key. */
export async function setUpOperator(pair, gateways) {
  for (const folder of [WORK, `${OPERATOR_HOME}/.ssh`, `${LAB}/bin`, `${LAB}/etc/new`, `${LAB}/etc/work`])
    mkdirSync(folder, { recursive: true });
  copyFileSync(`${CHECKOUT}/inventory/${pair ? 'pair' : 'compact'}.yaml`, `${WORK}/inventory.yaml`);
  writeFileSync(`${OPERATOR_HOME}/.bashrc`, "PS1='operator\\$ '\n");

  symlinkSync(process.execPath, `${LAB}/bin/node`);
  symlinkSync(`${CHECKOUT}/test/lab/bin/on`, `${LAB}/bin/on`);
  const commands = { 'ocpgw-provision': 'bin/ocpgw-provision.js', lab: 'test/lab/bin/lab.js' };
  for (const [name, script] of Object.entries(commands)) {
    const text = `#!/bin/sh\nexec ${quote(process.execPath)} ${quote(`${CHECKOUT}/${script}`)} "$@"\n`;
    writeFileSync(`${LAB}/bin/${name}`, text, { mode: 0o755 });
  }

  const layers = `lowerdir=/etc,upperdir=${LAB}/etc/new,workdir=${LAB}/etc/work`;
  await exec(['mount', '-t', 'overlay', '-o', layers, 'overlay', '/etc']);
  const names = Object.entries(gateways).map(([name, { address }]) => `${address} ${name}\n`);
  replace('/etc/hosts', `127.0.0.1 localhost operator\n::1 localhost\n${names.join('')}`);
  replace('/etc/resolv.conf', 'nameserver 192.0.2.1\noptions timeout:1 attempts:1\n');
  // ssh finds ~ in passwd, not in HOME.
  const passwd = readFileSync('/etc/passwd', 'utf8');
  replace('/etc/passwd', passwd.replace(/^root:.*/m, `root:x:0:0::${OPERATOR_HOME}:/bin/bash`));
  return makeKey(`${OPERATOR_HOME}/.ssh/id_ed25519`);
}

function replace(path, text) {
  rmSync(path, { force: true }); // It may be a link to the machine's own file.
  writeFileSync(path, text);
}

export function trustHost({ name, layout }, hostKey) {
  const names = [name, ...layout.ports.igc1.addresses.map(bare)];
  writeFileSync(`${OPERATOR_HOME}/.ssh/known_hosts`, `${names} ${hostKey}`, { flag: 'a' });
}

export const operatorEnv = (pair, env) => ({
  ...env,
  HOME: OPERATOR_HOME,
  USER: 'root',
  LOGNAME: 'root',
  SHELL: '/bin/bash',
  PWD: WORK,
  PATH: `${LAB}/bin:${env.PATH}:/usr/sbin:/sbin`,
  TMUX_TMPDIR: LAB,
  ...(pair && { OCPGW_CARP_PASSWORD: CARP_PASSWORD }),
});
