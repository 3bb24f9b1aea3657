import { existsSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { Refusal } from '../lib/errors.ts';
import { expandHome, expandTokens, localUser, type Options, readOptions } from './config-file.ts';
import { type Restrictions, restrictionsOf } from './restrictions.ts';
import type { Target } from './types.ts';

/** How to reach one host, according to the inventory and ssh_config. */
export interface Settings extends Restrictions {
  /** The name as it was given. */
  alias: string;
  hostName: string;
  port: number;
  user: string;
  /** 4 or 6, or 0 for either. */
  family: number;
  bindAddress: string | undefined;
  /** Seconds. */
  connectTimeout: number;
  /** The keys that were asked for; with none, ssh's default keys are tried. */
  identityFiles: string[];
  certificateFiles: string[];
  identitiesOnly: boolean;
  agent: string | undefined;
  hostKeyAlias: string | undefined;
  userKnownHosts: string[];
  globalKnownHosts: string[];
  /** Its words, with the tokens still to be filled in. */
  knownHostsCommand: string[];
  tokens: Record<string, string>;
  revokedHostKeys: string[];
  checkHostIp: boolean;
  hashKnownHosts: boolean;
  unknownHostKey: 'ask' | 'accept' | 'refuse';
  proxyCommand: string | undefined;
  jump: Settings | undefined;
}

const MAX_JUMPS = 8;

/** Resolves a target as `ssh -G` would. Connects to nothing. */
export function resolveTarget(target: Target): Settings {
  return resolveHop(target, [], 0);
}

function resolveHop(target: Target, jumpsBefore: string[], depth: number): Settings {
  const alias = target.host.replace(/^\[(.*)\]$/, '$1');
  const refuse = (cause: string, fix = 'correct it in the inventory or in ~/.ssh/config') =>
    new Refusal({ place: alias, cause, fix });
  // Both are put into ProxyCommand and Match exec, which a shell reads.
  for (const name of [alias, target.user ?? 'root']) {
    if (!/^[\w:][\w.:%@+-]*$/.test(name)) throw refuse(`${JSON.stringify(name)} is not a host or user name`);
  }
  if (depth > MAX_JUMPS) throw refuse('ProxyJump goes round in a loop', 'set `ProxyJump none` for this host');

  const options = readOptions(alias, givenOptions(target, jumpsBefore));
  const list = (keyword: string, initial: string[] = []) =>
    (options.get(keyword) ?? initial).filter((word) => word !== 'none');
  const word = (keyword: string) => list(keyword)[0];
  const flag = (keyword: string) => /^(yes|true)$/i.test(word(keyword) ?? '');

  const spelled = expandTokens(word('hostname') ?? '%h', { h: alias });
  const hostName = spelled.includes(':') ? spelled : spelled.toLowerCase();
  const user = word('user') ?? localUser();
  const port = Number(word('port') ?? 22);
  if (!Number.isInteger(port) || port < 1 || port > 65535) throw refuse(`${word('port')} is not a port`);

  const hostKeyAlias = word('hostkeyalias')?.toLowerCase();
  const remote = { h: hostName, n: alias, p: String(port), r: user, k: hostKeyAlias ?? alias };
  const tokens = { ...remote, d: homedir(), u: localUser(), l: hostname(), i: String(process.getuid?.()) };
  const path = (text: string) =>
    expandTokens(expandHome(text), tokens).replace(
      /\$\{(\w+)\}/g,
      (_, name: string) => process.env[name] ?? '',
    );

  const [agent] = list('identityagent', ['SSH_AUTH_SOCK']);
  const agentVariable = agent?.match(/^(?:\$|(?=SSH_AUTH_SOCK$))(\w+)$/)?.[1];
  const acceptsNew = /^(accept-new|no|off|false)$/i.test(word('stricthostkeychecking') ?? '');
  const proxyCommand = word('proxycommand');
  const jumps = word('proxyjump')?.split(',') ?? [];
  const lastJump = jumps.pop();

  return {
    ...restrictionsOf(options, (cause) =>
      refuse(cause, 'see what ~/.ssh/config and /etc/ssh/ssh_config say of it'),
    ),
    alias,
    hostName,
    port,
    user,
    family: { inet: 4, inet6: 6 }[word('addressfamily')?.toLowerCase() ?? 'any'] ?? 0,
    bindAddress: word('bindaddress'),
    connectTimeout: Number(word('connecttimeout')) || 10,
    identityFiles: [...new Set(list('identityfile').map(path))],
    certificateFiles: list('certificatefile').map(path),
    identitiesOnly: flag('identitiesonly'),
    agent: agentVariable ? process.env[agentVariable] : agent && path(agent),
    hostKeyAlias,
    userKnownHosts: list('userknownhostsfile', ['~/.ssh/known_hosts', '~/.ssh/known_hosts2']).map(path),
    globalKnownHosts: list('globalknownhostsfile', ['/etc/ssh/ssh_known_hosts', '/etc/ssh/ssh_known_hosts2']),
    knownHostsCommand: word('knownhostscommand') ? options.get('knownhostscommand')! : [],
    tokens,
    // The parser gives this line as one word, whether it is one quoted name or several.
    revokedHostKeys: list('revokedhostkeys')
      .flatMap((line) => (existsSync(path(line)) ? line : line.split(/\s+/)))
      .map(path),
    checkHostIp: flag('checkhostip') && !acceptsNew && !proxyCommand && !lastJump && !hostKeyAlias,
    hashKnownHosts: flag('hashknownhosts'),
    unknownHostKey: acceptsNew
      ? 'accept'
      : flag('stricthostkeychecking') || flag('batchmode')
        ? 'refuse'
        : 'ask',
    proxyCommand: proxyCommand && expandTokens(proxyCommand, remote),
    jump: lastJump ? resolveHop(parseJump(expandTokens(lastJump, remote)), jumps, depth + 1) : undefined,
  };
}

/** What ssh would take from its command line, ahead of every file. */
function givenOptions({ user, port, identityFile }: Target, jumps: string[]): Options {
  const given = { user, port, identityfile: identityFile?.replaceAll('%', '%%'), proxyjump: jumps.join(',') };
  return new Map(Object.entries(given).flatMap(([key, value]) => (value ? [[key, [String(value)]]] : [])));
}

/** `[ssh://][user@]host[:port]` */
function parseJump(text: string): Target {
  const [, user, host = text, port] = /^(?:ssh:\/\/)?(?:(.+)@)?(\[.+\]|[^:]+)(?::(\d+))?$/.exec(text) ?? [];
  return { host, user, port: port ? Number(port) : undefined };
}
