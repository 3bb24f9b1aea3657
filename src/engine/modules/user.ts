import * as z from 'zod';
import { Refusal } from '../../lib/errors.ts';
import {
  accounts,
  MASTER_PASSWD,
  named,
  type Settings,
  skeletonFiles,
  type User,
} from '../../openbsd/accounts.ts';
import { directoryState, fileState } from '../../openbsd/files.ts';
import { addGroup, removeGroup } from './group.ts';
import type { Change, Module, ModuleContext } from './module.ts';
import { accountId, accountName, oneLine, path, word } from './params.ts';
import { forgetPassword, passwordFacts, setPassword, unsetPassword } from './password.ts';
import { plannedAccounts, plannedDirectory, requireAccount } from './planned.ts';
import { holdsSecret } from './secrets.ts';
import { addUser, changeUser, deleteUser, groupsOf, needsHome, SETTINGS } from './user-changes.ts';

/** The kernel keeps 16 groups for a process, and one of them is the user's own. */
const MOST_GROUPS = 15;

const noColon = (text: string) => !text.includes(':');
const field = path.refine(noColon, 'must not hold a colon');

const params = z.strictObject({
  name: accountName.describe('The login name.'),
  uid: accountId
    .optional()
    .describe(
      'Its number. Without one, useradd(8) picks the first that is free. Give one to have the same on both of a pair.',
    ),
  group: accountName.optional().describe('The primary group. A new user gets a group of the same name.'),
  groups: z.array(accountName).max(MOST_GROUPS).optional().describe('Further groups to be in.'),
  exclusive: z
    .boolean()
    .optional()
    .describe('Also takes the user out of every group that `groups` does not list.'),
  comment: oneLine.max(255).refine(noColon, 'must not hold a colon').optional().describe('The full name.'),
  home: field
    .optional()
    .describe('`/home/NAME` for a new user. It is made from `/etc/skel` if it is missing.'),
  shell: field.optional().describe('`/bin/ksh` for a new user.'),
  class: word.optional().describe('A class of login.conf(5).'),
  password: z
    .string()
    .refine(
      (text) => text === '*' || holdsSecret(text),
      "must be a secret variable that holds the hash, or '*'",
    )
    .optional()
    .describe(
      "A secret that holds what `encrypt -p` prints, or `'*'` for none. A new user has none, and can log in by key.",
    ),
});
export type UserParams = z.infer<typeof params>;

/** The account as it would be without the task. For one that the task made, that is a new user's defaults. */
interface Origin {
  made?: { home: boolean; group: boolean } | undefined;
  settings: Settings;
  groups: string[];
}

export const homeOf = ({ name, home }: UserParams) => home ?? `/home/${name}`;
const defaults = (name: string): Settings => ({ group: name, class: '', comment: '', shell: '/bin/ksh' });
const findUser = (name: string, context: ModuleContext) => named(plannedAccounts(context).users, name);

function settingsOf(
  source: Partial<Record<keyof Settings, string | undefined>>,
  keys = SETTINGS,
): Partial<Settings> {
  return Object.fromEntries(keys.flatMap((key) => (source[key] === undefined ? [] : [[key, source[key]]])));
}

function groupsWith({ groups = [], exclusive }: UserParams, without: string[]): string[] {
  return exclusive ? groups : [...without, ...groups];
}

/** The groups that a user would be in without the task: those of now, with the task's own doing taken back. */
function groupsWithout(params: UserParams, origin: Origin, context: ModuleContext): string[] {
  const all = plannedAccounts(context);
  const governs = (group: string) => params.groups?.includes(group) ?? false;
  return [
    ...groupsOf(all, params.name).filter((group) => !governs(group)),
    ...origin.groups.filter((group) => (params.exclusive || governs(group)) && named(all.groups, group)),
  ];
}

function origin(params: UserParams, context: ModuleContext): Origin {
  const { name } = params;
  const user = findUser(name, context);
  const recorded = context.recorded as { params: UserParams; origin: Origin } | undefined;
  if (!user) {
    const group = (params.group ?? name) === name && !named(plannedAccounts(context).groups, name);
    const made = { home: needsHome(homeOf(params), context), group };
    return (
      recorded?.origin ?? {
        made,
        settings: { ...defaults(name), ...settingsOf(params, ['group']) },
        groups: [],
      }
    );
  }
  const settings = { ...defaults(name), ...settingsOf(user) };
  if (!recorded) return { settings, groups: groupsOf(plannedAccounts(context), name) };
  // What the task has not governed so far is the owner's, as it is now.
  const governed = SETTINGS.filter((key) => recorded.params[key] !== undefined);
  return {
    made: recorded.origin.made,
    settings: { ...settings, ...settingsOf(recorded.origin.settings, governed) },
    groups: [...new Set(groupsWithout(recorded.params, recorded.origin, context))],
  };
}

