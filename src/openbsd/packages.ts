// Packages, as their packing-lists describe them. See pkg_create(1) and packages-specs(7).
import { basename, resolve } from 'node:path/posix';
import type { Fact } from './fact.ts';
import { sh } from './shell.ts';
import { stdoutOf } from './unreadable.ts';

export const PKG_DB = '/var/db/pkg';
export const INSTALLURL = '/etc/installurl';
const MIRROR_SECONDS = 25;
const TIMED_OUT = 124;

/** A name as pkg_add takes it: `vim`, `vim--no_x11` or `python%3.12`. `rsync--` asks for no flavor. */
export interface Spec {
  stem: string;
  flavor?: string | undefined;
  branch?: string | undefined;
}

export interface Package {
  /** With its version and flavor. */
  name: string;
  stem: string;
  flavor: string;
  pkgpath: string;
  /** Whether someone asked for it. If not, it came as a dependency. */
  manual: boolean;
  /** The names of the packages that it needs. Known only once it is installed. */
  requires: string[];
  shells: string[];
  programs: string[];
  /** For each configuration file that pkg_add makes, the example that it copies. */
  samples: Record<string, string>;
  /** The fields of each @newuser and @newgroup line. */
  users: string[][];
  groups: string[][];
}

export function parseSpec(text: string): Spec {
  const [name = '', branch] = text.split('%');
  const [stem = '', flavor] = name.split('--');
  return { stem, flavor, branch };
}

export const formatSpec = ({ stem, flavor, branch }: Spec) =>
  `${stem}${flavor === undefined ? '' : `--${flavor}`}${branch ? `%${branch}` : ''}`;

const sortedFlavors = (flavor: string) => flavor.split('-').sort().join('-');

export function satisfies({ stem, flavor, branch }: Spec, found: Package): boolean {
  const [directory = ''] = found.pkgpath.split(',');
  return (
    found.stem === stem &&
    (flavor === undefined || sortedFlavors(flavor) === sortedFlavors(found.flavor)) &&
    (branch === undefined || new RegExp(String.raw`\b${branch.replace(/[.+]/g, '\\$&')}\b`).test(directory))
  );
}

/** What asks pkg_add for this flavor and branch, in whichever version the mirror has. */
export function specOf({ stem, flavor, pkgpath }: Package): string {
  const [, , ...below] = (pkgpath.split(',')[0] ?? '').split('/');
  return formatSpec({ stem, flavor, branch: below.at(-1) });
}

export function emptyPackage(name: string): Package {
  const [, stem = name, flavor = ''] = /^(.*?)-\d[^-]*(?:-(.*))?$/.exec(name) ?? [];
  const contents = { requires: [], shells: [], programs: [], samples: {}, users: [], groups: [] };
  return { name, stem, flavor, pkgpath: '', manual: false, ...contents };
}

function parsePackingList(text: string): Package {
  const found = emptyPackage(/^@name (.*)/.exec(text)?.[1] ?? '');
  let [directory, file] = ['/usr/local', ''];
  for (const [, keyword = 'file', value = ''] of text.matchAll(/^(?:@(\S+) ?)?(.*)$/gm)) {
    if (keyword === 'cwd') directory = value;
    else if (keyword === 'option') found.manual ||= value === 'manual-installation';
    else if (keyword === 'comment') found.pkgpath ||= /^pkgpath=(\S+)/.exec(value)?.[1] ?? '';
    else if (keyword === 'requiring') found.requires.push(value);
    else if (keyword === 'newuser') found.users.push(value.split(':'));
    else if (keyword === 'newgroup') found.groups.push(value.split(':'));
    else if (value.endsWith('/')) continue;
    else if (keyword === 'sample') found.samples[resolve(directory, value)] = file;
    else if (['file', 'bin', 'shell'].includes(keyword)) {
      file = resolve(directory, value);
      if (keyword === 'shell') found.shells.push(file);
      if (/\/s?bin\//.test(file)) found.programs.push(basename(file));
    }
  }
  return found;
}

const parsePackingLists = (text: string) =>
  text
    .split(/^(?=@name )/m)
    .filter((list) => list.startsWith('@name '))
    .map(parsePackingList);

const SUMMARY = `FILENAME ~ /REQUIRING$/ { print "@requiring " $0; next } /^@(name|comment pkgpath|option|cwd|shell)/`;

/** Read from the database itself, because pkg_info would wait for the lock of a pkg_add that is running. */
export const installedPackages: Fact<Package[]> = {
  command: sh`set -- ${PKG_DB}/*/+@(CONTENTS|REQUIRING); [ ! -e "$1" ] || awk ${SUMMARY} "$@"`,
  parse: (output) => parsePackingLists(stdoutOf('the installed packages', 'pkg_info', output)),
};

/** What the mirror has under a name that is not installed. `packages` is unset if it answered too slowly. */
export function offeredPackages(spec: string): Fact<{ packages?: Package[]; complaint: string }> {
  return {
    command: sh`cd /var/empty && timeout -k 2 ${MIRROR_SECONDS} pkg_info -D nolock -qf ${spec}`,
    parse: ({ status, stdout, stderr }) => ({
      ...(status < TIMED_OUT && { packages: parsePackingLists(stdout.toString()) }),
      complaint: stderr.trim(),
    }),
  };
}

/** The packages that these need, at any depth. */
export function dependenciesOf(packages: Package[], installed: Package[]): Package[] {
  const reached = new Set(packages);
  // A set visits what is added to it on the way.
  for (const { requires } of reached)
    for (const each of installed) if (requires.includes(each.name)) reached.add(each);
  return [...reached].filter((each) => !packages.includes(each));
}

/** Prints the names of the installed packages that satisfy a spec. */
const installedAs = (spec: string) =>
  sh`TRUSTED_PKG_PATH=/var/empty PKG_PATH=/var/empty pkg_info -qI ${spec} 2>/dev/null`;

/**
 * pkg_add looks in the current directory first, so it runs in an empty one. It can exit 0 for a name that it
 * did not find, so the result is checked.
 */
export function addCommand(spec: string, replace = false): string {
  return `cd /var/empty\n${sh`pkg_add ${replace ? '-Ixr' : '-Ix'} ${spec}`}\n[ -n "$(${installedAs(spec)})" ]`;
}

/** Deletes what an installation of `spec` has added to `before`, also if it was cut short. */
export function takeBackCommand(spec: string, before: Package[]): string {
  const known = before.map(({ name }) => name);
  return `${sh`known=${` ${known.join(' ')} `}`}
added() { for name; do [[ $known = *" $name "* ]] || print -r -- "$name"; done; }
[ -d ${PKG_DB} ] || exit 0
for name in $(added $(${installedAs(spec)}) $(ls ${PKG_DB} | grep '^partial-')); do pkg_delete -Ix "$name"; done
set -- $(added $(ls ${PKG_DB}))
[ $# -eq 0 ] || pkg_delete -Ixa "$@"`;
}

/** Succeeds if a file is, byte for byte, one that an installed package ships. */
export const isShipped = (path: string) => sh`grep -qsxF "@sha $(sha256 -qb ${path})" ${PKG_DB}/*/+CONTENTS`;
