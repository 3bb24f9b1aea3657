import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { readConfig } from './config.js';
import { startRelay } from './relay.js';

const folder = mkdtempSync(join(tmpdir(), 'relay-'));
const files = (name) => ({ cert: join(folder, `${name}.crt`), key: join(folder, `${name}.key`) });
let backend;

beforeAll(async () => {
  for (const name of ['front', 'back']) {
    const { cert, key } = files(name);
    const request = `req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=${name}`.split(' ');
    execFileSync('openssl', [...request, '-out', cert, '-keyout', key], { stdio: 'ignore' });
  }
  const { cert, key } = files('back');
  backend = https.createServer(
    { cert: readFileSync(cert), key: readFileSync(key) },
    ({ headers, socket }, response) => response.end(JSON.stringify({ headers, sni: socket.servername })),
  );
  backend.on('upgrade', (_, socket) => {
    socket.write('HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n');
    socket.on('error', () => {}).pipe(socket);
  });
  await once(backend.listen(0, '127.0.0.1'), 'listening');
});

afterAll(() => {
  backend.close();
  rmSync(folder, { recursive: true });
});

async function freePort() {
  const probe = net.createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

/** Starts a relay that ends TLS and re-encrypts. Returns a function that asks it, and one that stops it. */
async function relayWith(options, type = 'http') {
  const port = await freePort();
  const stdin = `${type} protocol "p" {\n${options}\n}
relay "r" {
  listen on 127.0.0.1 port ${port}
  protocol "p"
  forward with tls to 127.0.0.1 port ${backend.address().port}
}
`;
  const [relay] = readConfig({ f: '-', D: [] }, { stdin, warn: expect.fail, isLocal: () => true }).relays;
  // The parser would look for the keypair in /etc/ssl.
  const stop = startRelay({
    ...relay,
    listening: { ...relay.listening, tls: true },
    keypairs: [files('front')],
  });
  onTestFinished(stop);
  const ask = (headers) =>
    https.get({
      host: '127.0.0.1',
      port,
      servername: 'front',
      headers,
      ca: readFileSync(files('front').cert),
      agent: false,
    });
  return { ask, stop };
}

async function seenByBackend(request) {
  const [response] = await once(request, 'response');
  return JSON.parse(Buffer.concat(await response.toArray()));
}

const WEBSOCKET = { Connection: 'Upgrade', Upgrade: 'websocket' };

test('sets and appends headers, and sends no SNI', async () => {
  const { ask } = await relayWith(`match request header set "X-Real-IP" value "$REMOTE_ADDR"
match request header append "X-Forwarded-For" value "$REMOTE_ADDR"`);
  expect(await seenByBackend(ask({ 'X-Real-IP': 'forged', 'X-Forwarded-For': '192.0.2.9' }))).toMatchObject({
    headers: { 'x-real-ip': '127.0.0.1', 'x-forwarded-for': '192.0.2.9, 127.0.0.1' },
    sni: false,
  });
});

test.each(['http', 'tcp'])('checks the backend against a CA file: %s', async (type) => {
  const trusting = await relayWith(`tls ca file "${files('back').cert}"`, type);
  expect(await seenByBackend(trusting.ask())).toHaveProperty('headers');
  const distrusting = await relayWith(`tls ca file "${files('front').cert}"`, type);
  await expect(seenByBackend(distrusting.ask())).rejects.toThrow('socket hang up');
});

test('refuses a WebSocket unless told otherwise', async () => {
  const { ask } = await relayWith('return error');
  const [response] = await once(ask(WEBSOCKET), 'response');
  expect(response.resume().statusCode).toBe(403);
});

test('carries a WebSocket until the relay stops', async () => {
  const { ask, stop } = await relayWith('http websockets');
  const [, socket] = await once(ask(WEBSOCKET), 'upgrade');
  socket.write('ping');
  expect(String(await once(socket, 'data'))).toBe('ping');
  stop();
  await once(socket, 'close');
});

test('each request of a session chooses its table, and one that no rule places goes to the first', async () => {
  const ports = [];
  for (const name of ['one', 'two']) {
    const server = http.createServer((_, response) => response.end(name));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close());
    ports.push(server.address().port);
  }
  const port = await freePort();
  const stdin = `table <one> { 127.0.0.1 }
table <two> { 127.0.0.1 }
http protocol "p" {
  return error
  pass request header "Host" value "t*" forward to <two>
  block request header "Host" value "three"
}
relay "r" {
  listen on 127.0.0.1 port ${port}
  protocol "p"
  forward to <one> port ${ports[0]}
  forward to <two> port ${ports[1]}
}
`;
  const [relay] = readConfig({ f: '-', D: [] }, { stdin, warn: expect.fail, isLocal: () => true }).relays;
  onTestFinished(startRelay(relay));
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  const answers = [];
  for (const Host of ['two', 'Two', 'two', 'three']) {
    const request = http.get({ host: '127.0.0.1', port, agent, headers: { Host } });
    const [response] = await once(request, 'response');
    const body = String(await response.toArray());
    answers.push([response.statusCode === 200 ? body : response.statusCode, request.reusedSocket]);
  }
  expect(answers).toEqual([
    ['two', false],
    ['one', true],
    ['two', true],
    [403, true],
  ]);
});
