import { execFileSync } from 'node:child_process';
import { createPrivateKey, generateKeyPairSync, X509Certificate } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { parseInventory } from '../../src/inventory/read.ts';
import { readSecrets } from '../../src/inventory/secrets.ts';
import { example, problemsOf, scratch } from './examples.ts';

afterEach(() => vi.unstubAllEnvs().useRealTimers());

function secretsOf(text, files = {}) {
  const at = scratch();
  for (const [name, content] of Object.entries(files)) writeFileSync(at(name), content);
  return readSecrets(parseInventory(text, 'i.yaml'), at('i.yaml'));
}

describe('the CARP password', () => {
  test('comes from the environment, or from a file beside the inventory', () => {
    vi.stubEnv('OCPGW_CARP_PASSWORD', 'a'.repeat(19));
    expect(secretsOf(example('pair'))).toEqual({ 'carp-password': 'a'.repeat(19) });
    const text = example('pair').replace('env: OCPGW_CARP_PASSWORD', 'file: pw');
    expect(secretsOf(text, { pw: '\ufeffhunter2\r\n' })).toEqual({ 'carp-password': 'hunter2' });
    expect(() => secretsOf(text)).toThrow(/pw: there is no such file/);
  });

  test.each([
    [undefined, /not set/],
    ['', /empty/],
    ['hunter2'.padEnd(20, 'x'), /longer than the 19/],
    ...[' ', '\n', '#', '$', '"', "'", '\\', '*', ';', '~', 'é'].map((char) => [`hunter2${char}x`, /unsafe/]),
  ])('%j is refused, and not shown', (password, cause) => {
    vi.stubEnv('OCPGW_CARP_PASSWORD', password);
    const problems = problemsOf(() => secretsOf(example('pair')));
    expect(problems).toMatchObject([{ place: '$OCPGW_CARP_PASSWORD', cause: expect.stringMatching(cause) }]);
    expect(JSON.stringify(problems)).not.toContain('hunter2');
  });
});

describe('TLS files', () => {
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=wiki.example.com -days 2 -keyout -';
  const both = execFileSync('openssl', request.split(' '), { encoding: 'utf8', stdio: 'pipe' });
  const crt = new X509Certificate(both).toString();
  const pem = (key, options = {}) => key.export({ type: 'pkcs8', format: 'pem', ...options });
  const key = pem(createPrivateKey(both));
  const locked = { cipher: 'aes-128-cbc', passphrase: 'hunter2' };
  const text = `${example('compact')}services:
  - { name: wiki, vip: 192.0.2.78, port: 443, backends: 192.0.2.9, tls: { certificate: crt, key: key, backendCa: ca } }`;

  test('a file with both parts gives the key to the key alone', () => {
    expect(secretsOf(text, { crt: both, key: both, ca: both.replaceAll('\n', '\r\n') })).toEqual({
      'tls-wiki-certificate': crt,
      'tls-wiki-key': key,
      'tls-wiki-ca': crt,
    });
  });

  test.each([
    [/does not belong/, { key: pem(generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey) }],
    [/only RSA/, { key: pem(generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey) }],
    [/encrypted/, { key: pem(createPrivateKey(key), locked) }],
    [/encrypted/, { key: pem(createPrivateKey(key), { ...locked, type: 'pkcs1' }) }],
    [/no readable private key/, { key: crt }],
    [/crt: .*no readable certificate/, { crt: key }],
    [/ca: .*no readable certificate/, { ca: crt.replace('MII', 'AAA') }],
  ])('refuses: %s', (cause, files) => {
    expect(() => secretsOf(text, { crt, key, ca: crt, ...files })).toThrow(cause);
  });

  test("a site's certificate must cover its names", () => {
    const site = (hostnames) => `${example('compact')}front:
  vip: 192.0.2.90
  sites: [{ name: wiki, hostnames: ${hostnames}, cluster: ocp, tls: { certificate: crt, key: key } }]`;
    expect(secretsOf(site('wiki.example.com'), { crt, key })).toHaveProperty(['tls-site.wiki-key'], key);
    expect(() => secretsOf(site('[wiki.example.com, "*.wiki.example.com"]'), { crt, key })).toThrow(
      'is not valid for *.wiki.example.com',
    );
  });

  test('refuses an expired certificate', () => {
    vi.setSystemTime(Date.now() + 3 * 86400_000);
    expect(() => secretsOf(text, { crt, key, ca: crt })).toThrow(/expired on/);
  });
});
