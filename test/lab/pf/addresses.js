// IP networks as { af: 4 | 6, value: BigInt, bits }, and sets of them as sorted ranges.
import { isIP, SocketAddress } from 'node:net';

export const WIDTH = { 4: 32, 6: 128 };

/** Reads "192.0.2.1", "10/8" or "2001:db8::/32". Returns undefined for anything else. */
export function parseNetwork(text) {
  const [written, length] = text.split('/');
  const short = length !== undefined && /^\d+(\.\d+){0,2}$/.test(written);
  const address = short ? `${written}.0.0.0`.split('.', 4).join('.') : written;
  const af = isIP(address);
  const bits = length === undefined ? WIDTH[af] : Number(length);
  if (!af || !(bits >= 0 && bits <= WIDTH[af])) return undefined;
  return masked({ af, value: BigInt(`0x${toHex(address)}`), bits: WIDTH[af] }, bits);
}

/** An address's bytes, in hexadecimal. */
export function toHex(address) {
  if (isIP(address) === 4) return Buffer.from(address.split('.').map(Number)).toString('hex');
  const [head, tail = ''] = address
    .replace(/%.*/, '')
    .split('::')
    .map((part) =>
      part.split(':').map((group) => (group.includes('.') ? toHex(group) : group.padStart(4, '0'))),
    )
    .map((groups) => groups.join(''));
  return head.padEnd(32 - tail.length, '0') + tail;
}

const size = ({ af, bits }) => 1n << BigInt(WIDTH[af] - bits);

export const lastOf = (network) => network.value + size(network) - 1n;

export function masked({ af, value }, bits) {
  return { af, value: value - (value % size({ af, bits })), bits };
}

export function formatAddress(af, value) {
  const hex = value.toString(16).padStart(WIDTH[af] / 4, '0');
  if (af === 4) return Buffer.from(hex, 'hex').join('.');
  return new SocketAddress({ address: hex.match(/.{4}/g).join(':'), family: 'ipv6' }).address;
}

export function formatNetwork({ af, value, bits }) {
  return formatAddress(af, value) + (bits < WIDTH[af] ? `/${bits}` : '');
}

export const byAddress = (a, b) => a.af - b.af || Number(a.value - b.value) || a.bits - b.bits;

/** The [first, last] ranges that a table covers: the longest prefix decides, and may be negated. */
export function rangesOf(entries, af) {
  let ranges = [];
  for (const entry of entries.filter((e) => e.af === af).sort((a, b) => a.bits - b.bits)) {
    const [first, last] = [entry.value, lastOf(entry)];
    const apart = ([from, to]) => to < first || from > last;
    const outside = ([from, to]) =>
      [
        [from, first - 1n],
        [last + 1n, to],
      ].filter(([a, b]) => a <= b);
    if (!ranges.every(apart)) ranges = ranges.flatMap((range) => (apart(range) ? [range] : outside(range)));
    if (!entry.not) ranges.push([first, last]);
  }
  return ranges.sort(([a], [b]) => Number(a - b));
}

export const within = (ranges, value) => ranges.some(([first, last]) => first <= value && value <= last);
