// The ways in which a login fails, worded the same for both transports.
import { Refusal } from '../lib/errors.ts';
import { sh } from '../openbsd/shell.ts';
import type { Settings } from './settings.ts';

export interface HostKey {
  type: string;
  fingerprint: string;
}

export const NO_TERMINAL = {
  passphrase: 'it needs a passphrase, and there is no terminal; load it with ssh-add',
  password: 'password: not asked for, as there is no terminal',
};

/** Each pattern matches Node's name for an error, and the words that ssh prints for it. */
const FIXES: [RegExp, string][] = [
  [/EAI_AGAIN|Temporary failure in name/, 'check your resolver, or give an address'],
  [/ENOTFOUND|Could not resolve/, 'correct the name, or give an address'],
  [/ECONNREFUSED|Connection refused/, 'check the port, and `rcctl check sshd` on the console'],
  [/ETIMEDOUT|timed out|no answer within/, 'check the address, the route to it, and that pf lets you in'],
  [/E(HOST|NET)UNREACH|No route to host|is unreachable/, 'check the address and the route to it'],
];

export function unreachable({ alias, hostName, port, jump }: Settings, reason: string, detail = ''): Refusal {
  return new Refusal({
    place: alias,
    cause: `cannot connect to ${hostName} port ${port}${jump ? ` through ${jump.alias}` : ''}: ${reason}`,
    ...(detail && { detail }),
    fix:
      FIXES.find(([pattern]) => pattern.test(reason))?.[1] ??
      `see whether \`ssh -v ${alias}\` gets further; after failed logins, sshd turns an address away for up to 10 minutes`,
  });
}

/** `notes` say what became of each credential. `recognised` is true if the host knew one of the keys. */
export function loginRefused(
  { alias, user }: Settings,
  reason: string,
  notes: string[],
  recognised: boolean,
): Refusal {
  return new Refusal({
    place: alias,
    cause: `cannot log in as ${user} (${reason})`,
    detail: notes.join('\n'),
    fix:
      user === 'root' && recognised
        ? 'check PermitRootLogin in /etc/ssh/sshd_config, or log in as a user who may run doas'
        : `put your key into ~${user}/.ssh/authorized_keys (ssh-copy-id does), and name it\n` +
          'with identityFile in the inventory or IdentityFile in ~/.ssh/config',
  });
}

export function hostKeyRefused(
  { alias }: Settings,
  key: HostKey,
  cause: string,
  fix = compareOnConsole(key),
): Refusal {
  return new Refusal({ place: alias, cause, detail: `${key.type} ${key.fingerprint}`, fix });
}

/** `command` is one that records the key. */
export function unknownKey(settings: Settings, key: HostKey, command: string): Refusal {
  const fix = `${compareOnConsole(key)}; if they agree, approve it on a terminal, or run\n${command}`;
  return hostKeyRefused(settings, key, 'the host key is not known', fix);
}

export function changedKey(
  settings: Settings,
  key: HostKey,
  old: { name: string; file: string; line: number },
): Refusal {
  return hostKeyRefused(
    settings,
    key,
    `the host key has changed from the one at ${old.file}:${old.line}; someone may be intercepting`,
    `${compareOnConsole(key)}; only if they agree, run\n` + sh`ssh-keygen -f ${old.file} -R ${old.name}`,
  );
}

export function swappedKey(settings: Settings, key: HostKey): Refusal {
  return hostKeyRefused(settings, key, 'the host key has changed since the first connection');
}

/** `where` starts with a preposition. */
export function revokedKey(settings: Settings, key: HostKey, where: string): Refusal {
  return hostKeyRefused(
    settings,
    key,
    `the host key is revoked ${where}`,
    'give the host a new key from its console',
  );
}

function compareOnConsole({ type }: HostKey): string {
  const kind = /ed25519|ecdsa|rsa/.exec(type)?.[0];
  return `compare it with \`ssh-keygen -lf /etc/ssh/ssh_host_${kind}_key.pub\` on the console`;
}
