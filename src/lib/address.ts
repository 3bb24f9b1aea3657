import ipaddr from 'ipaddr.js';

/** The addresses from `first` to `last`, as numbers. IPv6 lies above all of IPv4, so the families never meet. */
export interface Span {
  first: bigint;
  last: bigint;
}

const IPV6 = 1n << 128n;

export function isIpv6(address: string): boolean {
  return address.includes(':');
}

export function toNumber(address: string): bigint {
  if (!isIpv6(address)) return BigInt(address.split('.').reduce((sum, byte) => sum * 256 + Number(byte), 0));
  return ipaddr.IPv6.parse(address).parts.reduce((sum, part) => (sum << 16n) | BigInt(part), 1n);
}

export function fromNumber(value: bigint): string {
  const hex = (value % IPV6).toString(16).padStart(value < IPV6 ? 8 : 32, '0');
  return ipaddr.fromByteArray([...Buffer.from(hex, 'hex')]).toString();
}

/** What an address, a network or a range (`first-last`) covers. The text must have passed its field's check. */
export function span(text: string): Span {
  const [from = '', to] = text.split('-');
  if (to) return { first: toNumber(from), last: toNumber(to) };
  const [address = '', prefix] = text.split('/');
  const hostBits = prefix ? BigInt((isIpv6(address) ? 128 : 32) - Number(prefix)) : 0n;
  const mask = (1n << hostBits) - 1n;
  const value = toNumber(address);
  return { first: value & ~mask, last: value | mask };
}

export function within({ first, last }: Span, address: string): boolean {
  const value = toNumber(address);
  return first <= value && value <= last;
}

export function contains(network: string, address: string): boolean {
  return within(span(network), address);
}

export function overlap(a: Span, b: Span): boolean {
  return a.first <= b.last && b.first <= a.last;
}

/** The addresses of a range, lowest first. */
export function* addressesIn(range: string): Generator<string> {
  const { first, last } = span(range);
  for (let value = first; value <= last; value++) yield fromNumber(value);
}
