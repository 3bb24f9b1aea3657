// An address with its prefix length is `{ address, length, family }`; the family is `inet` or `inet6`.
import ipaddr from 'ipaddr.js';

const kind = (family) => (family === 'inet6' ? ipaddr.IPv6 : ipaddr.IPv4);
const cidr = ({ address, length }) => `${address}/${length}`;

export const familyOf = (text) => (text.includes(':') ? 'inet6' : 'inet');
export const hostLength = (family) => (family === 'inet6' ? 128 : 32);
export const maskOf = (length, family) => kind(family).subnetMaskFromPrefixLength(length).toString();
export const networkOf = (prefix) => kind(prefix.family).networkAddressFromCIDR(cidr(prefix)).toString();
export const broadcastOf = (prefix) => ipaddr.IPv4.broadcastAddressFromCIDR(cidr(prefix)).toString();
export const bytesOf = (address) => Buffer.from(ipaddr.parse(address).toByteArray());

export const contains = (prefix, address) =>
  familyOf(address) === prefix.family && ipaddr.parse(address).match(ipaddr.parseCIDR(cidr(prefix)));

/** Leaves `length` undefined when the text has none, and returns nothing when it is no address. */
export function parsePrefix(text, family = familyOf(text)) {
  const [, address, length] = /^([^/]+)(?:\/(\d+))?$/.exec(text) ?? [];
  const valid =
    family === 'inet6' ? ipaddr.IPv6.isValid(address) : ipaddr.IPv4.isValidFourPartDecimal(address);
  if (!valid || length > hostLength(family)) return undefined;
  return { address: ipaddr.parse(address).toString(), length: length && Number(length), family };
}

/** Takes a dotted or a hexadecimal mask. */
export const lengthOfMask = (text) =>
  (ipaddr.IPv4.isValid(text) ? ipaddr.IPv4.parse(text).prefixLengthFromSubnetMask() : null) ?? undefined;

export function defaultLength({ address, family }) {
  if (family === 'inet6') return 64;
  const [first] = bytesOf(address);
  if (first < 128) return 8;
  return first < 192 ? 16 : 24;
}

export function linkLocal(mac) {
  const [a, b, c, d, e, f] = Buffer.from(mac.replaceAll(':', ''), 'hex');
  return ipaddr.fromByteArray([0xfe, 0x80, 0, 0, 0, 0, 0, 0, a ^ 2, b, c, 0xff, 0xfe, d, e, f]).toString();
}
