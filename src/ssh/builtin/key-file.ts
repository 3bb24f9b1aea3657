import { readFileSync } from 'node:fs';
import ssh2, { type ParsedKey } from 'ssh2';
import type { Attempt } from '../attempt.ts';
import { NO_TERMINAL } from '../refusals.ts';
import type { Identity } from './identities.ts';
import { publicBlob } from './keys.ts';

const PASSPHRASE_TRIES = 3;

/** Keys are cached by the file's text, so the passphrase is asked once for all gateways and reconnections. */
const unlocked = new Map<string, ParsedKey>();

/** Throws the reason if the key cannot be used. Like ssh, asks for a passphrase only once a host wants the key. */
export async function fileIdentity(path: string, attempt: Attempt): Promise<Identity> {
  const text = readFileSync(path, 'utf8');
  const blob = publicBlob(path);

  async function privateKey(): Promise<ParsedKey> {
    const key = unlocked.get(text) ?? ssh2.utils.parseKey(text);
    if (!(key instanceof Error)) {
      if (key.isPrivateKey()) return key;
      throw new Error('it is a public key, and the agent does not hold its private half');
    }
    if (!/encrypted/i.test(key.message)) throw key;
    if (!attempt.canAsk) throw new Error(NO_TERMINAL.passphrase);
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
