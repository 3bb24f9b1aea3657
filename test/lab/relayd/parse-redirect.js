import { ParseError, unmodelled } from '../pf/lexer.js';
import { block } from './parse-block.js';
import { address, parseTableUse, port } from './parse-forward.js';

const MODES = ['roundrobin', 'source-hash', 'least-states', 'random'];

function listen(lexer) {
  lexer.expect('on');
  const name = lexer.string();
  const proto = lexer.accept('tcp') ?? (lexer.has('string') ? lexer.string() : 'tcp');
  if (proto !== 'tcp' && proto !== 'udp') throw new ParseError(`invalid protocol: ${proto}`);
  return {
    proto,
    port: port(lexer),
    on: lexer.accept('interface') && lexer.string(),
    log: lexer.accept('pflog'),
    address: address(name, 'invalid virtual ip:'),
  };
}

function forward(lexer, config, redirect) {
  lexer.expect('to');
  const defaultPort = redirect.listens[0]?.port;
  const { table, mode, key } = parseTableUse(lexer, config, {
    defaultPort,
    modes: MODES,
    what: 'redirections',
  });
  if (lexer.accept('interface')) throw new ParseError('superfluous interface');
  if (lexer.at('proxy-protocol')) lexer.fail();
  if (!table.check) {
    config.tables.pop();
    throw new ParseError(`table ${table.name} has no check`);
  }
  if (redirect.backup) throw new ParseError('only one backup table is allowed');
  if (!redirect.table) Object.assign(redirect, { table, mode, key });
  else if (mode === redirect.mode) redirect.backup = table;
  else throw new ParseError(`backup table for ${redirect.name} with different mode`);
  table.used = true;
}

export function parseRedirect(lexer, config) {
  const name = lexer.string();
  if (config.redirects.some((other) => other.name === name))
    throw new ParseError(`redirection ${name} defined twice`);
  if (name.length > 31) throw new ParseError(`redirection name truncated: ${name}`);
  const redirect = { id: config.redirects.length + 1, name, listens: [], timeout: 600 };
  block(lexer, () => {
    if (lexer.at('route', 'transparent', 'include')) throw unmodelled(`${lexer.peek().text} in a redirect`);
    if (lexer.accept('listen')) redirect.listens.push(listen(lexer));
    else if (lexer.accept('forward')) forward(lexer, config, redirect);
    else if (lexer.accept('disable')) redirect.disabled = true;
    else if (lexer.accept('sticky-address')) redirect.sticky = true;
    else if (lexer.accept('session')) {
      redirect.timeout = lexer.expect('timeout') && lexer.number();
      if (redirect.timeout < 0 || redirect.timeout >= 2 ** 31)
        throw new ParseError(`invalid timeout: ${redirect.timeout}`);
    } else {
      redirect.match = Boolean(lexer.accept('match'));
      redirect.tag = lexer.expect('pftag') && lexer.string();
      if (redirect.tag.length > 63) throw new ParseError(`redirection tag name truncated: ${redirect.tag}`);
    }
  });
  if (!redirect.table) throw new ParseError(`redirection ${name} has no table`);
  if (redirect.listens.length === 0) throw new ParseError(`redirection ${name} has no virtual ip`);
  config.redirects.push(redirect);
}
