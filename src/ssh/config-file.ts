// Reads ssh_config(5). The library parses; its own evaluation lacks Include and differs from ssh's in Match.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { homedir, networkInterfaces, userInfo } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import ipaddr from 'ipaddr.js';
import { LineType, parse, type Directive, type Line } from 'ssh-config';
import { messageOf, Refusal } from '../lib/errors.ts';
import { matches } from './patterns.ts';

/** The words of each option by its keyword in lower case. */
export type Options = Map<string, string[]>;

const MAX_INCLUDE_DEPTH = 16;
const CUMULATIVE = ['identityfile', 'certificatefile'];
const PROXIES = ['proxyjump', 'proxycommand'];
const OLD_NAMES: Record<string, string> = {
  challengeresponseauthentication: 'kbdinteractiveauthentication',
  pubkeyacceptedkeytypes: 'pubkeyacceptedalgorithms',
};

export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, homedir);
}

export function localUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a uid that has no name.
    return process.env.USER ?? 'root';
  }
}

/** Adds to `options` what the user's and the system's files say about a host. The first value wins. */
export function readOptions(alias: string, options: Options): Options {
  const hostName = () => options.get('hostname')?.[0]?.replaceAll('%h', alias) ?? alias;
  const user = () => options.get('user')?.[0] ?? localUser();
  /** `Match final` asks for a second pass, under the host's real name, and holds only in that. */
  const passes = new Set(['first']);
  let pass: string;

  function holds(criterion: string, argument: string): boolean {
    if (criterion === 'exec') {
      const tokens = { h: hostName(), n: alias, r: user(), p: options.get('port')?.[0] ?? '22' };
      return spawnSync(expandTokens(argument, tokens), { shell: true, stdio: 'ignore' }).status === 0;
    }
    if (criterion === 'localnetwork') return argument.split(',').some(isLocalNetwork);
    const names = { host: hostName(), originalhost: alias, user: user(), localuser: localUser() };
    const subject = { ...names, tagged: options.get('tag')?.[0] ?? '', sessiontype: 'exec' }[criterion];
    return subject !== undefined && matches(argument.split(','), subject);
  }

  function matchApplies(criteria: string[]): boolean {
    for (let word; (word = criteria.shift()?.toLowerCase());) {
      const name = word.replace(/^!/, '');
      if (name === 'final') passes.add('final');
      const held = ['all', 'final', 'canonical'].includes(name)
        ? name === 'all' || pass === 'final'
        : holds(name, criteria.shift() ?? '');
      if (held === word.startsWith('!')) return false;
    }
    return true;
  }

  function walk(lines: Line[], base: string, depth: number): void {
    for (const line of lines) {
      if (line.type !== LineType.DIRECTIVE) continue;
      const keyword = OLD_NAMES[line.param.toLowerCase()] ?? line.param.toLowerCase();
      const values = keyword === 'proxycommand' ? [commandOf(line)] : wordsOf(line);
      if ('config' in line) {
        const applies =
          keyword === 'host' ? matches(values, pass === 'final' ? hostName() : alias) : matchApplies(values);
        if (applies) walk(line.config, base, depth);
      } else if (keyword === 'include') {
        const paths = values.flatMap((pattern) => glob(resolve(base, expandHome(pattern))));
        for (const path of paths) walk(parseFile(path, depth), base, depth + 1);
      } else if (CUMULATIVE.includes(keyword)) {
        options.set(keyword, [...(options.get(keyword) ?? []), ...values]);
      } else if (!(PROXIES.includes(keyword) ? PROXIES : [keyword]).some((rival) => options.has(rival))) {
        options.set(keyword, values);
      }
    }
  }

  const files = [join(homedir(), '.ssh/config'), '/etc/ssh/ssh_config'].filter(existsSync);
  for (pass of passes) {
    for (const path of files) walk(parseFile(path, 0), dirname(path), 0);
  }
  return options;
}

export function expandTokens(text: string, tokens: Record<string, string>): string {
  return text.replace(/%(.)/g, (token, letter: string) => (letter === '%' ? '%' : (tokens[letter] ?? token)));
}

function isLocalNetwork(network: string): boolean {
  const [base, bits] = ipaddr.isValidCIDR(network) ? ipaddr.parseCIDR(network) : [];
  return Object.values(networkInterfaces())
    .flatMap((addresses = []) => addresses.map(({ address }) => ipaddr.parse(address)))
    .some((own) => (own.kind() === base?.kind() ? own.match(base, bits) : own.toString() === network));
}

function parseFile(path: string, depth: number): Line[] {
  if (depth >= MAX_INCLUDE_DEPTH) {
    throw new Refusal({ place: path, cause: 'Include is nested too deeply', fix: 'remove the Include loop' });
  }
  try {
    return parse(readFileSync(path, 'utf8'));
  } catch (error) {
    throw new Refusal({
      place: path,
      cause: `cannot read this ssh_config: ${messageOf(error)}`,
      fix: '`ssh -G HOST` names the line at fault',
    });
  }
}

function wordsOf({ value }: Directive): string[] {
  return typeof value === 'string' ? [value] : value.map(({ val }) => val);
}

function commandOf({ value }: Directive): string {
  if (typeof value === 'string') return value;
  return value
    .map(({ val, separator, quoted }) => separator + (quoted ? `"${val.replaceAll('"', '\\"')}"` : val))
    .join('')
    .trim();
}

function glob(pattern: string): string[] {
  const step = (directory: string, part: string) => {
    if (!/[*?]/.test(part)) return [join(directory, part)].filter(existsSync);
    const names = existsSync(`${directory}/`) ? readdirSync(directory).sort() : [];
    return names
      .filter((name) => name.startsWith('.') === part.startsWith('.') && matches([part], name))
      .map((name) => join(directory, name));
  };
  return pattern.split('/').reduce((paths, part) => paths.flatMap((path) => step(path, part)), ['/']);
}
