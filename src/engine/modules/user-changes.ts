// The steps that add, change and delete an account. Each checks first that the account is still as the plan saw it,
// and each undo leaves alone what the owner has changed since.
import {
  type Accounts,
  deleteCommand,
  FLAGS,
  hasSetting,
  joinCommand,
  leaveCommand,
  MASTER_PASSWD,
  named,
  passwordCommand,
  passwordHash,
  type Settings,
  SKELETON,
  skeletonFiles,
  type User,
  userExists,
} from '../../openbsd/accounts.ts';
import { fileState } from '../../openbsd/files.ts';
import { sh } from '../../openbsd/shell.ts';
import type { Change, ModuleContext } from './module.ts';
import { plannedAccounts, plannedDirectory } from './planned.ts';

export const SETTINGS = Object.keys(FLAGS) as (keyof Settings)[];

/** The groups that list a user as a member. */
export const groupsOf = ({ groups }: Accounts, name: string) =>
  groups.filter(({ members }) => members.includes(name)).map((group) => group.name);

export const needsHome = (home: string, context: ModuleContext) =>
  home !== '/nonexistent' && !plannedDirectory(context, home);

const shellCheck = (shell: string) =>
  sh`[ -x ${shell} ] || { echo ${`there is no shell ${shell}`}; exit 1; }`;

/** Every setting is given, so that /etc/usermgmt.conf cannot make the account differ from the plan. */
function addCommand(user: User, makeHome: boolean): string {
  const options = [
    ...(user.uid === undefined ? [] : ['-u', String(user.uid)]),
    ...SETTINGS.flatMap((key) => [FLAGS[key], user[key]]),
    ...(makeHome ? ['-m', '-k', SKELETON] : []),
  ];
  return sh`useradd ${options} -d ${user.home} ${user.name}`;
}

/** What `useradd -m` puts in a new home. */
function newHome({ name, group, home }: User, { facts }: ModuleContext): NonNullable<Change['leaves']> {
  const ownership = { owner: name, group };
  const files = facts.get(skeletonFiles).flatMap((path) => {
    const found = facts.get(fileState(path));
    if (!found) return [];
    const mode = (parseInt(found.mode, 8) | 0o200).toString(8).padStart(4, '0');
    return { target: home + path.slice(SKELETON.length), content: found.content, mode, ...ownership };
  });
  const hasSsh = files.some(({ target }) => target.startsWith(`${home}/.ssh/`));
  const directories = {
    [home]: { mode: '0755', ...ownership },
    ...(hasSsh && { [`${home}/.ssh`]: { mode: '0700', ...ownership } }),
  };
  return { files, directories };
}

/** If the user's group does not exist and has the user's name, useradd makes it. */
export function addUser(user: User, context: ModuleContext): Change {
  const { name, uid, home, shell } = user;
  const all = plannedAccounts(context);
  const makeGroup = user.group === name && !named(all.groups, name);
  const makeHome = needsHome(home, context);
  const groups = makeGroup ? [...all.groups, { name, gid: uid, members: [] }] : all.groups;
  return {
    summary: `add user ${name}: ${uid === undefined ? '' : `uid ${uid}, `}group ${user.group}, home ${home}, shell ${shell}`,
    run: [
      `if ${userExists(name)}; then moved ${MASTER_PASSWD}; fi`,
      shellCheck(shell),
      addCommand(makeGroup ? { ...user, group: '=uid' } : user, makeHome),
    ].join('\n'),
    undo: [
      `if ${userExists(name)}; then ${deleteCommand(user, makeHome)}; fi`,
      ...(makeGroup ? [sh`! grep -qx ${`${name}:[^:]*:[0-9]*:`} /etc/group || groupdel ${name}`] : []),
    ].join('\n'),
    leaves: { accounts: { users: [...all.users, user], groups }, ...(makeHome && newHome(user, context)) },
  };
}

export function deleteUser(user: User, withHome: boolean, context: ModuleContext): Change {
  const { name, home } = user;
  const all = plannedAccounts(context);
  const groups = all.groups.map((group) => ({
    ...group,
    members: group.members.filter((each) => each !== name),
  }));
  const add = addCommand(user, false);
  return {
    summary: `remove user ${name}${withHome ? `, and ${home} unless it has files of its own` : ''}`,
    caveat: `any files and processes of ${name} stay, under uid ${user.uid}; a rollback makes the account anew, without a password that was set by hand`,
    run: deleteCommand(user, withHome),
    undo: [
      `if ${userExists(name)}; then exit 0; fi`,
      withHome ? `if ${sh`[ -e ${home} ]`}; then ${add}; else ${addCommand(user, true)}; fi` : add,
      passwordCommand(name, context.facts.get(passwordHash(name))),
      ...groupsOf(all, name).map((group) => joinCommand(name, group)),
    ].join('\n'),
    leaves: { accounts: { users: all.users.filter((each) => each.name !== name), groups } },
  };
}

function changeSetting(user: User, key: keyof Settings, value: string, all: Accounts): Change {
  const { name } = user;
  const set = (to: string) => sh`usermod ${FLAGS[key]} ${to} ${name}`;
  return {
    summary: `set the ${key} of ${name} from "${user[key]}" to "${value}"`,
    run: [
      `${hasSetting(name, key, user[key])} || moved ${MASTER_PASSWD}`,
      ...(key === 'shell' && value !== '' ? [shellCheck(value)] : []),
      set(value),
    ].join('\n'),
    undo: `if ${hasSetting(name, key, value)}; then ${set(user[key])}; fi`,
    leaves: {
      accounts: {
        ...all,
        users: all.users.map((each) => (each.name === name ? { ...each, [key]: value } : each)),
      },
    },
  };
}

function changeMembership(name: string, group: string, joins: boolean, all: Accounts): Change {
  const [join, leave] = [joinCommand(name, group), leaveCommand(name, group)];
  const groups = all.groups.map((each) => {
    const others = each.members.filter((member) => member !== name);
    return each.name === group ? { ...each, members: joins ? [...others, name] : others } : each;
  });
  return {
    summary: joins ? `add ${name} to group ${group}` : `take ${name} out of group ${group}`,
    run: joins ? join : leave,
    undo: joins ? leave : join,
    leaves: { accounts: { ...all, groups } },
  };
}

/** Brings an account to these settings and groups. A user counts as a member of their own group. */
export function changeUser(
  name: string,
  settings: Partial<Settings>,
  groups: string[],
  start: Accounts,
): Change[] {
  const user = named(start.users, name)!;
  const changes: Change[] = [];
  const all = () => changes.at(-1)?.leaves?.accounts ?? start;
  for (const key of SETTINGS) {
    const value = settings[key] ?? user[key];
    if (value !== user[key]) changes.push(changeSetting(user, key, value, all()));
  }
  const current = groupsOf(start, name);
  for (const group of new Set([...groups, ...current])) {
    const joins = groups.includes(group);
    if (joins !== current.includes(group) && group !== (settings.group ?? user.group))
      changes.push(changeMembership(name, group, joins, all()));
  }
  return changes;
}
