import { existsSync, readFileSync } from 'node:fs';
import ssh2, { type ParsedKey } from 'ssh2';
import type { Attempt } from './attempt.ts';
import type { Identity } from './identities.ts';
import { keyType } from './known-hosts.ts';

const PASSPHRASE_TRIES = 3;

/** Keys are cached by the file's text, so the passphrase is asked once for all gateways and reconnections. */
const unlocked = new Map<string, ParsedKey>();

export function whyUnusable(type: string): string | undefined {
  if (type.includes('-cert-')) return 'certificates are not supported';
  if (type.startsWith('sk-')) return 'FIDO (security key) keys are not supported';
  return undefined;
}

/** Throws the reason if the key cannot be used. Like ssh, asks for a passphrase only once a host wants the key. */
export async function fileIdentity(path: string, attempt: Attempt): Promise<Identity> {
  const text = readFileSync(path, 'utf8');
  const blob =
    publicBlob(text) ??
    (existsSync(`${path}.pub`) ? publicBlob(readFileSync(`${path}.pub`, 'utf8')) : undefined);
  const reason = blob && whyUnusable(keyType(blob));
  if (reason) throw new Error(reason);

  async function privateKey(): Promise<ParsedKey> {
    const key = unlocked.get(text) ?? ssh2.utils.parseKey(text);
    if (!(key instanceof Error)) {
      if (key.isPrivateKey()) return key;
      throw new Error('it is a public key, and the agent does not hold its private half');
    }
    if (!/encrypted/i.test(key.message)) throw key;
    if (!attempt.canAsk)
      throw new Error('it needs a passphrase, and there is no terminal; load it with ssh-add');
    const opened = await attempt.ask(async (prompts) => {
      for (let tries = 0; tries < PASSPHRASE_TRIES && !unlocked.has(text); tries++) {
        const passphrase = await prompts.secret(`Passphrase for ${path}`);
        if (!passphrase) break;
        const key = ssh2.utils.parseKey(text, passphrase);
        if (!(key instanceof Error)) unlocked.set(text, key);
      }
      return unlocked.get(text);
    });
    if (!opened) throw new Error('wrong passphrase');
    return opened;
  }

  const publicKey = blob ? ssh2.utils.parseKey(blob) : await privateKey();
  if (publicKey instanceof Error) throw publicKey;
  return { name: path, publicKey, sign: async (data, hash) => (await privateKey()).sign(data, hash) };
}

/** The public key of a .pub file, or of a private key in OpenSSH's format, which holds it in the clear. */
function publicBlob(text: string): Buffer | undefined {
  const [, line] = /^\S+ (AAAA\S+)/.exec(text) ?? [];
  if (line) return Buffer.from(line, 'base64');
  const [, armoured] = /BEGIN OPENSSH PRIVATE KEY-----([^-]+)/.exec(text) ?? [];
  if (!armoured) return undefined;

  const body = Buffer.from(armoured, 'base64');
  const skip = (offset: number) => offset + 4 + body.readUInt32BE(offset);
  // After the magic come the cipher, the KDF, its options and the number of keys.
  const start = skip(skip(skip('openssh-key-v1\0'.length))) + 4;
  return body.subarray(start + 4, skip(start));
}
