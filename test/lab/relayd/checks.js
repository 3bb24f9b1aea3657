// One probe of one host. Each resolves to { state: 'up' | 'down' | 'unknown', error }.
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import net from 'node:net';
import tls from 'node:tls';
import { fileURLToPath } from 'node:url';
import { toHex } from '../pf/addresses.js';
import { asRoot, RELAYD_USER } from './privilege.js';

/** Making a context for each connection would take longer than the check. */
const UNVERIFIED = { rejectUnauthorized: false, secureContext: tls.createSecureContext({ ca: [] }) };

const UP = { state: 'up' };
const down = (error) => ({ state: 'down', error });

function globToPattern(glob) {
  const decoded = glob.replaceAll('\\r', '\r').replaceAll('\\n', '\n');
  const wildcards = { '*': '.*', '?': '.', '[!': '[^' };
  return new RegExp(
    `^${decoded.replace(/\[!|[*?.+^$(){}|]/g, (mark) => wildcards[mark] ?? `\\${mark}`)}$`,
    's',
  );
}

function httpRequest(method, { path, host }) {
  const rest = host ? `HTTP/1.1\r\nHost: ${host}\r\nConnection: close` : 'HTTP/1.0';
  return `${method} ${path} ${rest}\r\n\r\n`;
}

const unhex = (hex) => Buffer.from(hex, 'hex').toString('latin1');
const expected = (matches, closed) => (matches ? UP : closed && { state: 'unknown' });

/** For each kind of check: what it sends, and its verdict, if any yet, on what has come back. */
const DIALOGUES = {
  code: {
    request: (check) => httpRequest('HEAD', check),
    verdict(check, reply, closed) {
      if (!closed) return undefined;
      const code = /^HTTP\/1\.[01] (\d{3})/.exec(reply)?.[1];
      if (!code) return down('http code malformed');
      return Number(code) === check.code ? UP : down('http code mismatch');
    },
  },
  digest: {
    request: (check) => httpRequest('GET', check),
    verdict({ digest }, reply, closed) {
      if (!closed) return undefined;
      const start = reply.indexOf('\r\n\r\n');
      if (start < 0) return down('http digest malformed');
      const hash = createHash(digest.length === 40 ? 'sha1' : 'md5').update(reply.slice(start + 4), 'latin1');
      return hash.digest('hex') === digest ? UP : down('http digest mismatch');
    },
  },
  send: {
    // As in relayd, \r and \n go out as a backslash and a letter.
    request: ({ send }) => send,
    verdict: ({ expect }, reply, closed) => expected(globToPattern(expect).test(reply), closed),
  },
  binary: {
    request: ({ send }) => unhex(send),
    verdict: ({ expect }, reply, closed) => expected(reply.startsWith(unhex(expect)), closed),
  },
};

export function checkConnection({ check, port, timeout }, { address }, signal) {
  return new Promise((resolve) => {
    const dialogue = DIALOGUES[check.type];
    const layer = check.tls ? 'tls' : 'tcp';
    const socket = (check.tls ? tls : net).connect({ host: address, port, ...UNVERIFIED });
    let [stage, reply] = ['tcp connect', ''];
    const finish = (result) => {
      clearTimeout(timer);
      socket.destroy();
      resolve(result);
    };
    const judge = (closed) => {
      const verdict = dialogue?.verdict(check, reply, closed);
      if (verdict) finish(verdict);
    };
    // On a busy machine the answer may be waiting when the timer fires, so look once more.
    const timer = setTimeout(() => setImmediate(() => finish(down(`${stage} timeout`))), timeout);
    signal.addEventListener('abort', () => finish(undefined));
    socket.setEncoding('latin1');
    socket.on('connect', () => (stage = `${layer} connect`));
    socket.on(check.tls ? 'secureConnect' : 'connect', () => {
      stage = `${layer} read`;
      if (dialogue) socket.write(dialogue.request(check), 'latin1');
      else finish(UP);
    });
    socket.on('data', (chunk) => {
      reply += chunk;
      judge(false);
    });
    socket.on('end', () => judge(true));
    socket.on('error', () => finish(down(stage === 'tls read' ? 'tls read error' : `${stage} failed`)));
  });
}

/** Resolves to the exit status, or to null after a signal, a timeout or a failure to start. */
function exitStatus(command, args, options) {
  return new Promise((resolve) => {
    const child = asRoot(() => spawn(command, args, { cwd: '/', stdio: 'ignore', ...options }));
    const timer = setTimeout(() => asRoot(() => child.kill('SIGKILL')), options.limit);
    for (const event of ['error', 'exit']) {
      child.on(event, (status) => {
        clearTimeout(timer);
        resolve(event === 'exit' ? status : null);
      });
    }
  });
}

export async function checkIcmp({ timeout }, { address }) {
  const ping = fileURLToPath(new URL('ping.pl', import.meta.url));
  const status = await exitStatus('/usr/bin/perl', [ping, toHex(address)], { limit: timeout });
  return status === 0 ? UP : down('icmp read timeout');
}

/** Any status but 0 means up. */
export async function checkScript({ check, timeout }, { name }) {
  const status = await exitStatus(check.path, [name], { uid: RELAYD_USER, gid: RELAYD_USER, limit: timeout });
  return status > 0 ? UP : down('script failed');
}
