// From what a person typed to the one spelling that the rest of the program sees.
// Whatever passes here is safe in a config line and as a shell word.
import { isIPv4, isIPv6 } from 'node:net';
import { fromNumber, isIpv6, rangeOf, toNumber } from '../lib/address.ts';
import { txtData } from '../lib/domain.ts';

export class BadValue extends Error {
  readonly fix: string;

  constructor(cause: string, fix: string) {
    super(cause);
    this.fix = fix;
  }
}

/** A value as a message shows it: quoted, short, and with nothing invisible. */
export function shown(text: string): string {
  const short = text.length > 70 ? `${text.slice(0, 67)}...` : text;
  return JSON.stringify(short).replace(
    /(?! )[\p{C}\p{Z}]/gu,
    (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`,
  );
}

export function matching(pattern: RegExp, what: string, fix: string) {
  return (text: string): string => {
    if (!pattern.test(text)) throw new BadValue(`${shown(text)} is not ${what}`, fix);
    return text;
  };
}

function anyAddress(text: string): string {
  if (isIPv4(text)) return text;
  if (isIPv6(text) && /^[\da-f:]+$/i.test(text)) return fromNumber(toNumber(text));
  const plain = text.replace(/\b0+(?=\d)/g, '');
  if (isIPv4(plain)) {
    throw new BadValue(
      `${shown(text)} has a leading zero, which some programs read as octal`,
      `write ${plain} if that is what you mean`,
    );
  }
  const bare = text.replace(/\/\d+$/, '');
  if (isIPv4(bare) || (bare !== text && isIPv6(bare))) {
    throw new BadValue(`${shown(text)} has a prefix length, but one address is wanted`, `write ${bare}`);
  }
  throw new BadValue(`${shown(text)} is not an IP address`, 'write one like 192.0.2.70 or 2001:db8::70');
}

/** An address that a host on a network can have. */
export function address(text: string): string {
  const result = anyAddress(text);
  if (/^(0|127|22[4-9]|2[3-5]\d)\.|^(::1?$|::ffff:|fe[89ab][\da-f]:|ff[\da-f]{2}:)/.test(result)) {
    throw new BadValue(
      `${result} is a loopback, link-local, multicast or reserved address`,
      'use an ordinary address of the network',
    );
  }
  return result;
}

/** A CIDR block. Host bits are dropped, and a netmask may stand for the length. */
export function network(text: string): string {
  const [, host, length] = /^([^/\s]+) *\/ *([\d.]+)$/.exec(text) ?? [];
  if (!host || !length) {
    throw new BadValue(`${shown(text)} is not a network`, 'write it with its length, like 192.0.2.0/24');
  }
  const base = anyAddress(host);
  const mask = isIPv4(length) && /^(1+)0*$/.exec(toNumber(length).toString(2).padStart(32, '0'));
  const prefix = mask ? mask[1]!.length : /^\d+$/.test(length) ? Number(length) : Infinity;
  const most = isIpv6(base) ? 128 : 32;
  if (prefix > most) {
    throw new BadValue(`${shown(text)} has an impossible prefix length`, `use a length from 0 to ${most}`);
  }
  return `${fromNumber(rangeOf(`${base}/${prefix}`).first)}/${prefix}`;
}

/** An address or a network that clients come from, always as a CIDR block. */
export function source(text: string): string {
  return network(text.includes('/') ? text : `${anyAddress(text)}/${isIpv6(text) ? 128 : 32}`);
}

export function ofFamily(version: 4 | 6, parse: (text: string) => string) {
  return (text: string): string => {
    const result = parse(text);
    if (isIpv6(result) === (version === 6)) return result;
    throw new BadValue(
      `${result} is not IPv${version}`,
      'IPv4 goes in the plain key, and IPv6 in the key of the same name that ends in 6',
    );
  };
}

/** `192.0.2.200-220`, `192.0.2.200-192.0.2.220`, a CIDR block or one address, as `first-last`. */
export function range(text: string): string {
  if (text.includes('/')) {
    const { first, last } = rangeOf(network(text));
    return `${address(fromNumber(first))}-${address(fromNumber(last))}`;
  }
  const [from = '', to = from, ...rest] = text.split(/[-\u2013]/).map((part) => part.trim());
  const first = address(from);
  const last = address(/^[\da-f]+$/i.test(to) ? first.replace(/[^.:]*$/, to) : to);
  if (rest.length > 0 || isIpv6(first) !== isIpv6(last) || toNumber(first) > toNumber(last)) {
    throw new BadValue(`${shown(text)} is not a range of addresses`, 'write one like 192.0.2.200-220');
  }
  return `${first}-${last}`;
}

/** Six bytes between colons or dashes, Cisco's three groups, or twelve digits. Some tools drop leading zeros. */
export function mac(text: string): string {
  const bytes = /^[\da-f]{1,2}([:-])[\da-f]{1,2}(\1[\da-f]{1,2}){4}$/i.test(text)
    ? text.split(/[:-]/)
    : /^[\da-f]{4}([.-]?)[\da-f]{4}\1[\da-f]{4}$/i.test(text) && text.match(/[\da-f]{2}/gi);
  if (!bytes) throw new BadValue(`${shown(text)} is not a MAC address`, 'write one like 52:54:00:a1:b2:c3');
  const result = bytes.map((byte) => byte.padStart(2, '0').toLowerCase()).join(':');
  if (/^.[13579bdf]|^[0:]+$/.test(result)) {
    throw new BadValue(
      `${result} is a multicast or empty MAC address, which no interface has`,
      "copy the address from the node's firmware or BMC",
    );
  }
  return result;
}

const LABEL = /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/i;
const LABEL_RULE = 'use up to 63 letters, digits and hyphens, with no hyphen at either end';

export function label(text: string): string {
  return matching(LABEL, 'a valid name', LABEL_RULE)(text).toLowerCase();
}

export function domain(text: string): string {
  const name = text.replace(/\.$/, '');
  if (name.length > 253 || isIPv4(name) || !name.split('.').every((part) => LABEL.test(part))) {
    throw new BadValue(
      `${shown(text)} is not a domain name`,
      `between the dots, ${LABEL_RULE}; 253 characters in all`,
    );
  }
  return name.toLowerCase();
}

/** A name with its domain. */
export function fullName(text: string): string {
  const name = domain(text);
  if (name.includes('.')) return name;
  throw new BadValue(`${shown(text)} has no domain`, `write the whole name, like ${name}.example.com`);
}

/** A name, or `*.` and a name for that name and everything below it. */
export function recordName(text: string): string {
  return text.startsWith('*.') ? `*.${fullName(text.slice(2))}` : fullName(text);
}

/** Lets the labels of a name start with an underscore, as those of SRV and many TXT records do. */
export function withUnderscores(parse: (text: string) => string) {
  return (text: string): string => {
    try {
      parse(text.replace(/(?<=^|\.)_/g, 'x'));
    } catch {
      // This fails too, and quotes the name as it was typed.
      return parse(text);
    }
    return text.replace(/\.$/, '').toLowerCase();
  };
}

/** The resolver's control program takes lines of up to 2048 characters, which must also hold the record's name. */
const MAX_TXT = 1700;

/** Any text. It goes into a file only as `txtData` spells it. */
export function txt(text: string): string {
  if (text === '' || /\p{C}/u.test(text)) {
    throw new BadValue(`${shown(text)} is not one line of text`, 'write the text on one line');
  }
  if (txtData(text).length <= MAX_TXT) return text;
  throw new BadValue(
    `the text takes ${txtData(text).length} characters in a zone file, and the most is ${MAX_TXT}`,
    'shorten it',
  );
}

/** What ssh would take as a destination. An ssh_config alias keeps its case. */
export function sshHost(text: string): string {
  const bare = text.replace(/^\[(.*)\]$/, '$1');
  // The first call of isIPv6 takes milliseconds.
  if (bare.includes(':') && isIPv6(bare)) return bare;
  if (/^\d+(\.\d+){3}$/.test(text)) return anyAddress(text);
  return matching(
    /^\w[\w.-]{0,252}$/,
    'a host',
    'give an address, a host name or an ssh_config alias; user and port have keys of their own',
  )(text);
}
