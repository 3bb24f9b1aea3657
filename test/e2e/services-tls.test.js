import { afterAll, beforeAll, expect, test } from 'vitest';
import { startLab, WORK } from '../lab/harness.js';
import { LAB } from '../lab/layout.js';
import { blockAll, succeed, WORKER1 } from './serving.js';

const VIP = '192.0.2.78';
const KEY = '/etc/ssl/private/ocpgw-plain.key';
const GET = 'GET / HTTP/1.1\r\nHost: shop.example.org\r\nConnection: close\r\n\r\n';

let lab;
let printed;

const certify = (name) =>
  lab.sh(
    'operator',
    `openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=shop.example.org -keyout ${name}.key -out ${name}.crt`,
  );

/** One exchange that trusts only the service's certificate. */
async function exchange(port, request, { certificate = 'shop', from = 'routed-client', to = VIP } = {}) {
  const client = `openssl s_client -quiet -verify_return_error -CAfile ${WORK}/${certificate}.crt`;
  return (await lab.on(from, `timeout 3 ${client} -connect ${to}:${port}`, { input: request })).stdout;
}

beforeAll(async () => {
  lab = await startLab();
  await blockAll(lab);
  await Promise.all(['shop', 'other'].map(certify));
  const tls = { certificate: 'shop.crt', key: 'shop.key' };
  const service = { vip: VIP, backends: [WORKER1.address], targetPort: 443 };
  await lab.changeInventory((inventory) => {
    inventory.services = [
      { ...service, name: 'plain', port: 443, targetPort: 30080, tls, publish: true },
      { ...service, name: 'secure', port: 8443, tls: { ...tls, backendCa: `${LAB}/tls.crt` } },
      { ...service, name: 'distrusted', port: 9443, tls: { ...tls, backendCa: 'other.crt' } },
      { ...service, name: 'seen', port: 7443, targetPort: 9000, check: 'icmp', tls },
    ];
  });
  printed = (await succeed(lab, 'plan')) + (await succeed(lab, 'apply'));
});
afterAll(() => lab?.stop());

test("TLS ends with the user's certificate, and plain HTTP goes on", async () => {
  expect(await exchange(443, GET)).toContain('worker1 192.0.2.1\n');
  expect(await exchange(443, GET, { certificate: 'other' })).toBe('');
});

test('only the published service answers on the WAN address', async () => {
  const outside = { from: 'wan-client', to: '203.0.113.2' };
  expect(await exchange(443, GET, outside)).toContain('worker1 192.0.2.1\n');
  expect(await exchange(8443, GET, outside)).toBe('');
  expect(await exchange(443, GET, { from: 'wan-client' })).toBe('');
});

test('re-encryption is checked against the CA', async () => {
  expect(await exchange(8443, GET)).toContain('worker1 192.0.2.1\n');
  expect(await exchange(9443, GET)).not.toContain('worker1');
});

test('WebSockets pass', async () => {
  const headers = [
    'Connection: Upgrade',
    'Upgrade: websocket',
    'Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==',
  ];
  const request = ['GET / HTTP/1.1', 'Host: shop.example.org', ...headers, '', ''].join('\r\n');
  expect(await exchange(443, request)).toMatch(/^HTTP\/1.1 101 [^]*worker1/);
});

test("the backend learns the client's address, whatever the client claims", async () => {
  const backend = lab.spawnOn('worker1', 'nc -lvn 9000');
  await backend.waitFor('Listening');
  await exchange(7443, GET.replace('Host:', 'X-Forwarded-For: 192.0.2.99\r\nHost:'));
  expect(backend.stdout.match(/^X-Forwarded-For: .*/gm)).toEqual(['X-Forwarded-For: 198.51.100.50']);
});

test('the key is installed 0600, and never shown', async () => {
  const key = await lab.read('operator', `${WORK}/shop.key`);
  expect(await lab.read('gw1', KEY)).toBe(key);
  expect((await lab.state('gw1')).files[KEY]).toMatchObject({ mode: '600', owner: '0:0' });
  expect(printed).not.toContain(key.split('\n')[5]);
});

test('a new certificate is served after a restart, of which the plan warns', async () => {
  await certify('shop');
  expect(await succeed(lab, 'plan')).toContain('restarting relayd interrupts plain-tcp');
  await succeed(lab, 'apply');
  expect(await exchange(443, GET)).toContain('worker1');
});

test('the key goes with its service', async () => {
  await lab.changeInventory((inventory) => delete inventory.services);
  await succeed(lab, 'apply');
  expect(Object.keys((await lab.state('gw1')).files).filter((path) => path.includes('ocpgw-'))).toEqual([]);
});
