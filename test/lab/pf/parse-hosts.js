// Lists, addresses, ports and translation pools in pf.conf.
// A host is { kind, not } with kind any, network, range, table, dynamic, no-route or urpf-failed.
import { createHash, randomBytes } from 'node:crypto';
import { masked, parseNetwork } from './addresses.js';
import { networksOf } from './interfaces.js';
import { ParseError, unmodelled } from './lexer.js';
import { hostAddresses, portNumber } from './names.js';

export const ANY = { kind: 'any' };
const MODIFIERS = ['network', 'broadcast', 'peer', '0'];

/** One item, or several in braces. */
export function list(lexer, item) {
  if (!lexer.accept('{')) return [item()].flat();
  const items = [];
  lexer.skipNewlines();
  do {
    items.push(...list(lexer, item));
    lexer.skipNewlines();
    lexer.accept(',');
    lexer.skipNewlines();
  } while (!lexer.accept('}'));
  return items;
}

export function tableName(lexer) {
  lexer.expect('<');
  const name = lexer.string();
  lexer.expect('>');
  if (name.length > 31) throw new ParseError('table name too long, max 31 chars');
  return name;
}

/** The networks that an address, an interface or a host name stands for now. */
export function resolveNetworks(text, interfaces) {
  const literal = parseNetwork(text);
  if (literal) return [literal];
  const [written, bits] = text.split('/');
  const [name, ...modifiers] = written.split(':');
  if (!modifiers.every((modifier) => MODIFIERS.includes(modifier))) return [];
  const found = [...networksOf(interfaces, name, modifiers), ...hostAddresses(written).map(parseNetwork)];
  return bits ? found.map((network) => masked(network, Number(bits))) : found;
}

export function networks(lexer, interfaces) {
  const text = lexer.value() + (lexer.accept('/') ? `/${lexer.number()}` : '');
  const found = resolveNetworks(text, interfaces);
  if (found.length > 0) return found.map((network) => ({ kind: 'network', ...network }));
  lexer.warn(`no IP address found for ${text}`);
  throw new ParseError('could not parse host specification');
}

function dynamic(lexer) {
  const [name, ...modifiers] = lexer.string().split(':');
  lexer.expect(')');
  const wrong = modifiers.find((modifier) => !MODIFIERS.includes(modifier));
  if (wrong !== undefined) throw new ParseError(`interface ${name} has bad modifier`);
  if (lexer.at('/')) throw unmodelled('a mask on a dynamic address');
  return { kind: 'dynamic', name, modifiers: MODIFIERS.filter((modifier) => modifiers.includes(modifier)) };
}

function host(lexer, interfaces) {
  if (lexer.at('<')) return [{ kind: 'table', name: tableName(lexer) }];
  if (lexer.accept('(')) return [dynamic(lexer)];
  if (lexer.at('route')) throw unmodelled('a route label');
  const found = networks(lexer, interfaces);
  if (!lexer.accept('-')) return found;
  const [{ af, value }] = found;
  return [{ kind: 'range', af, value, last: networks(lexer, interfaces)[0].value }];
}

export function hosts(lexer, interfaces) {
  return list(lexer, () => {
    if (lexer.accept('any')) return ANY;
    const not = Boolean(lexer.accept('!'));
    const special = lexer.accept('no-route', 'urpf-failed');
    return (special ? [{ kind: special }] : host(lexer, interfaces)).map((found) => ({ ...found, not }));
  });
}

function port(text) {
  const number = /^-?\d+$/.test(text) ? Number(text) : portNumber(text);
  if (number === undefined) throw new ParseError(`unknown port ${text}`);
  if (number < 0 || number > 65535) throw new ParseError(`illegal port value ${text}`);
  return number;
}

/** A test of a port or a user: { op, values }. */
export function comparison(lexer, toNumber = port) {
  const unary = lexer.accept('=', '!=', '<', '<=', '>', '>=');
  const values = lexer.value().split(':').map(toNumber);
  if (values.length > 1) return { op: ':', values };
  const binary = !unary && lexer.accept('<>', '><');
  return binary ? { op: binary, values: [...values, toNumber(lexer.value())] } : { op: unary ?? '=', values };
}

/** A source-hash key as 32 hexadecimal digits. pfctl and relayd derive it alike. */
export function hashKey(text) {
  if (text === undefined) return randomBytes(16).toString('hex');
  if (!text.startsWith('0x')) return createHash('md5').update(text, 'latin1').digest('hex');
  if (text.length !== 34) throw new ParseError('hex key must be 128 bits (32 hex digits) long');
  if (!/^0x[0-9a-f]+$/i.test(text)) throw new ParseError('invalid hex key');
  return text.slice(2).toLowerCase();
}

/** What follows nat-to or rdr-to. */
export function pool(lexer, interfaces) {
  const result = { hosts: list(lexer, () => host(lexer, interfaces)) };
  if (lexer.accept('port')) {
    const text = lexer.value();
    if (text.includes(':')) throw unmodelled('translation to a port range');
    result.port = port(text);
  }
  for (;;) {
    if (lexer.at('bitmask', 'weight')) throw unmodelled(lexer.peek().text);
    if (lexer.accept('sticky-address')) result.sticky = true;
    else if (lexer.accept('static-port')) result.staticPort = true;
    else if (lexer.at('round-robin', 'least-states', 'random', 'source-hash')) {
      if (result.type) throw new ParseError('pool type cannot be redefined');
      result.type = lexer.next().text;
      if (result.type === 'source-hash')
        result.key = hashKey(lexer.has('string') ? lexer.string() : undefined);
    } else return result;
  }
}
