import * as z from 'zod';
import { Refusal } from '../../lib/errors.ts';
import {
  type Accounts,
  accounts,
  type Group,
  GROUP_FILE,
  groupExists,
  named,
} from '../../openbsd/accounts.ts';
import { sh } from '../../openbsd/shell.ts';
import type { Change, Module } from './module.ts';
import { accountId, accountName } from './params.ts';
import { plannedAccounts } from './planned.ts';

const params = z.strictObject({
  name: accountName.describe("The group's name."),
  gid: accountId.optional().describe('Its number. Without one, groupadd(8) picks the first that is free.'),
});

const addCommand = ({ name, gid }: Group) =>
  sh`groupadd ${gid === undefined ? [] : ['-g', String(gid)]} ${name}`;

export function addGroup(name: string, gid: number | undefined, all: Accounts): Change {
  const group = { name, gid, members: [] };
  return {
    summary: `add group ${name}${gid === undefined ? '' : ` with gid ${gid}`}`,
    run: `if ${groupExists(name)}; then moved ${GROUP_FILE}; fi\n${addCommand(group)}`,
    undo: `if ${groupExists(name)}; then ${sh`groupdel ${name}`}; fi`,
    leaves: { accounts: { ...all, groups: [...all.groups, group] } },
  };
}

/** A group stays for as long as it has a member, who may be there by the owner's hand. */
export function removeGroup(name: string, all: Accounts): Change[] {
  const group = named(all.groups, name);
  if (!group) return [];
  const members = [...group.members, ...all.users.flatMap((user) => (user.group === name ? user.name : []))];
  if (members.length > 0) return [{ summary: `leave group ${name}, which still has ${members.join(', ')}` }];
  return [
    {
      summary: `remove group ${name}`,
      run: sh`grep -qx ${`${name}:[^:]*:[0-9]*:`} ${GROUP_FILE} || moved ${GROUP_FILE}; groupdel ${name}`,
      undo: `${groupExists(name)} || ${addCommand(group)}`,
      leaves: { accounts: { ...all, groups: all.groups.filter((each) => each !== group) } },
    },
  ];
}

export const group: Module<z.infer<typeof params>, { existed: boolean }> = {
  description: `Makes a group. The \`user\` module gives it members. Removal deletes a group that the task made, unless it
still has members; files keep its number. The gid of a group that exists is never changed.`,
  params,
  facts: () => [accounts],

  apply({ name, gid }, context) {
    const all = plannedAccounts(context);
    const found = named(all.groups, name);
    const holder = gid === undefined ? undefined : all.groups.find((each) => each.gid === gid);
    if (found && (gid === undefined || found.gid === gid)) return [];
    if (!found && !holder) return [addGroup(name, gid, all)];
    throw new Refusal({
      place: `${context.name}:${GROUP_FILE}`,
      cause: found
        ? `group ${name} has gid ${found.gid}, not ${gid}, and its files would not follow a change`
        : `gid ${gid} belongs to group ${holder?.name}`,
      fix: 'leave `gid` out, or correct it',
    });
  },

  resource: {
    id: ({ name }) => name,
    origin: ({ name }, context) => ({ existed: named(plannedAccounts(context).groups, name) !== undefined }),
    remove: ({ name }, context, { existed }, keep) =>
      existed || keep ? [] : removeGroup(name, plannedAccounts(context)),
  },
};
