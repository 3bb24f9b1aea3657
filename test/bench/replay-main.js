// The least that a Node program can do to hold the tool's conversation: it plans nothing, and checks no host key.
// Its argument names a file of replay.js's, which has what each gateway was sent.
import assert from 'node:assert';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Frames } from '../../src/ssh/frames.ts';

const SHELL = 'doas -n sh';

/** Returns a function that sends scripts to the shell. It resolves to the status of each, once all are answered. */
function talkTo({ stdin, stdout, stderr }) {
  const waiting = [];
  let frames;
  stderr.resume();
  stdout.on('data', (chunk) => {
    frames.push(chunk);
    for (const { tag } of frames.complete.splice(0)) waiting.shift()(Number(tag));
  });
  return (scripts) => {
    frames ??= new Frames(/(\w+) >&2\n$/.exec(scripts[0])[1]);
    stdin.write(scripts.join(''));
    return Promise.all(scripts.map(() => new Promise((resolve) => waiting.push(resolve))));
  };
}

/** Returns a function that opens a shell. */
async function logIn(host) {
  // As in the tool, sshd starts while the library loads.
  const sock = connect({ host, port: 22, noDelay: true });
  const [, { NodeSSH }] = await Promise.all([
    once(sock, 'connect'),
    setImmediate().then(() => import('node-ssh')),
  ]);
  const { connection } = await new NodeSSH().connect({
    sock,
    username: 'admin',
    privateKey: readFileSync(`${process.env.HOME}/.ssh/id_ed25519`, 'utf8'),
    // By default ssh2 first asks which methods there are, which costs a round trip.
    authHandler: ['publickey'],
    algorithms: { cipher: ['aes128-gcm@openssh.com'] },
  });
  return async () => talkTo(await promisify(connection.exec).call(connection, SHELL));
}

/** Returns the first shell. */
async function ask({ host, questions }) {
  const { stdout } = await promisify(execFile)('ssh', ['-G', '-T', '-l', 'admin', host]);
  const [, socket = ''] = /^controlpath (.*)/m.exec(stdout) ?? [];
  const open = existsSync(socket)
    ? () => talkTo(spawn('ssh', ['-F', 'none', '-S', socket, host, SHELL]))
    : await logIn(host);
  const [shell] = await Promise.all(
    questions.map(async (scripts) => {
      const send = await open();
      await send(scripts);
      return send;
    }),
  );
  return shell;
}

async function carryOut(send, scripts) {
  for (const status of await send(scripts)) assert.equal(status, 0);
}

/** The steps of one gateway, and the new login beside its checks. Returns that login's shell, and the wait for relayd. */
async function takeTurn(send, { host, change }) {
  const [before, wait, after, checks] = change.steps.map((scripts) => carryOut(send, scripts));
  const waited = before.then(() => performance.now()).then((at) => wait.then(() => performance.now() - at));
  await after;
  const second = await (await logIn(host))();
  await Promise.all([carryOut(second, change.extend), checks]);
  return { second, waited: (await waited) / 1000 };
}

async function main(gateways) {
  const shells = await Promise.all(gateways.map(ask));
  if (!gateways[0].change) return 0;
  await Promise.all(gateways.map(({ change }, n) => carryOut(shells[n], change.prepare)));
  const turns = [];
  // The standby goes first, and is confirmed last.
  for (const n of [...gateways.keys()].reverse()) turns[n] = await takeTurn(shells[n], gateways[n]);
  for (const [n, { second }] of turns.entries()) await carryOut(second, gateways[n].change.confirm);
  return turns.reduce((sum, { waited }) => sum + waited, 0);
}

// A shell that ends early leaves nothing to wait for, and must not pass for a quick one.
process.exitCode = 1;
main(JSON.parse(readFileSync(`${process.argv[2]}.json`, 'utf8'))).then((waited) => {
  console.log(waited);
  process.exit(0);
});
