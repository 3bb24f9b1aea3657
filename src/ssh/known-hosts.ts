// The known_hosts format of sshd(8).
import { createHash, createHmac, randomBytes } from 'node:crypto';
import { appendFileSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expandHome, type Settings } from './settings.ts';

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

/** What known_hosts calls the host. */
export function knownName({ options, hostName, port }: Settings): string {
  return (options.hostkeyalias?.[0] ?? (port === 22 ? hostName : `[${hostName}]:${port}`)).toLowerCase();
}

export function knownHostsFiles({ options }: Settings, whose: 'user' | 'global'): string[] {
  const paths = options[`${whose}knownhostsfile`]?.[0]?.split(/ (?=~?\/)/) ?? [];
  return paths.filter((path) => path !== 'none').map(expandHome);
}

export function findKeys(settings: Settings, name: string): KnownKey[] {
  const files = [...knownHostsFiles(settings, 'user'), ...knownHostsFiles(settings, 'global')];
  return files.flatMap((file) => keysIn(readIfAble(file), file, name));
}

function keysIn(content: string, file: string, name: string): KnownKey[] {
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

/** ssh's pattern lists: `*` and `?` are wild, and one matching `!pattern` vetoes the rest. */
function matches(patterns: string[], text: string): boolean {
  const hits = patterns.filter((pattern) => {
    const escaped = pattern.replace(/^!/, '').replace(/[\\^$.+()[\]{}|]/g, '\\$&');
    return new RegExp(`^${escaped.replaceAll('?', '.').replaceAll('*', '.*')}$`).test(text);
  });
  return hits.length > 0 && !hits.some((pattern) => pattern.startsWith('!'));
}

function hash(name: string, salt: string): string {
  return `|1|${salt}|${createHmac('sha1', Buffer.from(salt, 'base64')).update(name).digest('base64')}`;
}

export function readIfAble(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}
