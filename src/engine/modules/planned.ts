// The gateway as the earlier changes of a run will leave it, so that a task can build on what they make.
import { Refusal } from '../../lib/errors.ts';
import { type Accounts, accounts, named } from '../../openbsd/accounts.ts';
import { type Attributes, directoryState } from '../../openbsd/files.ts';
import { installedPackages, type Package } from '../../openbsd/packages.ts';
import type { ModuleContext } from './module.ts';

export function plannedAccounts({ earlier, facts }: ModuleContext): Accounts {
  return earlier.findLast(({ leaves }) => leaves?.accounts)?.leaves?.accounts ?? facts.get(accounts);
}

export function plannedDirectory({ earlier, facts }: ModuleContext, path: string): Attributes | undefined {
  const made = earlier.findLast(({ leaves }) => leaves?.directories?.[path]);
  return made?.leaves?.directories?.[path] ?? facts.get(directoryState(path));
}

/** The packages that the run installs before this task. */
export const newPackages = ({ earlier }: ModuleContext): Package[] =>
  earlier.flatMap(({ leaves }) => leaves?.installs ?? []);

export function plannedPackages(context: ModuleContext): Package[] {
  const gone = context.earlier.flatMap(({ leaves }) => leaves?.deletes ?? []);
  return [
    ...context.facts.get(installedPackages).filter(({ name }) => !gone.includes(name)),
    ...newPackages(context),
  ];
}

export function noSuchAccount(context: ModuleContext, kind: 'user' | 'group', name: string): Refusal {
  return new Refusal({
    place: context.name,
    cause: `there is no ${kind} ${name}`,
    fix: `correct the name, or put a \`${kind}\` task for it above the task that needs it`,
  });
}

/** After a new package the step itself has to tell, because the plan does not see what its dependencies add. */
export function requireAccount(context: ModuleContext, kind: 'user' | 'group', name: string): void {
  const all: { name: string }[] = plannedAccounts(context)[`${kind}s`];
  if (!named(all, name) && newPackages(context).length === 0) throw noSuchAccount(context, kind, name);
}
