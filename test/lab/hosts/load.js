// Steady new connections, and long ones that keep exchanging data.
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { failureOf } from './client.js';
import { TLS_PORTS } from './web.js';

const REQUEST = 'GET / HTTP/1.1\r\nHost: lab\r\n\r\n';
const LONGEST_RUN_MS = 600_000;
const LONG_PATIENCE_MS = 8000;

// Below the ephemeral ports, and each used once: a reused port can meet its old state on a gateway.
let used = 0;
const nextPort = () => 2000 + (used++ % 28000);

/** Resolves to `{ node }` or `{ error }`. */
function exchange(socket, patience) {
  return new Promise((resolve) => {
    let text = '';
    const settle = (outcome) => {
      clearTimeout(timer);
      socket.off('data', onData).off('close', onClose);
      resolve(outcome);
    };
    const onData = (more) => {
      const node = /\r\n\r\n(\S+) \S+\n/.exec((text += more))?.[1];
      if (node) settle({ node });
    };
    const onClose = () => settle({ error: socket.errored ? failureOf(socket.errored) : 'closed' });
    // An answer that has arrived is read first, so that a busy machine does not count as a stall.
    const timer = setTimeout(() => setImmediate(settle, { error: 'timeout' }), patience);
    if (socket.destroyed) return onClose();
    socket.on('data', onData).on('close', onClose).write(REQUEST);
  });
}

function parseTarget(target) {
  const [, host, port] = /^\[?(.+?)\]?:(\d+)$/.exec(target) ?? [];
  if (!host) throw new Error(`a target is ADDRESS:PORT, not ${JSON.stringify(target)}`);
  return { host, port: Number(port), noDelay: true };
}

export async function startLoad(targets, { rate = 50, long = 3, stallMs = 900 } = {}) {
  const began = Date.now();
  const result = {
    ok: 0,
    refused: 0,
    stalled: 0,
    cut: 0,
    longestGapMs: 0,
    nodes: {},
    long: [],
    failures: [],
  };
  const work = [];
  let stopped = false;
  const going = () => !stopped && Date.now() - began < LONGEST_RUN_MS;

  async function openOften(target, address) {
    let lastSuccess = Date.now();
    const noteGap = () => (result.longestGapMs = Math.max(result.longestGapMs, Date.now() - lastSuccess));
    const attempts = [];
    async function attempt() {
      const atMs = Date.now() - began;
      const socket = net.connect({ ...address, localPort: nextPort() }).on('error', () => {});
      const { node, error } = await exchange(socket, stallMs);
      socket.destroy();
      if (error) {
        result[error === 'timeout' ? 'stalled' : 'refused']++;
        return result.failures.push({ target, atMs, error });
      }
      result.ok++;
      result.nodes[node] = (result.nodes[node] ?? 0) + 1;
      noteGap();
      lastSuccess = Date.now();
    }
    for (let due = Date.now(); going(); await sleep(Math.max(0, (due += 1000 / rate) - Date.now())))
      attempts.push(attempt());
    noteGap();
    await Promise.all(attempts);
  }

  async function openLong(target, address) {
    const { connect } = TLS_PORTS.includes(address.port) ? await import('node:tls') : net;
    const socket = connect({ ...address, rejectUnauthorized: false }).on('error', () => {});
    const { node, error } = await exchange(socket, LONG_PATIENCE_MS);
    if (error) throw new Error(`cannot open a long connection to ${target}: ${error}`);
    const record = { target, node, cut: false, longestPauseMs: 0 };
    result.long.push(record);
    work.push(keepTalking(socket, record));
  }

  async function keepTalking(socket, record) {
    for (let last = false; !last;) {
      await sleep(100);
      last = !going();
      const asked = Date.now();
      const answer = exchange(socket, LONGEST_RUN_MS);
      // Silence is a cut only once the load has been stopped: until then the connection may recover.
      const watch = setInterval(
        () => !going() && Date.now() - asked > LONG_PATIENCE_MS && socket.destroy(),
        200,
      );
      const { error } = await answer;
      clearInterval(watch);
      record.longestPauseMs = Math.max(record.longestPauseMs, Date.now() - asked);
      if (error) {
        Object.assign(record, { cut: true, error });
        result.cut++;
        break;
      }
    }
    socket.destroy();
  }

  const addresses = targets.map((target) => [target, parseTarget(target)]);
  try {
    await Promise.all(addresses.flatMap((each) => Array.from({ length: long }, () => openLong(...each))));
  } catch (error) {
    stopped = true;
    throw error;
  }
  if (rate > 0) work.push(...addresses.map((each) => openOften(...each)));

  return {
    async stop() {
      stopped = true;
      await Promise.all(work);
      return result;
    },
  };
}
