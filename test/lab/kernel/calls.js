// Serves gateway/bin/kernel-call. A request is NUL-separated words; the reply is shell for it to run.
import { chmodSync } from 'node:fs';
import { createServer } from 'node:net';
import { quote } from '../supervisor/exec.js';
import { Failure } from './failure.js';
import { ifconfig } from './ifconfig.js';
import { arp, ndp } from './neighbours.js';
import { netstat } from './netstat.js';
import { route } from './route.js';
import { sysctl, uname } from './sysctl.js';

const lab = async ({ kernel, out }, words) => out(await kernel.gateway.labCommand(words));
const reboot = (call) => {
  call.needRoot('reboot');
  return lab(call, ['reboot', call.kernel.gateway.name]);
};
const PROGRAMS = { arp, ifconfig, lab, ndp, netstat, reboot, route, sysctl, uname };

async function answer(kernel, [uid, program, ...args]) {
  const script = [];
  const call = {
    kernel,
    status: 0,
    out: (...lines) => script.push(...lines.map((line) => `print -r -- ${quote(line)}`)),
    warn: (line) => script.push(`print -ru2 -- ${quote(line)}`),
    needRoot(what) {
      if (uid !== '0') throw new Failure(`${what}: Operation not permitted`);
      call.changes = true;
    },
  };
  const complain = (error) => {
    call.warn(error instanceof Failure ? error.message : `${program}: lab failure: ${error.stack}`);
    call.status = 1;
  };
  try {
    await PROGRAMS[program](call, args);
  } catch (error) {
    complain(error);
  }
  if (call.changes) {
    await kernel.settle().catch(complain);
    if (kernel.changedForPf()) script.push('refresh');
  }
  return `${script.join('\n')}\nexit ${call.status}\n`;
}

export function serveCalls(path, gateway) {
  createServer({ allowHalfOpen: true }, (socket) => {
    let request = '';
    socket.setEncoding('utf8').on('error', () => {});
    socket.on('data', (text) => (request += text));
    socket.on('end', async () => socket.end(await answer(gateway.kernel, request.split('\0').slice(0, -1))));
  }).listen(path, () => chmodSync(path, 0o666));
}
