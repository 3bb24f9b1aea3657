// One request on a new connection.
import { TLS_PORTS } from './web.js';

const FAILURES = {
  ECONNREFUSED: 'refused',
  ECONNRESET: 'reset',
  EPIPE: 'reset',
  EHOSTUNREACH: 'unreachable',
  ENETUNREACH: 'unreachable',
  ABORT_ERR: 'timeout',
};

export const failureOf = (error) => FAILURES[error.code] ?? error.code ?? error.message;

export async function get(address, port, options = {}) {
  const { path = '/', method = 'GET', seconds = 2, tls = TLS_PORTS.includes(port), from } = options;
  const { request } = await import(tls ? 'node:https' : 'node:http');
  try {
    const response = await new Promise((resolve, reject) => {
      const signal = AbortSignal.timeout(seconds * 1000);
      const connection = { host: address, port, localAddress: from, agent: false, rejectUnauthorized: false };
      request({ ...connection, path, method, signal }, resolve)
        .on('error', reject)
        .end();
    });
    const body = Buffer.concat(await response.toArray()).toString();
    const [, node, client] = (path === '/' && /^(\S+) (\S+)\n$/.exec(body)) || [];
    return node ? { node, client } : { status: response.statusCode, body };
  } catch (error) {
    return { error: failureOf(error) };
  }
}
