// What a node says over HTTP.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import { createRequire } from 'node:module';
import { LAB } from '../layout.js';

export const TLS_PORTS = [443, 6443, 22623];
const TLS_HANDSHAKE = 0x16;
const LIMITLESS = { keepAliveTimeout: 0, requestTimeout: 0, headersTimeout: 0 };
const WEBSOCKET_GUID = '258EAFA5-E914-47DA-95CA-C5AB0DC85B11';

const clientOf = (socket) => socket.remoteAddress?.replace(/^::ffff:/, '');

function health(port, { method, url }, healthy) {
  const path = url.split('?')[0];
  if (port === 6443 && ['/readyz', '/healthz', '/livez'].includes(path)) {
    if (method !== 'GET') return [403, 'forbidden'];
    return healthy || path !== '/readyz' ? [200, 'ok'] : [500, '[-]shutdown failed\nreadyz check failed\n'];
  }
  if ([22623, 22624].includes(port) && path === '/healthz') return [healthy ? 200 : 500, ''];
  if (port === 1936 && path === '/healthz') return [200, 'ok'];
  if (port === 1936 && path === '/healthz/ready') return healthy ? [200, 'ok'] : [500, 'not ready\n'];
  if (port === 30080 && path === '/healthz') return healthy ? [200, 'ok'] : [503, 'not ready\n'];
}

function respond(service, port, request, response) {
  const identity = `${service.node} ${clientOf(request.socket)}\n`;
  if (request.url === '/stream') {
    const timer = setInterval(() => response.write(identity), 200);
    return response.on('close', () => clearInterval(timer));
  }
  const [status, body] =
    health(port, request, service.state !== 'unhealthy') ??
    (request.url === '/' ? [200, identity] : [404, 'not found\n']);
  response.writeHead(status, { 'Content-Type': 'text/plain', 'Content-Length': body.length }).end(body);
}

/** Completes the WebSocket handshake, sends the node's name as a text frame, and then echoes bytes. */
function upgrade({ node }, request, socket) {
  const accept = createHash('sha1').update(`${request.headers['sec-websocket-key']}${WEBSOCKET_GUID}`);
  socket.write('HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n');
  socket.write(`Sec-WebSocket-Accept: ${accept.digest('base64')}\r\n\r\n`);
  socket.write(Buffer.from([0x81, node.length, ...Buffer.from(node)]));
  socket.on('error', () => {}).pipe(socket);
}

function createServer(service, port) {
  // Loading TLS is the larger part of a node's start, so it waits for the first caller.
  const server = TLS_PORTS.includes(port)
    ? createRequire(import.meta.url)('node:https').createServer({
        ...LIMITLESS,
        key: readFileSync(`${LAB}/tls.key`),
        cert: readFileSync(`${LAB}/tls.crt`),
      })
    : http.createServer(LIMITLESS);
  return server
    .on('request', (...args) => respond(service, port, ...args))
    .on('upgrade', (...args) => upgrade(service, ...args));
}

/** Returns the handler of a port's connections. */
export function webServer(service, port) {
  let server;
  const serve = (socket) => (server ??= createServer(service, port)).emit('connection', socket);
  if (!TLS_PORTS.includes(port)) return serve;
  // Plain HTTP on a TLS port gets a 400, which is also the cheap exchange that a load makes.
  return (socket) =>
    socket.once('readable', () => {
      const first = socket.read();
      if (first?.[0] === TLS_HANDSHAKE) {
        socket.unshift(first);
        return serve(socket);
      }
      socket.resume().end(`HTTP/1.0 400 Bad Request\r\n\r\n${service.node} ${clientOf(socket)}\n`);
    });
}
