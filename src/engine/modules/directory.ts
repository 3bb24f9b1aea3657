import * as z from 'zod';
import { type Attributes, directoryState, sameAttributes } from '../../openbsd/files.ts';
import { sh } from '../../openbsd/shell.ts';
import type { Change, Module } from './module.ts';
import { mode, ownership, path } from './params.ts';

const params = z.strictObject({
  path: path.describe('The directory.'),
  mode: mode.default('0755').describe('Its permissions, in octal.'),
  ...ownership,
});

function command(path: string, state: Attributes | undefined): string {
  // The directory is left in place if someone else has put files in it.
  if (!state) return sh`[ ! -d ${path} ] || [ -n "$(ls -A ${path})" ] || rmdir ${path}`;
  return sh`install -d -m ${state.mode} -o ${state.owner} -g ${state.group} ${path}`;
}

export function changeDirectory(
  path: string,
  before: Attributes | undefined,
  after: Attributes | undefined,
): Change[] {
  if (before && after ? sameAttributes(before, after) : before === after) return [];
  const summary = after
    ? `${before ? 'set' : 'make'} directory ${path} ${after.mode} ${after.owner}:${after.group}`
    : `remove directory ${path}, if empty`;
  return [
    {
      summary,
      run: command(path, after),
      undo: command(path, before),
      leaves: after && { directories: { [path]: after } },
    },
  ];
}

export const directory: Module<z.infer<typeof params>, Attributes | null> = {
  description: `Makes a directory, or sets its mode and owner. Removal puts those back, or deletes a directory that the task made,
if it is empty.`,
  params,
  facts: ({ path }) => [directoryState(path)],
  apply: ({ path, ...wanted }, { facts }) => changeDirectory(path, facts.get(directoryState(path)), wanted),
  resource: {
    id: ({ path }) => path,
    origin: ({ path }, { facts }) => facts.get(directoryState(path)) ?? null,
    remove: ({ path }, { facts }, origin, keep) =>
      keep ? [] : changeDirectory(path, facts.get(directoryState(path)), origin ?? undefined),
  },
};
