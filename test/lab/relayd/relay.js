// A relay: it accepts connections, ends TLS if told to, and carries each session to one backend.
import { createHash, createPrivateKey, randomInt, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import net from 'node:net';
import tls from 'node:tls';
import { toHex } from '../pf/addresses.js';
import { upHosts } from './health.js';
import { relayHttp } from './relay-http.js';

/** A table that a rule chose has no backup. Without one, or if the relay lacks it, the first that is up serves. */
function pickBackend(relay, client, chosen) {
  const named = relay.forwards.findLast(({ table }) => table.name.split(':')[0] === chosen);
  for (const use of named ? [named] : relay.forwards) {
    const { table, mode, key } = use;
    const hosts = table.check ? upHosts(table) : table.hosts;
    if (hosts.length === 0) continue;
    let index = mode === 'random' ? randomInt(hosts.length) : (use.turn = (use.turn ?? -1) + 1);
    if (key) index = createHash('md5').update(`${key} ${client.remoteAddress}`).digest().readUInt32BE();
    return { address: hosts[index % hosts.length].address, port: table.port };
  }
  return relay.target;
}

function proxyHeader(version, { remoteAddress, remotePort, localAddress, localPort }) {
  const af = net.isIP(remoteAddress);
  if (version === 'v1')
    return `PROXY TCP${af} ${remoteAddress} ${localAddress} ${remotePort} ${localPort}\r\n`;
  const ports = [remotePort, localPort].map((port) => port.toString(16).padStart(4, '0')).join('');
  const start = `0d0a0d0a000d0a515549540a21${af === 4 ? '11000c' : '210024'}`;
  return Buffer.from(start + toHex(remoteAddress) + toHex(localAddress) + ports, 'hex');
}

function session(relay, ca, client) {
  client.on('error', () => client.destroy()).setTimeout(relay.timeout * 1000, () => client.destroy());
  const connect = (backend) => {
    const plain = net.connect({ host: backend.address, port: backend.port, noDelay: true });
    if (relay.proxyProtocol) plain.write(proxyHeader(relay.proxyProtocol, client));
    client.on('close', () => plain.destroy());
    if (!relay.withTls) return plain;
    // relayd sends no SNI, and checks the chain, never the name, and that only with a CA file.
    return tls.connect({
      socket: plain,
      ca,
      rejectUnauthorized: Boolean(ca),
      checkServerIdentity: () => undefined,
    });
  };
  const connector = (table) => {
    const backend = pickBackend(relay, client, table);
    return backend && (() => connect(backend));
  };
  if (relay.protocol.http) return relayHttp(relay, client, connector);
  const server = connector()?.().on('error', () => client.destroy());
  return server ? client.pipe(server).pipe(client) : client.destroy();
}

function tlsServer(relay, accept) {
  const keypairs = relay.keypairs.map((files) => ({
    cert: readFileSync(files.cert),
    key: readFileSync(files.key),
  }));
  if (keypairs.some(({ key }) => createPrivateKey(key).asymmetricKeyType !== 'rsa')) {
    throw new Error(`relay ${relay.name}: before 8.0 a key must be RSA`);
  }
  const SNICallback = (name, done) =>
    done(
      null,
      tls.createSecureContext(
        keypairs.find(({ cert }) => new X509Certificate(cert).checkHost(name)) ?? keypairs[0],
      ),
    );
  return tls.createServer({ ...keypairs[0], SNICallback, noDelay: true }, accept);
}

/** Starts to listen, which needs root until the next turn of the event loop. Returns a function that cuts every session. */
export function startRelay(relay) {
  const { listening, protocol, withTls } = relay;
  const ca = withTls && protocol.caFile ? readFileSync(protocol.caFile) : undefined;
  const accept = (client) => session(relay, ca, client);
  const server = listening.tls ? tlsServer(relay, accept) : net.createServer({ noDelay: true }, accept);
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  server.listen({ host: listening.address, port: listening.port, ipv6Only: net.isIPv6(listening.address) });
  return () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
}
