// Tables, and their use in a `forward to` line with its check.
import { isIP } from 'node:net';
import { ParseError, unmodelled } from '../pf/lexer.js';
import { hostAddresses, portNumber } from '../pf/names.js';
import { hashKey } from '../pf/parse-hosts.js';

export function address(name, message) {
  const found = isIP(name) ? name : hostAddresses(name)[0];
  if (!found) throw new ParseError(`${message} ${name}`);
  return found;
}

export function port(lexer) {
  lexer.expect('port');
  if (lexer.has('number')) {
    const number = lexer.number();
    if (number <= 0 || number > 65535) throw new ParseError(`invalid port: ${number}`);
    return number;
  }
  const name = lexer.accept('http') ?? lexer.string();
  if (name.includes(':')) throw unmodelled('a port range');
  const number = /^\d+$/.test(name) ? Number(name) : portNumber(name);
  if (!number) throw new ParseError(`unknown port ${name}`);
  return number;
}

function tableName(lexer) {
  lexer.expect('<');
  const name = lexer.string();
  lexer.expect('>');
  if (name.length > 63) throw new ParseError('invalid table name');
  return name;
}

function host(lexer) {
  const name = lexer.string();
  const result = { name, address: address(name, 'invalid host'), retry: 0 };
  while (lexer.at('retry', 'parent', 'priority', 'ip')) {
    const option = lexer.next().text;
    if (option === 'ip') lexer.expect('ttl');
    result[option] = lexer.number();
    if (result[option] < 0) throw new ParseError(`invalid ${option} value: ${result[option]}`);
  }
  return result;
}

export function parseTable(lexer, config) {
  const name = tableName(lexer);
  if (config.templates.has(name)) throw new ParseError(`table ${name} defined twice`);
  const table = { hosts: [], timeout: config.timeout };
  do {
    if (lexer.accept('disable')) table.disabled = true;
    else {
      lexer.expect('{');
      lexer.skipNewlines();
      // Hosts are separated by a comma or by newlines, never both.
      for (let more = true; more;) {
        table.hosts.push(host(lexer));
        if (lexer.accept(',')) continue;
        lexer.skipNewlines();
        more = !lexer.accept('}');
      }
    }
  } while (!lexer.at('\n'));
  if (table.hosts.length === 0) throw new ParseError(`table ${name} has no hosts`);
  config.templates.set(name, table);
}

function httpCheck(lexer, tls) {
  const check = { tls, path: lexer.string(), host: lexer.accept('host') && lexer.string() };
  if (lexer.expect('code', 'digest') === 'code') return { ...check, type: 'code', code: lexer.number() };
  const digest = lexer.string();
  if (digest.length !== 40 && digest.length !== 32) throw new ParseError('invalid http digest');
  return { ...check, type: 'digest', digest };
}

function check(lexer) {
  if (lexer.has('string')) {
    const name = lexer.string();
    if (name !== 'https') throw new ParseError(`invalid check type: ${name}`);
    return httpCheck(lexer, true);
  }
  const type = lexer.expect('icmp', 'tcp', 'tls', 'http', 'script', 'send', 'binary');
  if (type === 'http') return httpCheck(lexer, false);
  if (type === 'script') return { type, path: lexer.string() };
  if (type === 'tls') return { type: 'tcp', tls: true };
  if (type === 'icmp' || type === 'tcp') return { type };
  if (type === 'binary') lexer.expect('send');
  const send = lexer.accept('nothing') ? '' : lexer.string();
  const expect = lexer.expect('expect') && lexer.string();
  return { type, send, expect, tls: Boolean(lexer.accept('tls')) };
}

function options(lexer, config) {
  const spec = { mode: 'roundrobin' };
  for (;;) {
    if (lexer.at('demote')) throw unmodelled('demote');
    if (lexer.at('port')) spec.port = port(lexer);
    else if (lexer.accept('check')) spec.check = check(lexer);
    else if (lexer.accept('timeout')) spec.timeout = lexer.number();
    else if (lexer.accept('interval')) {
      const seconds = lexer.number();
      if (seconds < config.interval || seconds % config.interval) {
        throw new ParseError('table interval must be divisible by global interval');
      }
      spec.skip = seconds / config.interval - 1;
    } else if (lexer.accept('mode')) {
      spec.mode =
        lexer.accept('loadbalance', 'roundrobin', 'hash', 'least-states', 'source-hash', 'random') ??
        'roundrobin';
      const key = lexer.has('string') ? lexer.string() : undefined;
      if (['loadbalance', 'hash', 'source-hash'].includes(spec.mode)) spec.key = hashKey(key);
      else if (key !== undefined) throw new ParseError('key not supported by mode');
    } else return spec;
  }
}

/**
 * Reads "<table> options" and returns { table, mode, key }. Each distinct use of a table makes a copy
 * with ids of its own, so ids follow the order of use.
 */
export function parseTableUse(lexer, config, { defaultPort, modes, what }) {
  const written = tableName(lexer);
  const { mode, key, ...spec } = options(lexer, config);
  if (!modes.includes(mode)) throw new ParseError(`mode not supported for ${what}`);
  if (!lexer.at('\n', '}', 'interface', 'proxy-protocol')) lexer.fail();
  const template = config.templates.get(written);
  if (!template) throw new ParseError(`unknown table ${written}`);
  spec.port ??= defaultPort;
  if (!spec.port) throw new ParseError('invalid port');
  const name = `${written}:${spec.port}`;
  if (name.length > 63) throw new ParseError('invalid table mame');
  const identity = JSON.stringify([name, spec.check, spec.timeout, spec.skip]);
  let table = config.tables.find((other) => other.identity === identity);
  if (!table) {
    const before = config.tables.flatMap(({ hosts }) => hosts).length;
    const hosts = template.hosts.map((each, i) => ({ ...each, id: before + i + 1 }));
    table = { ...template, ...spec, id: config.tables.length + 1, name, identity, hosts };
    config.tables.push(table);
  }
  return { table, mode, key };
}
