// The Internet's DNS as the lab has it. The root is signed, so that a stock resolver can validate. Every
// top-level domain is an unsigned delegation, so that answers from a forward zone pass. No other name exists.
import { createPrivateKey, sign } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';

const HEADER = 12;
const TTL = 3600;
const [A, NS, SOA, DS, RRSIG, NSEC, DNSKEY] = [1, 2, 6, 43, 46, 47, 48];
const [NOERROR, NXDOMAIN] = [0, 3];
const ED25519 = 15;

const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part, 'latin1')));
const short = (value) => [value >> 8, value & 255];
const long = (value) => [...short(value >>> 16), ...short(value & 0xffff)];
const name = (...labels) => bytes(...labels.flatMap((label) => [[label.length], label]), [0]);

// The key is 32 zero bytes, in PKCS #8. gateway/bin/unbound-anchor has its public half.
const KEY = createPrivateKey({
  key: bytes(Buffer.from('302e020100300506032b657004220420', 'hex'), Buffer.alloc(32)),
  format: 'der',
  type: 'pkcs8',
});
const KEY_DATA = bytes(short(257), [3, ED25519], Buffer.from(KEY.export({ format: 'jwk' }).x, 'base64url'));
const keySum = KEY_DATA.reduce((sum, byte, index) => sum + (index % 2 ? byte : byte << 8), 0);
const KEY_TAG = (keySum + (keySum >> 16)) & 0xffff;

const record = (labels, type, data) =>
  bytes(name(...labels), short(type), short(1), long(TTL), short(data.length), data);

/** A record and its signature, as RFC 4034 lays them out. */
function signed(labels, type, data) {
  const now = Math.floor(Date.now() / 1000);
  const validity = [...long(now + 86400), ...long(now - 86400)];
  const about = bytes(short(type), [ED25519, labels.length], long(TTL), validity, short(KEY_TAG), name());
  const plain = record(labels, type, data);
  return [plain, record(labels, RRSIG, bytes(about, sign(null, bytes(about, plain), KEY)))];
}

const SERVER = ['root', 'example'];
const ROOT = {
  [NS]: name(...SERVER),
  [SOA]: bytes(name(...SERVER), name(...SERVER), ...[1, TTL, TTL, TTL, TTL].map(long)),
  [DNSKEY]: KEY_DATA,
};

// NSEC bitmaps. Both have NS, RRSIG and NSEC; the root's has SOA and DNSKEY too.
const ROOT_TYPES = [0, 7, 0x22, 0, 0, 0, 0, 0x03, 0x80];
const DELEGATION_TYPES = [0, 6, 0x20, 0, 0, 0, 0, 0x03];

/** Proves which types the root or a top-level domain has, and says nothing of any other name. */
function denial(labels) {
  const types = labels.length === 0 ? ROOT_TYPES : DELEGATION_TYPES;
  const next = name(`${labels[0] ?? ''}\0`);
  return [...signed([], SOA, ROOT[SOA]), ...signed(labels, NSEC, bytes(next, types))];
}

function lookUp(labels, type) {
  if (labels.length > 1) return { status: NXDOMAIN };
  if (labels.length === 1) return type === DS ? { authority: denial(labels) } : {};
  if (!ROOT[type]) return { authority: denial(labels) };
  const additional = type === NS ? [record(SERVER, A, [203, 0, 113, 1])] : [];
  return { answers: signed([], type, ROOT[type]), additional };
}

function answer(query) {
  const labels = [];
  let at = HEADER;
  for (; query[at]; at += query[at] + 1)
    labels.push(query.toString('latin1', at + 1, at + 1 + query[at]).toLowerCase());
  const found = lookUp(labels, (query[at + 1] << 8) | query[at + 2]);
  const { status = NOERROR, answers = [], authority = [], additional = [] } = found;
  const sections = [[query.subarray(HEADER, at + 5)], answers, authority, additional];
  const counts = sections.map(({ length }) => short(length));
  return bytes(query.subarray(0, 2), [0x84, status], ...counts, ...sections.flat());
}

export async function serveRoot() {
  const socket = createSocket('udp4', (query, from) => socket.send(answer(query), from.port, from.address));
  await once(socket.bind(53), 'listening');
}
