// Where the user's keys are, and what kind they are. This is needed before ssh2 is loaded, and does without it.
import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import { keyType, readIfAble } from '../known-hosts.ts';
import { expandHome, type Settings } from '../settings.ts';
import { ALGORITHMS, typeSigning } from './algorithms.ts';

const REQUEST_IDENTITIES = Buffer.from([0, 0, 0, 1, 11]);
const AGENT_MILLISECONDS = 1000;

/** When no key is named, `ssh -G` lists its default ones, and every release has had these among them. */
const DEFAULT_KEYS = ['ed25519', 'ecdsa', 'rsa', 'ed25519_sk', 'ecdsa_sk'].map((type) => `~/.ssh/id_${type}`);

export function isPlainType(type: string): boolean {
  return ALGORITHMS.pubkeyacceptedalgorithms.map(typeSigning).includes(type);
}

/** The keys that were asked for or, if there are none, those of ssh's default keys that exist. */
export function keyFiles({ options }: Settings): { named: string[]; defaults: string[] } {
  const listed = options.identityfile?.filter((path) => path !== 'none') ?? [];
  if (!DEFAULT_KEYS.every((path) => listed.includes(path)))
    return { named: listed.map(expandHome), defaults: [] };
  return {
    named: [],
    defaults: [...new Set([...DEFAULT_KEYS, ...listed])].map(expandHome).filter(existsSync),
  };
}

/** The reason why ssh2 cannot use the key in this file, if it cannot. */
export function whyUnreadable(path: string): string | undefined {
  const text = readIfAble(path);
  if (/BEGIN (ENCRYPTED )?PRIVATE KEY/.test(text)) return `${path} is in PKCS#8 format`;
  if (!text && existsSync(`${path}.pub`)) return `only the public half of ${path} can be read`;
  const [cipher] = openSshFields(text);
  if (cipher && !/^(none|aes\d+-(ctr|cbc))$/.test(String(cipher)))
    return `${path} is encrypted with ${String(cipher)}`;
  const blob = publicBlob(path);
  return blob && !isPlainType(keyType(blob)) ? `${path} is a key of type ${keyType(blob)}` : undefined;
}

/** The public key of a .pub file, of a private key in OpenSSH's format, or else of the .pub file beside it. */
export function publicBlob(path: string): Buffer | undefined {
  const text = readIfAble(path);
  const ofLine = (line: string) => {
    const [, base64] = /^\S+ (AAAA\S+)/.exec(line) ?? [];
    return base64 ? Buffer.from(base64, 'base64') : undefined;
  };
  return ofLine(text) ?? openSshFields(text)[3] ?? ofLine(readIfAble(`${path}.pub`));
}

/** The part of a private key that is in the clear: the cipher, the KDF, its options and the public key. */
function openSshFields(text: string): Buffer[] {
  const [, armoured = ''] = /BEGIN OPENSSH PRIVATE KEY-----([^-]+)/.exec(text) ?? [];
  const body = Buffer.from(armoured, 'base64').subarray('openssh-key-v1\0'.length);
  const header = fields(body).slice(0, 3);
  // The number of keys comes between the header and the public key.
  const length = header.reduce((sum, field) => sum + 4 + field.length, 4);
  return [...header, ...fields(body.subarray(length)).slice(0, 1)];
}

/** Splits a run of SSH strings, each of which follows its length. */
function fields(bytes: Buffer): Buffer[] {
  const found = [];
  for (let at = 0; at + 4 <= bytes.length; at += 4 + bytes.readUInt32BE(at))
    found.push(bytes.subarray(at + 4, at + 4 + bytes.readUInt32BE(at)));
  return found;
}

export function agentSocket({ options }: Settings): string | undefined {
  const [agent = 'SSH_AUTH_SOCK'] = options.identityagent ?? [];
  if (agent === 'none') return undefined;
  return /^(\$|SSH_AUTH_SOCK$)/.test(agent) ? process.env[agent.replace('$', '')] : agent;
}

/** ssh2 cannot tell us these: it drops FIDO keys and certificates from the agent's list without a word. */
export function agentKeyTypes(socket: string): Promise<string[]> {
  return new Promise((resolve) => {
    let reply = Buffer.alloc(0);
    const stream = connect(socket).setTimeout(AGENT_MILLISECONDS, () => stream.destroy());
    stream.write(REQUEST_IDENTITIES);
    stream.on('error', () => resolve([]));
    stream.on('data', (chunk: Buffer) => {
      reply = Buffer.concat([reply, chunk]);
      if (reply.length > 4 && reply.length >= 4 + reply.readUInt32BE()) stream.destroy();
    });
    // After the length, the type of message and the number of keys, each key is followed by its comment.
    stream.on('close', () =>
      resolve(
        fields(reply.subarray(9))
          .filter((_, n) => n % 2 === 0)
          .map(keyType),
      ),
    );
  });
}
