import { isIPv4, isIPv6 } from 'node:net';
import ipaddr from 'ipaddr.js';

/** The addresses from `first` to `last`, as numbers. IPv6 lies above all of IPv4, so the families never meet. */
export interface AddressRange {
  readonly first: bigint;
  readonly last: bigint;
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

/** A plan sets every address against every network, and parsing them each time was most of its work. */
const parsedRanges = new Map<string, AddressRange>();
/** `sync --watch` runs for months, so the cache must not grow for ever. */
const MOST_PARSED_RANGES = 100_000;

/** What an address, a network or a range (`first-last`) covers. The text must have passed its field's check. */
export function rangeOf(text: string): AddressRange {
  let range = parsedRanges.get(text);
  if (range) return range;
  if (parsedRanges.size >= MOST_PARSED_RANGES) parsedRanges.clear();
  parsedRanges.set(text, (range = parseRange(text)));
  return range;
}

function parseRange(text: string): AddressRange {
  const [from = '', to] = text.split('-');
  if (to) return { first: toNumber(from), last: toNumber(to) };
  const [address = '', prefix] = text.split('/');
  const hostBits = prefix ? BigInt((isIpv6(address) ? 128 : 32) - Number(prefix)) : 0n;
  const mask = (1n << hostBits) - 1n;
  const value = toNumber(address);
  return { first: value & ~mask, last: value | mask };
}

export function inAddressRange({ first, last }: AddressRange, address: string): boolean {
  const value = rangeOf(address).first;
  return first <= value && value <= last;
}

export function contains(network: string, address: string): boolean {
  return inAddressRange(rangeOf(network), address);
}

export function overlap(a: AddressRange, b: AddressRange): boolean {
  return a.first <= b.last && b.first <= a.last;
}

/** The addresses of a range, lowest first. */
export function* addressesIn(range: string): Generator<string> {
  const { first, last } = rangeOf(range);
  for (let value = first; value <= last; value++) yield fromNumber(value);
}

/** Returns an address in its canonical spelling. Other text is returned unchanged. */
export function canonical(word: string): string {
  return ipaddr.IPv6.isValid(word) ? ipaddr.parse(word).toString() : word;
}

export function networkOf(address: string, prefix: number): string {
  const family = address.includes(':') ? ipaddr.IPv6 : ipaddr.IPv4;
  return `${family.networkAddressFromCIDR(`${address}/${prefix}`).toString()}/${prefix}`;
}

export const isLoopback = (address: string) => address === '::1' || address.startsWith('127.');

/** Removes duplicates, and writes a single address without its prefix length. */
export function distinctSources(sources: string[]): string[] {
  return [...new Set(sources.map((source) => (isSingle(source) ? source.split('/')[0]! : source)))];
}

export function isSingle(network: string): boolean {
  return network.endsWith(isIpv6(network) ? '/128' : '/32');
}

/** Whether one address, network or range has every address of another. */
export function covers(outer: string, inner: string): boolean {
  const [wide, narrow] = [rangeOf(outer), rangeOf(inner)];
  return wide.first <= narrow.first && narrow.last <= wide.last;
}

/** Node's isIP would try isIPv6 on every other word, and the first call of that takes milliseconds. */
export const isAddress = (text: string) => (isIpv6(text) ? isIPv6(text) : isIPv4(text));

/** Whether a word of a config file is an address or a network, and not a name. */
export const isNumeric = (word: string) => isAddress(word.replace(/\/\d{1,3}$/, ''));
