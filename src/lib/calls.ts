// Connections from this machine.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect } from 'node:net';
import { isIpv6 } from './address.ts';

const TIMEOUT = 3000;

const FAILURES: Record<string, string> = {
  ECONNREFUSED: 'the connection is refused',
  ECONNRESET: 'the connection is reset',
  EHOSTUNREACH: 'nobody answers for the address',
  ABORT_ERR: 'the connection times out',
};

const failureOf = (error: unknown) => {
  const { code = '', message } = error as NodeJS.ErrnoException;
  return FAILURES[code] ?? message;
};

/** The address from which this machine would call, if it has a route. Nothing is sent. */
export async function sourceFor(address: string): Promise<string | undefined> {
  const socket = createSocket(isIpv6(address) ? 'udp6' : 'udp4');
  try {
    socket.connect(9, address);
    await once(socket, 'connect');
    return socket.address().address;
  } catch {
    return undefined;
  } finally {
    socket.close();
  }
}

/** What went wrong, or undefined. */
export async function tryConnect(host: string, port: number): Promise<string | undefined> {
  const socket = connect({ host, port, signal: AbortSignal.timeout(TIMEOUT) });
  try {
    await once(socket, 'connect');
    return undefined;
  } catch (error) {
    return failureOf(error);
  } finally {
    socket.destroy();
  }
}

/** The cluster's certificate is not checked: nothing is sent, and only the status is read. */
export async function tryReadyz(host: string, port: number): Promise<string | undefined> {
  // It is slow to load, and most commands never come here.
  const { get } = await import('node:https');
  const options = { host, port, path: '/readyz', agent: false, rejectUnauthorized: false };
  return new Promise((resolve) => {
    get({ ...options, signal: AbortSignal.timeout(TIMEOUT) }, (response) => {
      resolve(response.statusCode === 200 ? undefined : `/readyz answers ${response.statusCode}`);
      response.destroy();
    }).on('error', (error) => resolve(failureOf(error)));
  });
}
