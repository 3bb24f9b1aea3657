// Asks `ssh -G` what the inventory and ssh_config together say about a host.
import { execFile } from 'node:child_process';
import { userInfo } from 'node:os';
import { promisify } from 'node:util';
import { messageOf, Refusal } from '../lib/errors.ts';
import type { Target } from './types.ts';

/** The values of each keyword, which is in lower case. A keyword with no line of its own is unset. */
export type Options = Record<string, string[] | undefined>;

export interface Settings {
  /** The name as it was given. */
  alias: string;
  hostName: string;
  port: number;
  user: string;
  /** In seconds. */
  connectTimeout: number;
  /** The arguments that tell ssh what the inventory says. */
  given: string[];
  options: Options;
  /** The last of the jump hosts, which may have one of its own. */
  jump: Settings | undefined;
}

const MAX_JUMPS = 8;
const CONNECT_TIMEOUT = 10;

/** Connects to nothing. `earlierJumps` lead to this target when it is itself a jump host. */
export async function resolveTarget(
  target: Target,
  earlierJumps: string[] = [],
  depth = 0,
): Promise<Settings> {
  const alias = target.host.replace(/^\[(.*)\]$/, '$1');
  const refuse = (cause: string, fix: string) => new Refusal({ place: alias, cause, fix });
  // ssh puts both into ProxyCommand and Match exec, which a shell reads.
  for (const name of [alias, target.user ?? 'root']) {
    if (/^[\w:][\w.:%@+-]*$/.test(name)) continue;
    throw refuse(
      `${JSON.stringify(name)} is not a host or user name`,
      'correct it in the inventory or in ~/.ssh/config',
    );
  }
  if (depth > MAX_JUMPS) throw refuse('ProxyJump goes round in a loop', 'set `ProxyJump none` for this host');

  const given = argumentsFor(target);
  const route = earlierJumps.length > 0 ? ['-J', earlierJumps.join(',')] : [];
  const options = await readOptions(alias, [...given, ...route]);
  const [hostName = alias, user = '', port = '22'] = ['hostname', 'user', 'port'].map(
    (key) => options[key]?.[0],
  );

  const tokens: Record<string, string> = { h: hostName, n: alias, p: port, r: user, '%': '%' };
  const proxyJump = options.proxyjump?.[0]?.replace(
    /%(.)/g,
    (token, letter: string) => tokens[letter] ?? token,
  );
  const jumps = proxyJump?.split(',') ?? [];
  const lastJump = jumps.pop();
  return {
    alias,
    hostName,
    port: Number(port),
    user,
    connectTimeout: Number(options.connecttimeout?.[0]) || CONNECT_TIMEOUT,
    given,
    options,
    jump: lastJump ? await resolveTarget(parseJump(lastJump), jumps, depth + 1) : undefined,
  };
}

/** Whether a keyword that takes yes or no is on. ssh prints some of them as true and false. */
export function isOn({ options }: Settings, keyword: string): boolean {
  return /^(yes|true)$/.test(options[keyword]?.[0] ?? '');
}

/** Keeps ssh from reading a % in this text as the start of a token. */
export function literal(text: string): string {
  return text.replaceAll('%', '%%');
}

/** ssh takes the home directory from passwd, whatever HOME says. */
export function expandHome(path: string): string {
  return path.replace(/^~(?=\/)/, () => userInfo().homedir);
}

function argumentsFor({ user, port, identityFile }: Target): string[] {
  return [
    ...(user ? ['-l', user] : []),
    ...(port ? ['-p', String(port)] : []),
    // -i would drop a missing file, and then try the default keys in its place.
    ...(identityFile ? ['-o', `IdentityFile="${literal(identityFile).replace(/["\\]/g, '\\$&')}"`] : []),
  ];
}

async function readOptions(alias: string, given: string[]): Promise<Options> {
  // With a command, `Match sessiontype` and `Match command` see the kind of session that we open.
  const args = ['-G', '-T', '-o', 'RemoteCommand=none', ...given, '--', alias, 'sh'];
  const { stdout } = await promisify(execFile)('ssh', args).catch((error: unknown) => {
    throw unreadable(alias, error as { code?: unknown; stderr?: string });
  });
  const options: Options = {};
  for (const [, keyword = '', value = ''] of stdout.matchAll(/^(\S+) (.*)$/gm))
    (options[keyword.toLowerCase()] ??= []).push(value);
  return options;
}

function unreadable(alias: string, error: { code?: unknown; stderr?: string }): Refusal {
  if (error.code === 'ENOENT') {
    return new Refusal({
      place: alias,
      cause: 'there is no ssh in PATH, and it is needed to read ssh_config',
      fix: "install OpenSSH's client (openssh-client on Debian, openssh-clients on Fedora)",
    });
  }
  return new Refusal({
    place: alias,
    cause: 'ssh cannot work out how to reach this host',
    detail: error.stderr?.replaceAll('\r', '') || messageOf(error),
    fix: `correct what it names, until \`ssh -G ${alias}\` succeeds`,
  });
}

/** `[ssh://][user@]host[:port]` */
function parseJump(text: string): Target {
  const [, user, host = text, port] = /^(?:ssh:\/\/)?(?:(.+)@)?(\[.+\]|[^:]+)(?::(\d+))?$/.exec(text) ?? [];
  return { host, user, port: port ? Number(port) : undefined };
}
