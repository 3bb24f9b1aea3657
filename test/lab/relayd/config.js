// relayd's command line and relayd.conf.
import { parseArgs } from 'node:util';
import { Lexer, ParseError, readSource, unmodelled } from '../pf/lexer.js';
import { Exit } from '../pf/wire.js';
import { parseTable } from './parse-forward.js';
import { parseProtocol } from './parse-protocol.js';
import { parseRedirect } from './parse-redirect.js';
import { parseRelay } from './parse-relay.js';

const KEYWORDS = new Set(
  `agentx append backlog backup binary block buffer ca cache cert changes check checks ciphers client code connection
  context cookie demote destination digest disable ecdhe edh error errors expect external file forward from hash header
  headerlen host http icmp include inet inet6 interface interval ip key keypair label least-states listen loadbalance
  log lookup match method mode nat no nodelay nothing on params parent pass password path pflog pftag port prefork
  priority protocol proxy-protocol query quick random real redirect relay remove request response retry return
  roundrobin route router rtable rtlabel sack script send session set socket source-hash splice state sticky-address
  strip style table tag tagged tcp tickets timeout tls to transparent ttl url v1 v2 value websockets with`.split(
    /\s+/,
  ),
);

export function parseFlags(args) {
  const options = {
    ...Object.fromEntries([...'dnv'].map((short) => [short, { short, type: 'boolean' }])),
    f: { short: 'f', type: 'string', default: '/etc/relayd.conf' },
    D: { short: 'D', type: 'string', multiple: true, default: [] },
  };
  try {
    return parseArgs({ args, options }).values;
  } catch {
    throw new Exit('usage: relayd [-dnv] [-D macro=value] [-f file]');
  }
}

function log(lexer, config) {
  const what = lexer.expect('state', 'host', 'connection');
  if (what === 'connection') return void lexer.accept('errors');
  lexer.expect(what === 'state' ? 'changes' : 'checks');
  config.logChanges = true;
}

function statement(lexer, config, io) {
  if (lexer.has('string')) {
    const name = lexer.string();
    if (name === 'dns' && lexer.at('protocol')) throw unmodelled('a dns protocol');
    return lexer.macros.set(name, lexer.expect('=') && lexer.string());
  }
  if (lexer.at('router', 'agentx', 'socket')) throw unmodelled(lexer.peek().text);
  if (lexer.at('interval', 'timeout', 'prefork')) {
    const name = lexer.next().text;
    config[name] = lexer.number();
    if (config[name] < 0) throw new ParseError(`invalid ${name}: ${config[name]}`);
    return undefined;
  }
  if (lexer.accept('log')) return log(lexer, config);
  if (lexer.accept('table')) return parseTable(lexer, config);
  if (lexer.accept('redirect')) return parseRedirect(lexer, config);
  if (lexer.accept('relay')) return parseRelay(lexer, config, io.isLocal);
  if (lexer.accept('include')) {
    const file = lexer.string();
    if (!parseFile(file, config, lexer.macros, io)) throw new ParseError(`failed to include file ${file}`);
    return undefined;
  }
  const type = lexer.accept('http', 'tcp');
  lexer.expect('protocol');
  return parseProtocol(lexer, config, type);
}

function parseFile(name, config, macros, io) {
  const { text, reason } = readSource(name, io);
  if (reason) {
    io.warn(`pushfile: ${name}: ${reason}`);
    return false;
  }
  const lexer = new Lexer({ name, text, keywords: KEYWORDS, macros, warn: io.warn });
  lexer.statements(() => statement(lexer, config, io));
  config.errors += lexer.errors;
  return true;
}

function* faults({ redirects, relays, tables, interval, timeout }) {
  if (redirects.length + relays.length === 0) yield 'no actions, nothing to do';
  if (timeout >= interval * 1000) yield 'global timeout exceeds interval';
  const checked = new Set(
    tables.flatMap(({ hosts }) => hosts.filter(({ parent }) => !parent).map(({ id }) => id)),
  );
  for (const table of tables) {
    for (const { parent } of table.hosts.filter((host) => host.parent)) {
      if (!checked.has(parent)) yield `host parent id ${parent} invalid`;
    }
    if (!table.used) yield `unused table: ${table.name}`;
    if (table.timeout >= interval * 1000) yield `table timeout exceeds interval: ${table.name}`;
  }
}

export const emptyConfig = () => ({
  interval: 10,
  timeout: 200,
  templates: new Map(),
  protocols: new Map(),
  tables: [],
  redirects: [],
  relays: [],
  errors: 0,
});

/** Returns as much of the configuration as parses. `io.isLocal` tells whether an address is the gateway's. */
export function readConfig(flags, io) {
  const config = emptyConfig();
  const macros = new Map(flags.D.map((definition) => definition.split(/=(.*)/, 2)));
  if (!parseFile(flags.f, config, macros, io)) return { ...config, errors: 1 };
  for (const fault of faults(config)) {
    io.warn(fault);
    config.errors++;
  }
  for (const [name, { used }] of config.protocols) if (!used) io.warn(`unused protocol: ${name}`);
  return config;
}

/** What relayd does before it becomes a daemon. */
export function checkConfig(args, io) {
  const flags = parseFlags(args);
  if (readConfig(flags, io).errors > 0) return 1;
  if (flags.n) io.warn('configuration OK');
  return 0;
}
