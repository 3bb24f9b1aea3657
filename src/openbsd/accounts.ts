// Users and groups, as master.passwd(5) and group(5) list them.
import type { Fact } from './fact.ts';
import { sh } from './shell.ts';
import { stdoutOf } from './unreadable.ts';

export const MASTER_PASSWD = '/etc/master.passwd';
export const GROUP_FILE = '/etc/group';
export const SKELETON = '/etc/skel';
/** What useradd(8) gives an account without a password. security(8) takes it to mean "keys only". */
export const NO_PASSWORD = '*************';

/** What usermod(8) can change in place. */
export interface Settings {
  group: string;
  class: string;
  comment: string;
  shell: string;
}

export interface User extends Settings {
  name: string;
  /** Unset until useradd has chosen it. */
  uid?: number | undefined;
  home: string;
}

export interface Group {
  name: string;
  gid?: number | undefined;
  members: string[];
}

export interface Accounts {
  users: User[];
  groups: Group[];
}

/** The passwords are cut out on the gateway. Entries that start with + or - belong to YP. */
export const accounts: Fact<Accounts> = {
  command: `cut -d : -f 1,3- ${GROUP_FILE} && echo == && cut -d : -f 1,3- ${MASTER_PASSWD}`,
  parse(output) {
    const [groupRows = [], userRows = []] = stdoutOf('the accounts', `cat ${MASTER_PASSWD}`, output)
      .split(/^==$/m)
      .map((text) => (text.match(/^[^\s#+:-].*/gm) ?? []).map((line) => line.split(':')));
    const groups = groupRows.map(([name = '', gid, members = '']) => ({
      name,
      gid: Number(gid),
      members: members.match(/[^\s,]+/g) ?? [],
    }));
    const users = userRows.map(
      ([name = '', uid, gid = '', login = '', , , comment = '', home = '', shell = '']) => {
        const group = groups.find((each) => each.gid === Number(gid))?.name ?? gid;
        return { name, uid: Number(uid), group, class: login, comment, home, shell };
      },
    );
    return { users, groups };
  },
};

export const named = <T extends { name: string }>(all: T[], name: string) =>
  all.find((each) => each.name === name);

const field = (name: string, number: number) =>
  sh`awk -F : -v name=${name} ${`$1 == name { print $${number}; exit }`} ${MASTER_PASSWD}`;

export function passwordHash(name: string): Fact<string> {
  return {
    command: field(name, 2),
    parse: (output) => stdoutOf('the accounts', `cat ${MASTER_PASSWD}`, output).trim(),
  };
}

export const skeletonFiles: Fact<string[]> = {
  command: `[ ! -d ${SKELETON} ] || find ${SKELETON} -type f`,
  parse: (output) => (stdoutOf(SKELETON, `find ${SKELETON}`, output).match(/.+/g) ?? []).toSorted(),
};

export const userExists = (name: string) => sh`id -u ${name} >/dev/null 2>&1`;
export const groupExists = (name: string) => sh`cut -d : -f 1 ${GROUP_FILE} | grep -qxF ${name}`;

export const FLAGS: Record<keyof Settings, string> = { group: '-g', class: '-L', comment: '-c', shell: '-s' };
const FIELDS = { password: 2, class: 5, comment: 8, shell: 10 };

/** A test of one setting, as it is when the script runs. */
export function hasSetting(name: string, key: keyof Settings | 'password', value: string): string {
  return `[ "$(${key === 'group' ? sh`id -gn ${name}` : field(name, FIELDS[key])})" = ${sh`${value}`} ]`;
}

/** Does what vipw(8) does, because `usermod -p` would show the hash to ps. /etc/ptmp is the lock. */
export function passwordCommand(name: string, hash: string): string {
  const program = '$1 == name { $2 = ENVIRON["HASH"] } { print }';
  return sh`(umask 077; set -C; : >/etc/ptmp)
HASH=${hash} awk -F : -v OFS=: -v name=${name} ${program} ${MASTER_PASSWD} >/etc/ptmp &&
	pwd_mkdb -p -u ${name} /etc/ptmp || { rm -f /etc/ptmp; exit 1; }`;
}

/** usermod exits 0 for a group that does not exist. */
export function joinCommand(name: string, group: string): string {
  return sh`usermod -G ${group} ${name}; id -Gn ${name} | tr ' ' '\n' | grep -qxF ${group}`;
}

/** `usermod -S` would rewrite the user's place in every group, and drop one that the owner has just added. */
export function leaveCommand(name: string, group: string): string {
  const program = String.raw`s/[^:\n]*$/join ",", grep { $_ ne $name } split ",", $&/e if /^\Q$group\E:/`;
  return sh`perl -i -spe ${program} -- ${`-name=${name}`} ${`-group=${group}`} ${GROUP_FILE}`;
}

/** With `withHome`, the home goes too, but only if it holds nothing but unchanged copies of the skeleton's files. */
export function deleteCommand({ name, home }: User, withHome: boolean): string {
  // Without -p, usermgmt.conf may tell userdel to keep the account.
  const keepingHome = sh`userdel -p false ${name}`;
  if (!withHome) return keepingHome;
  const ownFiles = sh`cd ${home} && find . ! -type d \( ! -type f -o ! -exec cmp -s {} ${SKELETON}/{} \; \) -print`;
  return `if own=$(${ownFiles}) && [ -z "$own" ]; then ${sh`userdel -p false -r ${name}`}; else ${keepingHome}; fi`;
}
