// The least that a Node program can do to ask the tool's questions: it plans nothing, and checks no host key.
// questions.json has, for each host, what each of its root shells was sent.
import assert from 'node:assert';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';

const run = promisify(execFile);
const SHELL = 'doas -n sh';

function overMaster(host, socket, script) {
  const shell = run('ssh', ['-F', 'none', '-S', socket, host, SHELL]);
  shell.child.stdin.end(script);
  return shell;
}

async function overNodeSsh(host, scripts) {
  // As in the tool, sshd starts while the library loads.
  const sock = connect({ host, port: 22, noDelay: true });
  const [, { NodeSSH }] = await Promise.all([
    once(sock, 'connect'),
    setImmediate().then(() => import('node-ssh')),
  ]);
  const ssh = new NodeSSH();
  const ready = ssh.connect({
    sock,
    username: 'admin',
    privateKey: readFileSync(`${process.env.HOME}/.ssh/id_ed25519`, 'utf8'),
    // By default ssh2 first asks which methods there are, which costs a round trip.
    authHandler: ['publickey'],
    algorithms: { cipher: ['aes128-gcm@openssh.com'] },
  });
  await ready;
  return Promise.all(scripts.map((stdin) => ssh.execCommand(SHELL, { stdin })));
}

async function ask([host, scripts]) {
  const { stdout: settings } = await run('ssh', ['-G', '-T', '-l', 'admin', host]);
  const [, socket = ''] = /^controlpath (.*)/m.exec(settings) ?? [];
  const answers = await (existsSync(socket)
    ? Promise.all(scripts.map((script) => overMaster(host, socket, script)))
    : overNodeSsh(host, scripts));
  for (const [index, { stdout }] of answers.entries()) {
    const asked = [...scripts[index].matchAll(/;echo (\w+) \$\?;/g)];
    assert.equal(stdout.split(asked[0][1]).length - 1, asked.length, 'a question has no answer');
  }
}

const questions = JSON.parse(readFileSync('questions.json', 'utf8'));
Promise.all(Object.entries(questions).map(ask)).then(() => process.exit());
