// The algorithms of the built-in client, and which of them ssh_config allows.
import type { CipherAlgorithm, KexAlgorithm, MacAlgorithm, ServerHostKeyAlgorithm } from 'ssh2';
import type { Settings } from '../settings.ts';

const SIGNATURES: ServerHostKeyAlgorithm[] = [
  'ssh-ed25519',
  'ecdsa-sha2-nistp256',
  'ecdsa-sha2-nistp384',
  'ecdsa-sha2-nistp521',
  'rsa-sha2-512',
  'rsa-sha2-256',
];

/** ssh2 has ChaCha20-Poly1305 only through WebAssembly, which the build leaves out. */
const CIPHERS: CipherAlgorithm[] = [
  'aes128-gcm@openssh.com',
  'aes256-gcm@openssh.com',
  'aes128-ctr',
  'aes256-ctr',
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

export const ALGORITHMS = {
  kexalgorithms: KEY_EXCHANGES,
  ciphers: CIPHERS,
  macs: MACS,
  hostkeyalgorithms: SIGNATURES,
  pubkeyacceptedalgorithms: SIGNATURES,
};

export function allowed<Keyword extends keyof typeof ALGORITHMS>({ options }: Settings, keyword: Keyword) {
  const names = options[keyword]?.[0]?.split(',') ?? [];
  return ALGORITHMS[keyword].filter((name) => names.includes(name)) as (typeof ALGORITHMS)[Keyword];
}

/** The type of key that makes this kind of signature. */
export const typeSigning = (algorithm: string) => algorithm.replace(/^rsa-.*/, 'ssh-rsa');
