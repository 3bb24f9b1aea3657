import { existsSync, readdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import { asset } from '../../lib/assets.ts';
import { type Problem, Refusal } from '../../lib/errors.ts';
import { moduleOf, modules } from '../modules/index.ts';
import { type Overrides, Templates } from './templates.ts';
import { readYaml, SEE_MANUAL } from './yaml-file.ts';

const VARIABLE = String.raw`[A-Za-z_]\w*(\.\w+)*`;
const variable = z.string().regex(new RegExp(`^${VARIABLE}$`), 'must be the name of a variable');
const names = z
  .union([z.string(), z.array(z.string())])
  .transform((value) => [value].flat())
  .default([]);

const definition = () =>
  z.strictObject({
    ...Object.fromEntries(
      Object.keys(modules).map((name) => [name, z.record(z.string(), z.unknown()).optional()]),
    ),
    name: z.string().min(1),
    when: z
      .string()
      .regex(new RegExp(`^(not )?${VARIABLE}$`), 'must be VARIABLE or not VARIABLE; there are no expressions')
      .optional(),
    loop: variable.optional(),
    keepIf: variable.optional(),
    warn: z.string().optional(),
    notify: names,
    tags: names,
  });

const roleFile = () =>
  z.strictObject({
    tasks: z.array(definition()).default([]),
    handlers: z.array(definition()).default([]),
  });

const playbookFile = z.strictObject({
  name: z.string().optional(),
  roles: z.array(z.string().regex(/^\w[\w-]*$/, 'must be the name of a role')).min(1),
});

export interface Definition extends z.infer<ReturnType<typeof definition>> {
  module: string;
  params: Record<string, unknown>;
  handler: boolean;
  place: string;
}

export interface Role {
  name: string;
  builtIn: boolean;
  definitions: Definition[];
  templates: Templates;
}

/** Every run starts with this role, whatever its playbook: a reboot in mid-change depends on it. */
export const RECOVERY_ROLE = 'recovery';

export const BUILT_IN_PLAYBOOK = asset('playbooks', 'gateway.yaml');

function misuse({ module, params, handler, loop, notify }: Definition): string | undefined {
  const kind = moduleOf({ module }).handler;
  if (handler && !kind)
    return `a handler is one of: ${Object.keys(modules)
      .filter((name) => modules[name]?.handler)
      .join(', ')}`;
  if (handler && (loop || notify.length > 0)) return 'a handler takes no loop and no notify';
  if (handler) return undefined;
  if (kind === 'only' || (module === 'service' && params.action)) return 'this belongs under handlers:';
  if (module !== 'command') return undefined;
  if (!params.unless)
    return 'a command needs `unless`: a read-only guard that succeeds once it has been done';
  if (!params.undo === !params.irreversible) return 'a command needs either `undo` or `irreversible: true`';
  return undefined;
}

function readRole(name: string, directory: string, overrides: Overrides | undefined): Role {
  const { data, locate } = readYaml(join(directory, 'tasks.yaml'), roleFile());
  const problems: Problem[] = [];
  const definitions = (['tasks', 'handlers'] as const).flatMap((list) =>
    data[list].flatMap((entry, index) => {
      const place = locate([list, index]);
      const [module, ...more] = Object.keys(modules).filter((candidate) => candidate in entry);
      if (!module || more.length > 0) {
        problems.push({
          place,
          cause: 'a task takes exactly one module',
          fix: `use ${Object.keys(modules).join(', ')}`,
        });
        return [];
      }
      const params = (entry as Record<string, unknown>)[module] as Definition['params'];
      const found = { ...entry, module, params, handler: list === 'handlers', place };
      const cause = misuse(found);
      if (cause) problems.push({ place, cause, fix: SEE_MANUAL });
      return [found];
    }),
  );
  if (problems.length > 0) throw new Refusal(problems);
  const templates = new Templates(join(directory, 'templates'), overrides);
  return { name, builtIn: resolve(directory) === asset('roles', name), definitions, templates };
}

function checkHandlers(roles: Role[]): void {
  const all = roles.flatMap((role) => role.definitions);
  const handlers = all.filter(({ handler }) => handler);
  const known = handlers.map(({ name }) => name);
  const problems = [
    ...handlers
      .filter(({ name }, index) => known.indexOf(name) < index)
      .map(({ name, place }) => ({ place, cause: `there are two handlers "${name}"`, fix: 'rename one' })),
    ...all.flatMap(({ notify, place }) =>
      notify
        .filter((name) => !known.includes(name))
        .map((name) => ({
          place,
          cause: `no role of this playbook has a handler "${name}"`,
          fix: `define it, or notify one of: ${known.join('; ')}`,
        })),
    ),
  ];
  if (problems.length > 0) throw new Refusal(problems);
}

/** `overrides` is a folder of ROLE/TEMPLATE files that replace the roles' own, or their texts by role and name. */
export function loadPlaybook(file: string, overrides: string | Record<string, Overrides> = {}): Role[] {
  const { data, locate } = readYaml(file, playbookFile);
  const overridesOf = (role: string) =>
    typeof overrides === 'string' ? join(overrides, role) : overrides[role];
  const homes = [join(dirname(file), 'roles'), join(dirname(file), '..', 'roles'), asset('roles')];
  const roles = [...new Set([RECOVERY_ROLE, ...data.roles])].map((name) => {
    const candidates = (name === RECOVERY_ROLE ? [asset('roles')] : homes).map((home) => join(home, name));
    const directory = candidates.find((candidate) => existsSync(join(candidate, 'tasks.yaml')));
    if (directory) return readRole(name, directory, overridesOf(name));
    throw new Refusal({
      place: locate(['roles', data.roles.indexOf(name)]),
      cause: `there is no role ${name}`,
      fix: `write ${candidates[0]}/tasks.yaml, or use one of: ${readdirSync(asset('roles')).join(', ')}`,
    });
  });
  checkHandlers(roles);
  return roles;
}
