// An agent that holds one ed25519-sk key in software, as PROTOCOL.u2f describes it. It listens at its first
// argument, prints the public key, and signs only while the file in its second argument exists: that is the touch.
import { createHash, generateKeyPairSync, sign } from 'node:crypto';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const [socket, finger] = process.argv.slice(2);
const TYPE = 'sk-ssh-ed25519@openssh.com';
const APPLICATION = 'ssh:';
const [FAILURE, LIST, LISTED, SIGN, SIGNED] = [5, 11, 12, 13, 14];
/** The flag for a touch, and the counter. */
const TOUCHED = Buffer.from([1, 0, 0, 0, 1]);

const join = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const sha256 = (data) => createHash('sha256').update(data).digest();
function field(data) {
  const bytes = join([0, 0, 0, 0], data);
  bytes.writeUInt32BE(bytes.length - 4);
  return bytes;
}

const { publicKey, privateKey } = generateKeyPairSync('ed25519');
const point = Buffer.from(publicKey.export({ format: 'jwk' }).x, 'base64url');
const blob = join(field(TYPE), field(point), field(APPLICATION));

async function answer(request) {
  if (request[0] === LIST) return join([LISTED, 0, 0, 0, 1], field(blob), field('token'));
  if (request[0] !== SIGN) return [FAILURE];
  while (!existsSync(finger)) await sleep(20);
  const data = request.subarray(1 + field(blob).length + 4, -4);
  const signature = sign(null, join(sha256(APPLICATION), TOUCHED, sha256(data)), privateKey);
  return join([SIGNED], field(join(field(TYPE), field(signature), TOUCHED)));
}

createServer((client) => {
  let input = Buffer.alloc(0);
  client.on('error', () => {});
  client.on('data', async (chunk) => {
    input = join(input, chunk);
    if (input.length < 4 || input.length < 4 + input.readUInt32BE()) return;
    const request = input.subarray(4);
    input = Buffer.alloc(0);
    client.write(field(await answer(request)));
  });
}).listen(socket, () => console.log(`${TYPE} ${blob.toString('base64')}`));
