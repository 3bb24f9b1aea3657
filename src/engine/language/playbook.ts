// A playbook, and the roles that it names.
import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { asset } from '../../lib/assets.ts';
import { Refusal } from '../../lib/errors.ts';
import { readRole, type Role } from './role.ts';
import { playbookFile } from './syntax.ts';
import type { Overrides } from './templates.ts';
import { readYaml, suggest } from './yaml-file.ts';

export type { Role } from './role.ts';

/** Every run starts with this role, whatever its playbook: a reboot in mid-change depends on it. */
export const RECOVERY_ROLE = 'recovery';
const VERIFY_ROLE = 'verify';

/** In a playbook, this stands for all the roles of the built-in one. */
const ALL_BUILT_IN = 'gateway';

export const BUILT_IN_PLAYBOOK = asset('playbooks', 'gateway.yaml');

export const builtInRoles = () => readYaml(BUILT_IN_PLAYBOOK, playbookFile).data.roles;

function checkHandlers(roles: Role[]): void {
  const all = roles.flatMap((role) => role.definitions);
  const handlers = all.filter(({ handler }) => handler);
  const known = handlers.map(({ name }) => name);
  const problems = [
    ...handlers
      .filter(({ name }, index) => known.indexOf(name) < index)
      .map(({ name, at }) => ({ place: at(), cause: `there are two handlers "${name}"`, fix: 'rename one' })),
    ...all.flatMap(({ notify, at }) =>
      notify
        .filter((name) => !known.includes(name))
        .map((name) => ({
          place: at('notify'),
          cause: `no role of this playbook has a handler "${name}"`,
          fix: known.length > 0 ? suggest(name, known) : 'define it under handlers:',
        })),
    ),
  ];
  if (problems.length > 0) throw new Refusal(problems);
}

/** The folder of each role that a playbook can name. The user's own come before the built-in ones. */
function rolesAround(file: string): Map<string, string> {
  const homes = [asset('roles'), join(dirname(file), '..', 'roles'), join(dirname(file), 'roles')];
  const found = homes
    .filter((home) => existsSync(join(home, '/')))
    .flatMap((home) => readdirSync(home).map((name) => [name, join(home, name)] as const))
    .filter(([, directory]) => existsSync(join(directory, 'tasks.yaml')));
  return new Map([...found, [RECOVERY_ROLE, asset('roles', RECOVERY_ROLE)]]);
}

/** `overrides` is a folder of ROLE/TEMPLATE files that replace the roles' own, or their texts by role and name. */
export function loadPlaybook(file: string, overrides: string | Record<string, Overrides> = {}): Role[] {
  const { data, locate } = readYaml(file, playbookFile);
  const overridesOf = (role: string) =>
    typeof overrides === 'string' ? join(overrides, role) : overrides[role];
  const directories = rolesAround(file);
  const listed = data.roles.flatMap((name) =>
    name === ALL_BUILT_IN && !directories.has(name) ? builtInRoles() : name,
  );
  const names = [...new Set([RECOVERY_ROLE, ...listed])].sort(
    (a, b) => Number(a === VERIFY_ROLE) - Number(b === VERIFY_ROLE),
  );
  const roles = names.map((name) => {
    const directory = directories.get(name);
    if (directory) return readRole(name, directory, overridesOf(name));
    throw new Refusal({
      place: locate(['roles', data.roles.indexOf(name)]),
      cause: `there is no role ${name}`,
      fix: `${suggest(name, [ALL_BUILT_IN, ...directories.keys()])}\na new role starts with ${join(dirname(file), 'roles', name, 'tasks.yaml')}`,
    });
  });
  checkHandlers(roles);
  return roles;
}
