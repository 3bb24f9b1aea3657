// What ssh_config forbids. Ignoring any of it would let us in where ssh stays out.
import type { Algorithms, CipherAlgorithm, KexAlgorithm, MacAlgorithm, ServerHostKeyAlgorithm } from 'ssh2';
import type { Refusal } from '../lib/errors.ts';
import type { Options } from './config-file.ts';
import { keyType } from './known-hosts.ts';
import { matches } from './patterns.ts';

const SIGNATURES: ServerHostKeyAlgorithm[] = [
  'ssh-ed25519',
  'ecdsa-sha2-nistp256',
  'ecdsa-sha2-nistp384',
  'ecdsa-sha2-nistp521',
  'rsa-sha2-512',
  'rsa-sha2-256',
];

/** Those that Node does natively come first. ssh2 has ChaCha20-Poly1305 only through WebAssembly. */
const CIPHERS: CipherAlgorithm[] = [
  'aes128-gcm@openssh.com',
  'aes256-gcm@openssh.com',
  'aes128-ctr',
  'aes256-ctr',
  'chacha20-poly1305@openssh.com',
];

const KEY_EXCHANGES: KexAlgorithm[] = [
  'curve25519-sha256',
  'curve25519-sha256@libssh.org',
  'ecdh-sha2-nistp256',
  'ecdh-sha2-nistp384',
  'ecdh-sha2-nistp521',
  'diffie-hellman-group-exchange-sha256',
  'diffie-hellman-group14-sha256',
  'diffie-hellman-group16-sha512',
  'diffie-hellman-group18-sha512',
];

const MACS: MacAlgorithm[] = [
  'hmac-sha2-256-etm@openssh.com',
  'hmac-sha2-512-etm@openssh.com',
  'hmac-sha1-etm@openssh.com',
  'hmac-sha2-256',
  'hmac-sha2-512',
  'hmac-sha1',
];

export interface Restrictions {
  algorithms: Algorithms;
  hostKeyAlgorithms: ServerHostKeyAlgorithm[];
  userKeyAlgorithms: string[];
  /** In bits. */
  requiredRsaSize: number;
  /** The ways to log in that may be tried. */
  methods: string[];
}

/** The type of key that makes this kind of signature. */
export const typeSigning = (algorithm: string) => algorithm.replace(/^rsa-.*/, 'ssh-rsa');

export function isTooShort(key: Buffer, { requiredRsaSize }: Restrictions): boolean {
  if (keyType(key) !== 'ssh-rsa') return false;
  // The type, the exponent and the modulus, each after its length.
  const modulus = key.subarray(19 + key.readUInt32BE(11));
  return BigInt(`0x0${modulus.toString('hex')}`).toString(2).length < requiredRsaSize;
}

export function restrictionsOf(options: Options, refuse: (cause: string) => Refusal): Restrictions {
  const refusal = options.get('refuseconnection');
  if (refusal) throw refuse(`ssh_config has RefuseConnection for this host: ${refusal.join(' ')}`);

  const word = (keyword: string) => options.get(keyword.toLowerCase())?.[0];
  const isOn = (keyword: string) => !/^(no|false)$/i.test(word(keyword) ?? '');

  /** A list that starts with + or ^ adds to ssh's defaults, which hold all of ours. */
  function allowed<Name extends string>(keyword: string, ours: Name[]): Name[] {
    const [, sign, list = ''] = /^([-+^]?)(.*)/.exec(word(keyword) ?? '+')!;
    return ours.filter(
      (name) => sign === '+' || sign === '^' || matches(list.split(','), name) !== (sign === '-'),
    );
  }
  function some<Name extends string>(keyword: string, ours: Name[]): Name[] {
    const names = allowed(keyword, ours);
    if (names.length > 0) return names;
    throw refuse(`${keyword} in ssh_config allows none of ${ours.join(', ')}`);
  }

  const hmac = allowed('MACs', MACS);
  // Only the counter modes need a MAC.
  const ciphers = CIPHERS.filter((name) => hmac.length > 0 || !name.endsWith('-ctr'));
  const mayAsk = !/^(yes|true)$/i.test(word('BatchMode') ?? '') && word('NumberOfPasswordPrompts') !== '0';
  const methods = {
    publickey: isOn('PubkeyAuthentication'),
    password: mayAsk && isOn('PasswordAuthentication'),
    'keyboard-interactive': mayAsk && isOn('KbdInteractiveAuthentication'),
  };
  const preferred = word('PreferredAuthentications')?.split(',');
  return {
    algorithms: {
      kex: some('KexAlgorithms', KEY_EXCHANGES),
      cipher: some('Ciphers', ciphers),
      hmac: hmac.length > 0 ? hmac : MACS,
      compress: ['none'],
    },
    hostKeyAlgorithms: some('HostKeyAlgorithms', SIGNATURES),
    userKeyAlgorithms: allowed('PubkeyAcceptedAlgorithms', SIGNATURES),
    requiredRsaSize: Number(word('RequiredRSASize')) || 1024,
    methods: Object.entries(methods).flatMap(([name, on]) =>
      on && preferred?.includes(name) !== false ? name : [],
    ),
  };
}
