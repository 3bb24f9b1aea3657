// Two clusters and a plain web server, reached by name through one front address.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { blockAll, succeed } from '../e2e/serving.js';
import { startLab, until, WORK } from '../lab/harness.js';
import { LAB } from '../lab/layout.js';

const FRONT = '192.0.2.90';
const WEB = '192.0.2.50';
/** Answers with the headers that it got. */
const WEB_SERVER = `http.createServer((request, response) => request.resume().on('end', () =>
  response.end('web ' + JSON.stringify(request.headersDistinct)))).listen(8080, () => console.log('ready'))`;

let lab;
let stock;

const certify = (name, hostnames) =>
  lab.sh(
    'operator',
    `openssl req -x509 -newkey rsa:2048 -nodes -days 400 -subj /CN=${name} -keyout ${name}.key -out ${name}.crt \
      -addext 'subjectAltName=${hostnames.map((host) => `DNS:${host}`).join()}'`,
  );

const request = (host, ...headers) => ['GET / HTTP/1.1', `Host: ${host}`, ...headers, '', ''].join('\r\n');
const last = (host, ...headers) => request(host, 'Connection: close', ...headers);

async function http(input, { from = 'routed-client', to = FRONT } = {}) {
  return (await lab.on(from, `nc -w 5 ${to} 80`, { input })).stdout;
}

/** Trusts only the site's certificate. */
async function https(site, input) {
  const name = `-servername ${site}.example.org -CAfile ${WORK}/${site}.crt`;
  const client = `timeout 10 openssl s_client -quiet -verify_return_error ${name} -connect ${FRONT}:443`;
  return (await lab.on('routed-client', client, { input })).stdout;
}

beforeAll(async () => {
  lab = await startLab();
  await blockAll(lab);
  stock = await lab.state('gw1');
  await Promise.all([
    ...['api', 'mcs'].map((service) => lab.backend('worker1', service, 'up')),
    certify('shop', ['shop.example.org', '*.shop.example.org']),
    certify('wiki', ['wiki.example.org']),
    lab.spawnOn('lan-client', `${process.execPath} -e "${WEB_SERVER}"`).waitFor('ready'),
  ]);
  await lab.changeInventory((inventory) => {
    const [{ baseDomain, network }] = inventory.clusters;
    const nodes = [{ name: 'worker1', address: '192.0.2.81', role: 'control-plane' }];
    const vips = { apiVip: '192.0.2.88', ingressVip: '192.0.2.89' };
    inventory.clusters.push({ name: 'test', baseDomain, network, ...vips, nodes });
    const tls = (name) => ({ certificate: `${name}.crt`, key: `${name}.key` });
    inventory.front = {
      vip: FRONT,
      publish: true,
      sites: [
        {
          name: 'shop',
          hostnames: ['shop.example.org', '*.shop.example.org'],
          cluster: inventory.clusters[0].name,
          tls: { ...tls('shop'), backendCa: `${LAB}/tls.crt` },
        },
        { name: 'staging', hostnames: 'staging.shop.example.org', cluster: 'test' },
        { name: 'wiki', hostnames: 'wiki.example.org', backends: WEB, port: 8080, tls: tls('wiki') },
      ],
    };
  });
  await succeed(lab, 'apply');
});
afterAll(() => lab?.stop());

test('each name reaches its own site, on port 80, on 443 and from the WAN', async () => {
  await until(async () => {
    expect(await http(last('a.shop.example.org'))).toMatch(/ocp\d 192.0.2.1\n/);
    expect(await http(last('Staging.shop.example.org:80'))).toContain('worker1 192.0.2.1\n');
    expect(await https('shop', last('shop.example.org'))).toMatch(/ocp\d 192.0.2.1\n/);
    expect(await https('wiki', last('wiki.example.org'))).toContain('web {');
  }, 30);
  expect(await http(last('wiki.example.org'), { from: 'wan-client', to: '203.0.113.2' })).toContain('web {');
  for (const name of ['wiki.example.org', 'a.shop.example.org'])
    expect((await lab.dig('lan-client', name)).answers).toEqual([FRONT]);
});

test("an unknown name, or one without a certificate on 443, gets an error page and no site's content", async () => {
  expect(await http(last('other.example.org'))).toMatch(/^HTTP\/1.0 403 [^]*No site of this name/);
  expect(await https('shop', last('staging.shop.example.org'))).toMatch(/^HTTP\/1.0 403 /);
});

test("a WebSocket passes both relays, and the backend learns the client's address", async () => {
  const upgrade = request('shop.example.org', 'Connection: Upgrade', 'Upgrade: websocket');
  await lab.write('operator', 'upgrade', upgrade);
  const client = lab.spawnOn(
    'routed-client',
    `openssl s_client -quiet -connect ${FRONT}:443 <${WORK}/upgrade`,
  );
  await client.waitFor(/HTTP\/1.1 101 [^]*ocp\d/, 20);
  client.kill('SIGTERM');
  const seen = await https('wiki', last('wiki.example.org', 'X-Forwarded-For: 192.0.2.99'));
  expect(seen).toContain('"x-real-ip":["198.51.100.50"]');
  expect(seen).not.toContain('192.0.2.99');
});

test('status shows the sites and their certificates, verify passes, and nothing is left to do', async () => {
  const status = await succeed(lab, 'status');
  expect(status).toMatch(/wiki-front443 +192.0.2.90:443 +192.0.2.50 +up/);
  expect(status).toMatch(/site wiki +\d{4}-\d\d-\d\d +in 399 days/);
  const { stdout } = await lab.run('verify', '--json');
  const verdicts = JSON.parse(stdout).checks.filter(({ clause }) => clause === 'services');
  expect(verdicts.map(({ result }) => result)).toEqual(['pass', 'pass']);
  expect(await lab.run('plan', '--check')).toMatchObject({ status: 0 });
});

test('a drained node leaves its sites, and a site without a member does not fall to a wildcard', async () => {
  await succeed(lab, 'drain', 'worker1', '--force');
  expect(await http(last('staging.shop.example.org'))).toMatch(/^HTTP\/1.0 502 /);
  await succeed(lab, 'undrain', 'worker1');
  await until(async () => expect(await http(last('staging.shop.example.org'))).toContain('worker1'), 30);
});

test('a change that empties a site is refused; forced, it can be rolled back', async () => {
  await lab.editInventory((text) => text.replace('8080', '8081'));
  const refused = await lab.run('apply');
  expect(refused.status).toBe(1);
  expect(refused.stderr).toContain('wiki-front80 is serving on 192.0.2.90:80');
  await succeed(lab, 'apply', '--force');
  expect(await http(last('wiki.example.org'))).toMatch(/^HTTP\/1.0 502 /);
  await succeed(lab, 'rollback');
  await until(async () => expect(await https('wiki', last('wiki.example.org'))).toContain('web {'), 30);
});

test('destroy takes the address, the keys and the login class away', async () => {
  await succeed(lab, 'destroy', '--yes');
  const { files, interfaces } = await lab.state('gw1');
  expect(Object.keys(files).filter((path) => /ocpgw|login.conf.d\/./.test(path))).toEqual([]);
  expect(interfaces).toEqual(stock.interfaces);
});
