import * as z from 'zod';
import { Refusal } from '../../lib/errors.ts';
import { type Accounts, accounts, named } from '../../openbsd/accounts.ts';
import {
  addCommand,
  dependenciesOf,
  emptyPackage,
  formatSpec,
  installedPackages,
  INSTALLURL,
  offeredPackages,
  type Package,
  parseSpec,
  PKG_DB,
  satisfies,
  specOf,
  takeBackCommand,
} from '../../openbsd/packages.ts';
import { sh } from '../../openbsd/shell.ts';
import type { Change, Module, ModuleContext } from './module.ts';
import { plannedAccounts, plannedPackages } from './planned.ts';

const params = z.strictObject({
  name: z
    .string()
    .regex(/^\w[\w.+-]*(%\w[\w.+-]*)?$/, {
      message: 'must be a name such as rsync, vim--no_x11 or python%3.12',
      abort: true,
    })
    .refine(
      (name) => !/-\d/.test(parseSpec(name).stem),
      'must have no version, as a mirror keeps only one; name a branch, as in python%3.12',
    )
    .describe(
      'As pkg_add(1) takes it: `curl`; with a flavor, `vim--no_x11`; with none, `rsync--`; with a branch, `python%3.12`.',
    ),
  timeout: z
    .int()
    .min(1)
    .max(7200)
    .default(600)
    .describe('Seconds that the download may take, beyond the 90 that any step has.'),
});
type Params = z.infer<typeof params>;

interface Origin {
  /** The package that was there, which may be of another flavor. */
  found?: { spec: string; manual: boolean } | undefined;
  /** The stems of the packages that nothing needed. They are the owner's, and so are never deleted as dependencies. */
  unused: string[];
}

const anyFlavor = (name: string) => ({ ...parseSpec(name), flavor: undefined });
const exactly = (name: string, all: Package[]) => all.filter((each) => satisfies(parseSpec(name), each));
const inAnyFlavor = (name: string, all: Package[]) => all.filter((each) => satisfies(anyFlavor(name), each));
const namesOf = (packages: Package[]) => packages.map(({ name }) => name);

function ambiguous(name: string, candidates: Package[], context: ModuleContext): Refusal {
  return new Refusal({
    place: context.name,
    cause: `the package ${name} could be ${namesOf(candidates).join(' or ')}`,
    fix: `name one of: ${[...new Set(candidates.map(specOf))].join(', ')}`,
  });
}

/** The package that pkg_add will choose. Where the mirror cannot tell, the step itself has to. */
function offered(name: string, context: ModuleContext): Package {
  const fact = offeredPackages(name);
  const newMirror = context.earlier.some(({ file }) => file?.path === INSTALLURL);
  const { packages, complaint = '' } = context.facts.has(fact) && !newMirror ? context.facts.get(fact) : {};
  // A package of ours that has gone is drift, which must be reported while the mirror is away too.
  if (!packages || (packages.length === 0 && context.recorded)) {
    const { stem, flavor = '', branch = '' } = parseSpec(name);
    return { ...emptyPackage(name), stem, flavor, pkgpath: branch };
  }
  // packages-stable may hold a later version of the same port.
  if (new Set(packages.map(({ pkgpath }) => pkgpath)).size > 1) throw ambiguous(name, packages, context);
  const latest = packages.toSorted((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true })).at(-1);
  if (latest) return latest;
  throw new Refusal({
    place: context.name,
    cause: `pkg_info finds no package ${name}`,
    detail: complaint,
    fix: `look for its name with "pkg_info -Q ${parseSpec(name).stem}" there, and check that ${INSTALLURL} names a mirror in reach`,
  });
}

function withAccountsOf(added: Package, { users, groups }: Accounts): Accounts {
  const newUsers = added.users.map(
    ([name = '', uid = '', group = '', login = '', comment = '', home = '', shell = '']) => ({
      ...{ name, uid: Number(uid.replace('!', '')), class: login, comment, home, shell },
      group: added.groups.find(([, gid]) => gid === group)?.[0] ?? group,
    }),
  );
  const newGroups = added.groups.map(([name = '', gid = '']) => ({
    name,
    gid: Number(gid.replace('!', '')),
    members: [],
  }));
  return {
    users: [...users, ...newUsers.filter(({ name }) => !named(users, name))],
    groups: [...groups, ...newGroups.filter(({ name }) => !named(groups, name))],
  };
}

/** With `old`, the new package takes the place of that flavor. */
function install(
  added: Package,
  spec: string,
  old: Package | undefined,
  seconds: number,
  context: ModuleContext,
): Change {
  const before = plannedPackages(context);
  const left = [...new Set([...added.users, ...added.groups].map(([name]) => name))];
  return {
    summary: old
      ? `replace package ${old.name} with ${added.name}`
      : `install package ${added.name}, with what it needs`,
    caveat: old
      ? downloadCaveat(old)
      : `an undo of ${added.name} leaves behind the data that it writes${left.length > 0 ? `, and the account ${left.join(', ')}` : ''}`,
    run: addCommand(spec, old !== undefined),
    undo: old
      ? `${isInstalled(old)} || {\n${addCommand(specOf(old), true)}\n}`
      : takeBackCommand(spec, before),
    waits: seconds,
    leaves: {
      installs: { ...added, manual: true },
      deletes: old ? [old.name] : [],
      accounts: withAccountsOf(added, plannedAccounts(context)),
    },
  };
}

