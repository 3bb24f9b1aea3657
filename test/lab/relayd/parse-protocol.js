// Protocols. A filter rule may go by the method and one header. Addresses, paths, cookies and tags are not modelled.
import { ParseError, unmodelled } from '../pf/lexer.js';
import { block } from './parse-block.js';

/** One option, or several in braces. */
function flags(lexer, flag) {
  if (!lexer.accept('{')) return flag();
  lexer.skipNewlines();
  do {
    flag();
    lexer.accept(',');
    lexer.skipNewlines();
  } while (!lexer.accept('}'));
  return undefined;
}

function tlsFlag(lexer, protocol) {
  if (lexer.accept('keypair')) protocol.keypairs.push(lexer.string());
  else if (lexer.accept('ca')) {
    if (!lexer.accept('file')) throw unmodelled('TLS inspection');
    protocol.caFile = lexer.string();
  } else if (lexer.at('client', 'edh')) throw unmodelled(`tls ${lexer.peek().text}`);
  else if (lexer.accept('ciphers', 'ecdhe')) lexer.string();
  else {
    lexer.accept('no');
    if (lexer.accept('session')) return void lexer.expect('tickets');
    const name = lexer.string();
    if (!/^(sslv3|tlsv1(\.[0-3])?|cipher-server-preference|client-renegotiation)$/.test(name)) {
      throw new ParseError(`invalid TLS flag: ${name}`);
    }
  }
  return undefined;
}

function tcpFlag(lexer) {
  if (lexer.accept('backlog')) {
    const backlog = lexer.number();
    if (backlog < 0 || backlog > 512) throw new ParseError(`invalid backlog: ${backlog}`);
  } else if (lexer.accept('socket')) {
    lexer.expect('buffer');
    lexer.number();
  } else {
    lexer.accept('no');
    lexer.expect('nodelay', 'sack', 'splice');
  }
}

function httpFlag(lexer, protocol) {
  if (!protocol.http) throw new ParseError('can set http options only for http protocol');
  if (lexer.accept('headerlen')) {
    protocol.headerLength = lexer.number();
    if (protocol.headerLength > 131072) throw new ParseError(`invalid headerlen: ${protocol.headerLength}`);
  } else {
    protocol.websockets = !lexer.accept('no');
    lexer.expect('websockets');
  }
}

function headerOption(lexer) {
  const action = lexer.accept('set', 'append', 'remove');
  if (lexer.at('hash', 'log')) throw unmodelled(`header ${lexer.peek().text}`);
  const name = lexer.string();
  if (/[*?[]/.test(name)) throw unmodelled("a pattern as a header's name");
  return { action, name, value: lexer.accept('value') ? lexer.string() : '*' };
}

function forwardOption(lexer, config) {
  lexer.expect('to');
  lexer.expect('<');
  const name = lexer.string();
  lexer.expect('>');
  if (!config.templates.has(name)) throw new ParseError('undefined forward table');
  return name;
}

function rule(lexer, config, protocol) {
  const result = {
    verdict: lexer.expect('match', 'pass', 'block'),
    direction: lexer.accept('request', 'response') ?? 'request',
    quick: Boolean(lexer.accept('quick')),
  };
  if (!protocol.http && !(result.verdict === 'pass' && lexer.at('\n'))) throw unmodelled('this filter rule');
  while (!lexer.at('\n', '}')) {
    if (lexer.accept('header')) result.header = headerOption(lexer);
    else if (lexer.accept('forward')) result.table = forwardOption(lexer, config);
    else if (lexer.at('method', 'label')) result[lexer.next().text] = lexer.string();
    else throw unmodelled('this filter rule');
  }
  protocol.rules.push(result);
}

function returnError(lexer, protocol) {
  protocol.returnError = Boolean(lexer.expect('error'));
  if (lexer.accept('style')) lexer.string();
}

export const defaultProtocol = () => ({ keypairs: [], rules: [], headerLength: 8192 });

export function parseProtocol(lexer, config, type) {
  const name = lexer.string();
  if (config.protocols.has(name)) throw new ParseError(`protocol ${name} defined twice`);
  const protocol = { ...defaultProtocol(), http: type === 'http' };
  if (lexer.at('{')) {
    block(lexer, () => {
      if (lexer.accept('tls')) flags(lexer, () => tlsFlag(lexer, protocol));
      else if (lexer.accept('tcp')) flags(lexer, () => tcpFlag(lexer));
      else if (lexer.accept('http')) flags(lexer, () => httpFlag(lexer, protocol));
      else if (lexer.accept('return')) returnError(lexer, protocol);
      else if (!lexer.at('}')) rule(lexer, config, protocol);
    });
  }
  config.protocols.set(name, protocol);
}
