import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, expect, test } from 'vitest';
import { ignitionPath, ignitionSource, imageSource } from '../../../src/operations/boot/images.ts';

const SUM = createHash('sha256').update('kernel').digest('hex');
const WRONG = '0'.repeat(64);
const folder = mkdtempSync(join(tmpdir(), 'boot-'));
const server = createServer(({ url }, response) => {
  response.statusCode = url === '/kernel' ? 200 : 404;
  response.end('kernel');
}).listen(0, '127.0.0.1');
await once(server, 'listening');
const origin = `http://127.0.0.1:${server.address().port}`;
afterAll(() => {
  server.close();
  rmSync(folder, { recursive: true });
});

function write(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}
write('kernel', 'kernel');
write('empty', '');

async function read(image) {
  const source = await imageSource(join(folder, 'inventory.yaml'), image);
  return [source.sha256, await source.size(), await text(source.read())];
}

test('a file beside the inventory and a URL give the same image', async () => {
  expect(await read({ file: 'kernel' })).toEqual([SUM, 6, 'kernel']);
  expect(await read({ url: `${origin}/kernel`, sha256: SUM })).toEqual([SUM, 6, 'kernel']);
});

test.each([
  [{ file: 'missing' }, 'no such file'],
  [{ file: 'empty' }, 'it is empty'],
  [{ file: '.' }, 'it is not a file'],
  [{ file: 'kernel', sha256: WRONG }, `its SHA-256 checksum is ${SUM}`],
  [{ url: `${origin}/kernel`, sha256: WRONG }, `its SHA-256 checksum is ${SUM}`],
  [{ url: `${origin}/gone?token=secret`, sha256: SUM }, '/gone: cannot be read: the server answers 404'],
])('a bad image is refused with its cause (%#)', async (image, cause) => {
  await expect(read(image)).rejects.toThrow(cause);
});

test.each([
  ['ocp1', 'control-plane', 'master.ign'],
  ['worker', 'control-plane', 'master.ign'],
  ['infra1', 'infra', 'worker.ign'],
  ['bootstrap', 'bootstrap', 'bootstrap.ign'],
  ['special', 'worker', 'special.ign'],
])('%s, of role %s, gets %s', (name, role, file) => {
  for (const one of ['worker.ign', 'special.ign']) write(one, '{}');
  expect(basename(ignitionPath(folder, name, role))).toBe(file);
});

test.each(['{"ignition":{"version":"3.2.0"},"key":"secret', '{"key":"secret"}', 'variant: secret'])(
  '%s is no ignition file, and is not quoted',
  async (content) => {
    const { message } = await ignitionSource(write('bad.ign', content)).catch((error) => error);
    expect(message).toContain('is not an ignition file');
    expect(message).not.toContain('secret');
  },
);
