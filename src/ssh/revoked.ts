// The file that RevokedHostKeys names: a list of public keys, or a key revocation list.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { keyType } from './known-hosts.ts';

function inKrl(file: string, key: Buffer): boolean {
  const folder = mkdtempSync(join(tmpdir(), 'ocpgw-'));
  try {
    const keyFile = join(folder, 'host.pub');
    writeFileSync(keyFile, `${keyType(key)} ${key.toString('base64')}\n`);
    const { status, stdout, stderr, error } = spawnSync('ssh-keygen', ['-Q', '-f', file, keyFile]);
    if (error) throw error;
    if (status === 0 || stdout.includes('REVOKED')) return status !== 0;
    throw new Error(stderr.toString().trim());
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function inList(text: string, key: Buffer): boolean {
  // A certificate holds these same bytes, and listing it revokes its key.
  const numbers = key.subarray(4 + keyType(key).length);
  return text.split('\n').some((line, index) => {
    const [type = '', base64 = ''] = line.trim().split(/\s+/);
    if (type === '' || type.startsWith('#')) return false;
    const listed = Buffer.from(base64, 'base64');
    if (keyType(listed) !== type) throw new Error(`line ${index + 1} is not a public key`);
    return listed.includes(numbers);
  });
}

/** Throws if the file cannot be read whole. */
export function isRevoked(file: string, key: Buffer): boolean {
  const text = readFileSync(file, 'latin1');
  return text.startsWith('SSHKRL\n\0') ? inKrl(file, key) : inList(text, key);
}
