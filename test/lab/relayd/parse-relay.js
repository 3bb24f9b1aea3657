import { existsSync } from 'node:fs';
import { ParseError, unmodelled } from '../pf/lexer.js';
import { block } from './parse-block.js';
import { address, parseTableUse, port } from './parse-forward.js';
import { defaultProtocol } from './parse-protocol.js';

const MODES = ['roundrobin', 'source-hash', 'loadbalance', 'hash', 'random'];

function listen(lexer, isLocal) {
  const name = lexer.expect('on') && lexer.string();
  const result = {
    port: port(lexer),
    tls: Boolean(lexer.accept('tls')),
    address: address(name, 'invalid listen ip:'),
  };
  if (name !== '0.0.0.0' && name !== '::' && !isLocal(result.address)) {
    throw new ParseError(`no local listen ip: ${name}`);
  }
  return result;
}

function forward(lexer, config, relay) {
  if (lexer.accept('with')) relay.withTls = Boolean(lexer.expect('tls'));
  lexer.expect('to');
  if (lexer.at('destination', 'nat')) throw unmodelled(`forward to ${lexer.peek().text}`);
  if (lexer.at('<')) {
    const use = parseTableUse(lexer, config, {
      defaultPort: relay.listens[0]?.port,
      modes: MODES,
      what: 'relays',
    });
    use.table.used = true;
    relay.forwards.push(use);
  } else {
    relay.target = { address: address(lexer.string(), 'invalid forward ip:'), port: port(lexer) };
    if (lexer.accept('retry')) lexer.number();
  }
  if (lexer.accept('proxy-protocol')) relay.proxyProtocol = lexer.expect('v1', 'v2');
}

/** The files of a keypair: those named after the port if its certificate exists, else the plain ones. */
function keypairFiles(name, listenPort) {
  const base = existsSync(`/etc/ssl/${name}:${listenPort}.crt`) ? `${name}:${listenPort}` : name;
  return { cert: `/etc/ssl/${base}.crt`, key: `/etc/ssl/private/${base}.key` };
}

function findKeypairs({ name, protocol, withTls }, listening) {
  const named = protocol.keypairs.length > 0;
  return (named ? protocol.keypairs : [listening.address]).flatMap((keypair) => {
    const files = listening.tls ? [keypairFiles(keypair, listening.port)] : [];
    const needed = [...files.flatMap(Object.values), withTls && protocol.caFile].filter(Boolean);
    if (needed.every(existsSync)) return files;
    throw new ParseError(`cannot load ${named ? `keypair ${keypair}` : 'certificates'} for relay ${name}`);
  });
}

export function parseRelay(lexer, config, isLocal) {
  const name = lexer.string();
  if (config.relays.some((other) => other.name === name)) throw new ParseError(`relay ${name} defined twice`);
  if (name.length > 63) throw new ParseError('relay name truncated');
  const relay = { name, listens: [], forwards: [], timeout: 600, protocol: defaultProtocol() };
  block(lexer, () => {
    if (lexer.at('transparent', 'include')) throw unmodelled(`${lexer.peek().text} in a relay`);
    if (lexer.accept('listen')) relay.listens.push(listen(lexer, isLocal));
    else if (lexer.accept('forward')) forward(lexer, config, relay);
    else if (lexer.accept('session')) relay.timeout = lexer.expect('timeout') && lexer.number();
    else if (lexer.accept('disable')) relay.disabled = true;
    else {
      const protocol = lexer.expect('protocol') && lexer.string();
      if (!config.protocols.has(protocol)) throw new ParseError(`no such protocol: ${protocol}`);
      relay.protocol = Object.assign(config.protocols.get(protocol), { used: true });
    }
  });
  if (relay.listens.length === 0) throw new ParseError(`relay ${name} has no listener`);
  if (!relay.target && relay.forwards.length === 0)
    throw new ParseError(`relay ${name} has no target, rdr, or table`);
  // Each further listen line makes a relay of its own.
  relay.listens.forEach((listening, i) => {
    const id = config.relays.length + 1;
    const keypairs = findKeypairs(relay, listening);
    config.relays.push({
      ...relay,
      id,
      name: i === 0 ? name : `${name}${id}:${listening.port}`,
      listening,
      keypairs,
    });
  });
}
