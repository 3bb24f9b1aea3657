// The settings of a wg(4) interface. It carries no packets.
import { createPrivateKey, createPublicKey } from 'node:crypto';
import { parsePrefix } from './address.js';
import { Failure } from './failure.js';

const PKCS8_HEADER = Buffer.from('302e020100300506032b656e04220420', 'hex');

function key(text, word) {
  if (text.length !== 44) throw new Failure(`ifconfig: ${word} (key): invalid length`);
  if (!/^[A-Za-z0-9+/]{43}=$/.test(text)) throw new Failure(`ifconfig: ${word} (key): invalid base64`);
  return text;
}

function publicKeyOf(secret) {
  const der = Buffer.concat([PKCS8_HEADER, Buffer.from(secret, 'base64')]);
  const pair = createPrivateKey({ key: der, format: 'der', type: 'pkcs8' });
  return createPublicKey(pair).export({ format: 'der', type: 'spki' }).subarray(-32).toString('base64');
}

function settingsOf({ wireguard, name }) {
  if (!wireguard) throw new Failure(`ifconfig: ${name}: SIOCSWG: Inappropriate ioctl for device`);
  return wireguard;
}

export const WIREGUARD_WORDS = {
  wgkey: ({ link }, text) => (settingsOf(link).publicKey = publicKeyOf(key(text, 'wgkey'))),
  wgport({ link }, port) {
    if (!/^\d+$/.test(port) || port > 65535) throw new Failure('ifconfig: wgport: invalid');
    settingsOf(link).port = Number(port);
  },
  wgpeer(request, text) {
    request.peer = settingsOf(request.link).peers[key(text, 'wgpeer')] ??= [];
  },
  wgaip({ peer }, prefix) {
    if (!peer) throw new Failure('ifconfig: wgaip: wgpeer not set');
    if (!parsePrefix(prefix, prefix.includes(':') ? 'inet6' : 'inet'))
      throw new Failure('ifconfig: wgaip: bad address');
    if (!peer.includes(prefix)) peer.push(prefix);
  },
};

/** ifconfig lists the peers only where it lists aliases. */
export function* showWireguard({ port, publicKey, peers }, aliases) {
  if (port) yield `wgport ${port}`;
  if (publicKey) yield `wgpubkey ${publicKey}`;
  for (const [peer, allowed] of aliases ? Object.entries(peers) : [])
    yield* [`wgpeer ${peer}`, '\ttx: 0, rx: 0', ...allowed.map((prefix) => `\twgaip ${prefix}`)];
}