function refuseConflicts(
  { name, uid, home }: UserParams,
  user: User | undefined,
  context: ModuleContext,
): void {
  const holder = plannedAccounts(context).users.find((each) => each.uid === uid);
  const place = `${context.name}:${MASTER_PASSWD}`;
  if (!user && uid !== undefined && holder)
    throw new Refusal({
      place,
      cause: `uid ${uid} belongs to ${holder.name}`,
      fix: 'leave `uid` out, or give another',
    });
  for (const [key, value] of [
    ['uid', uid],
    ['home', home],
  ] as const) {
    if (!user || value === undefined || value === user[key]) continue;
    throw new Refusal({
      place,
      cause: `${name} has ${key} ${user[key]}, not ${value}, and the user's files would not follow a change`,
      fix: `leave \`${key}\` out, or change it on the gateway with usermod(8)`,
    });
  }
}

/** A home that a removal left behind has numbers for its owner and group, and the new account takes them again. */
function create(params: UserParams, context: ModuleContext): Change[] {
  const home = homeOf(params);
  const left = plannedDirectory(context, home);
  const unnamed = (id = '') => (/^\d+$/.test(id) ? Number(id) : undefined);
  const user = {
    ...defaults(params.name),
    ...settingsOf(params),
    name: params.name,
    uid: params.uid ?? unnamed(left?.owner),
    home,
  };
  const all = plannedAccounts(context);
  // useradd would give the user's own group the same number as the user, and fail if that is taken.
  const taken = user.uid !== undefined && all.groups.some(({ gid }) => gid === user.uid);
  const gid = unnamed(left?.group);
  const group =
    user.group === user.name && !named(all.groups, user.name) && (taken || gid !== undefined)
      ? [addGroup(user.name, gid, all)]
      : [];
  return [...group, addUser(user, after(context, group))];
}

const after = (context: ModuleContext, changes: Change[]) => ({
  ...context,
  earlier: [...context.earlier, ...changes],
});

export const user: Module<UserParams, Origin> = {
  description: `Makes an account, or sets the given parameters of one that exists; its uid and home are never changed. A parameter
that you drop, and on removal every one, goes back to what it was, unless you have changed it since. Removal deletes an account
that the task made, with its own group. Its home goes only if it holds nothing but unchanged files of \`/etc/skel\`.`,
  params,
  facts: (params) => [accounts, skeletonFiles, directoryState(homeOf(params)), ...passwordFacts(params.name)],
  furtherFacts: ({ name }, { facts }) =>
    named(facts.get(accounts).users, name) ? [] : facts.get(skeletonFiles).map(fileState),

  apply(params, context) {
    const { name, password } = params;
    const found = findUser(name, context);
    refuseConflicts(params, found, context);
    for (const group of [params.group ?? [], params.groups ?? []].flat())
      if (found || group !== name) requireAccount(context, 'group', group);

    const created = found ? [] : create(params, context);
    const base = found ? origin(params, context) : { settings: {}, groups: [] };
    const settings = { ...base.settings, ...settingsOf(params) };
    const changed = changeUser(
      name,
      settings,
      groupsWith(params, base.groups),
      plannedAccounts(after(context, created)),
    );

    const previous = (context.recorded?.params as UserParams | undefined)?.password;
    const isNew = !named(context.facts.get(accounts).users, name);
    if (password)
      return [...created, ...changed, ...setPassword(name, password, context, { isNew, isFirst: !previous })];
    return [...created, ...changed, ...(previous && !isNew ? unsetPassword(name, previous, context) : [])];
  },

  resource: {
    id: ({ name }) => name,
    origin,
    revisesOrigin: true,

    remove(params, context, origin, keep) {
      const { name, password } = params;
      const found = findUser(name, context);
      if (keep) return forgetPassword(name, context);
      if (origin.made || !found) {
        const deleted = found
          ? [deleteUser(found, origin.made?.home === true && found.home === homeOf(params), context)]
          : [];
        const group = origin.made?.group ? removeGroup(name, plannedAccounts(after(context, deleted))) : [];
        return [...deleted, ...group, ...forgetPassword(name, context)];
      }
      const stillOurs = SETTINGS.filter((key) => params[key] === found[key]);
      return [
        ...changeUser(
          name,
          settingsOf(origin.settings, stillOurs),
          groupsWithout(params, origin, context),
          plannedAccounts(context),
        ),
        ...(password ? unsetPassword(name, password, context) : []),
      ];
    },
  },
};