const isInstalled = ({ name }: Package) => sh`[ -d ${`${PKG_DB}/${name}`} ]`;
const downloadCaveat = ({ name }: Package) =>
  `an undo has to download ${name} again, and gets the version that the mirror has then`;

/** `pkg_delete -a` takes a package that is not tagged as installed manually, once nothing needs it. */
function tag(found: Package, manual: boolean, summary: string): Change {
  const command = (to: boolean) =>
    `cd /var/empty; ! ${isInstalled(found)} || ${sh`pkg_add ${to ? '-Ix' : '-Ixaa'} ${found.name}`}`;
  return { summary, run: command(manual), undo: command(!manual) };
}

function uninstall(found: Package, unused: string[], context: ModuleContext): Change[] {
  const all = plannedPackages(context);
  const logins = plannedAccounts(context).users.filter(({ shell }) => found.shells.includes(shell));
  if (logins.length > 0)
    return [
      {
        summary: `leave package ${found.name}, which has the shell of ${logins.map(({ name }) => name).join(', ')}`,
      },
    ];
  const dependents = namesOf(all.filter(({ requires }) => requires.includes(found.name)));
  if (dependents.length > 0)
    return [tag(found, false, `leave package ${found.name} as a dependency of ${dependents.join(', ')}`)];
  const candidates = dependenciesOf([found], all).filter(({ stem }) => !unused.includes(stem));
  const dependencies = namesOf(candidates);
  const staying = all.filter(
    (each) => each.name !== found.name && (each.manual || !candidates.includes(each)),
  );
  const needed = [...staying, ...dependenciesOf(staying, all)];
  return [
    {
      summary: `remove package ${found.name}${dependencies.length > 0 ? ', and the dependencies that nothing else needs' : ''}`,
      caveat: downloadCaveat(found),
      run: [
        sh`pkg_delete -Ix ${found.name}`,
        ...(dependencies.length > 0 ? [sh`pkg_delete -Ixa ${dependencies}`] : []),
      ].join('\n'),
      undo: `${isInstalled(found)} || {\n${addCommand(specOf(found))}\n}`,
      leaves: { deletes: [found.name, ...namesOf(candidates.filter((each) => !needed.includes(each)))] },
    },
  ];
}

export const packageModule: Module<Params, Origin> = {
  description: `Installs a package with pkg_add(1), from the mirror in \`/etc/installurl\`, in place of any other flavor of it. It never
upgrades one. The plan asks the mirror about a package that is missing, and refuses a name that is unknown or ambiguous. Removal
deletes a package that the task installed, with the dependencies that nothing else needs; it stays while another package needs it, or it
is someone's shell. See [After a new package](#after-a-new-package) and [What an undo cannot give back](#what-an-undo-cannot-give-back).`,
  params,
  facts: () => [installedPackages, accounts],
  furtherFacts: ({ name }, { facts, origin }) =>
    origin || exactly(name, facts.get(installedPackages)).length > 0 ? [] : [offeredPackages(name)],

  apply({ name, timeout }, context) {
    const all = plannedPackages(context);
    const found = exactly(name, all);
    if (found.some(({ manual }) => manual)) return [];
    if (found[0]) return [tag(found[0], true, `tag package ${found[0].name} as installed manually`)];
    const others = inAnyFlavor(name, all);
    if (others.length > 1) throw ambiguous(name, others, context);
    return [install(offered(name, context), name, others[0], timeout, context)];
  },

  resource: {
    id: ({ name }) => formatSpec(anyFlavor(name)),
    // Two branches of a port may conflict, so the one that leaves goes first.
    claims: ({ name }) => [`package ${parseSpec(name).stem}`],

    origin({ name }, context) {
      const all = plannedPackages(context);
      const [found] = [...exactly(name, all), ...inAnyFlavor(name, all)];
      const needed = dependenciesOf(
        all.filter(({ manual }) => manual),
        all,
      );
      const unused = all.filter((each) => !each.manual && !needed.includes(each)).map(({ stem }) => stem);
      return { found: found && { spec: specOf(found), manual: found.manual }, unused };
    },

    remove({ name, timeout }, context, origin, keep) {
      const all = plannedPackages(context);
      const [found, ...more] = exactly(name, all);
      if (!found || keep) return [];
      if (more.length > 0)
        return origin.found
          ? []
          : [{ summary: `leave package ${name}, which could be ${namesOf([found, ...more]).join(' or ')}` }];
      if (!origin.found) return uninstall(found, origin.unused, context);
      const { spec, manual } = origin.found;
      if (!satisfies(parseSpec(spec), found))
        return [install(offered(spec, context), spec, found, timeout, context)];
      if (manual || !found.manual) return [];
      // It came as a dependency. If what needed it has gone since, it would have gone too.
      return origin.unused.includes(found.stem)
        ? [tag(found, false, `tag package ${found.name} as a dependency`)]
        : uninstall(found, origin.unused, context);
    },
  },
};
