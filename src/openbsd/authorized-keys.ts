// The lines of an authorized_keys file. See sshd(8).
import { createHash } from 'node:crypto';

export interface PublicKey {
  type: string;
  /** In base64. It tells one key from another. */
  blob: string;
  comment: string;
}

const OPTION = String.raw`[\w-]+(?:="(?:[^"\\\r\n\0]|\\.)*")?`;
export const OPTIONS = new RegExp(`^${OPTION}(?:,${OPTION})*$`);

/** sshd passes over a key with any other option. */
export const OPTION_NAMES =
  `agent-forwarding cert-authority command environment expiry-time from no-agent-forwarding
  no-port-forwarding no-pty no-touch-required no-user-rc no-x11-forwarding permitlisten permitopen port-forwarding
  principals pty restrict tunnel user-rc verify-required x11-forwarding`.split(/\s+/);

export const optionNames = (options: string) =>
  [...options.matchAll(new RegExp(OPTION, 'g'))].map(([option]) => option.replace(/=.*/, '').toLowerCase());

/** A blob is a list of strings, each after its length. The first is the key's type. */
function isWhole(type: string, blob: Buffer): boolean {
  let [at, strings] = [0, 0];
  for (; at + 4 <= blob.length; strings++) at += 4 + blob.readUInt32BE(at);
  return at === blob.length && strings > 1 && blob.toString('latin1', 4, 4 + blob.readUInt32BE(0)) === type;
}

/** Reads the one line of a .pub file. */
export function parsePublicKey(text: string): PublicKey | undefined {
  const [, type = '', blob = '', comment = ''] =
    /^(\S+)[ \t]+([A-Za-z0-9+/]+=*)(?:[ \t]+([^\r\n\0]*))?$/.exec(text.trim()) ?? [];
  return isWhole(type, Buffer.from(blob, 'base64')) ? { type, blob, comment } : undefined;
}

export const holdsKey = (line: string, { blob }: PublicKey) =>
  !/^\s*#/.test(line) && line.split(/\s+/).includes(blob);

/** As `ssh-keygen -l` prints it. */
export const fingerprintOf = ({ blob }: PublicKey) =>
  `SHA256:${createHash('sha256').update(blob, 'base64').digest('base64').replace(/=+$/, '')}`;
