// Who makes a run, and from which commit.
import { spawnSync } from 'node:child_process';
import { hostname, userInfo } from 'node:os';
import { basename, dirname, resolve } from 'node:path';

export interface Author {
  operator: string;
  /** The login and the machine. */
  who: string;
  /** Set if git tracks the inventory. */
  commit?: string | undefined;
  /** Tracked files in or below the inventory's folder had edits that were not committed. */
  dirty?: boolean | undefined;
}

const LONGEST_NAME = 200;

function login(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run as a uid that has no name.
    return `uid ${process.getuid?.()}`;
  }
}

/** Undefined if git is not installed, or fails, as it does outside a repository. */
function git(inventoryPath: string, ...args: string[]): string | undefined {
  const options = { cwd: dirname(resolve(inventoryPath)), encoding: 'utf8', timeout: 10_000 } as const;
  const { status, stdout } = spawnSync(
    'git',
    ['--no-optional-locks', '--literal-pathspecs', ...args],
    options,
  );
  return status === 0 ? stdout.trim() : undefined;
}

/** The name goes into one-line records, so white space and control characters become a single space. */
export function operatorOf(inventoryPath: string): string {
  const oneLine = (text = '') =>
    text
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .trim()
      .slice(0, LONGEST_NAME);
  return (
    oneLine(process.env.OCPGW_OPERATOR) || oneLine(git(inventoryPath, 'config', 'user.email')) || login()
  );
}

export function authorOf(inventoryPath: string): Author {
  const tracked = git(inventoryPath, 'ls-files', '--', basename(inventoryPath));
  const commit = tracked ? git(inventoryPath, 'rev-parse', 'HEAD') : undefined;
  const edited = commit && git(inventoryPath, 'status', '--porcelain', '--untracked-files=no', '.');
  return {
    operator: operatorOf(inventoryPath),
    who: `${login()}@${hostname()}`,
    commit,
    dirty: commit ? edited !== '' : undefined,
  };
}
