// The known_hosts format of sshd(8).
import { createHash, createHmac, randomBytes } from 'node:crypto';
import { appendFileSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { matches } from './patterns.ts';

export interface KnownKey {
  /** `@revoked` or `@cert-authority`. */
  marker: string | undefined;
  key: Buffer;
  file: string;
  line: number;
}

/** The type of a public key in wire format, which begins with it. */
export function keyType(key: Buffer): string {
  return key.length < 4 ? '' : key.toString('latin1', 4, 4 + key.readUInt32BE());
}

export function fingerprint(key: Buffer): string {
  return `SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`;
}

export function findKeys(files: string[], name: string): KnownKey[] {
  return files.flatMap((file) => keysIn(readIfAble(file), file, name));
}

export function keysIn(content: string, file: string, name: string): KnownKey[] {
  return content.split('\n').flatMap((text, index) => {
    const [, marker, hosts, key] = /^\s*(?:(@\S+)\s+)?([^#\s]\S*)\s+\S+\s+(\S+)/.exec(text) ?? [];
    if (!hosts || !key || !names(hosts, name)) return [];
    return { marker, key: Buffer.from(key, 'base64'), file, line: index + 1 };
  });
}

export function appendKey(file: string, name: string, key: Buffer, hashed: boolean): void {
  const separator = /[^\n]$/.test(readIfAble(file)) ? '\n' : '';
  const host = hashed ? hash(name, randomBytes(20).toString('base64')) : name;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  appendFileSync(file, `${separator}${host} ${keyType(key)} ${key.toString('base64')}\n`);
}

function names(hosts: string, name: string): boolean {
  if (hosts.startsWith('|1|')) return hosts === hash(name, hosts.split('|')[2] ?? '');
  return matches(hosts.toLowerCase().split(','), name);
}

function hash(name: string, salt: string): string {
  return `|1|${salt}|${createHmac('sha1', Buffer.from(salt, 'base64')).update(name).digest('base64')}`;
}

function readIfAble(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}
