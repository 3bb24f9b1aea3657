// Roles and variables in, tasks out.
import { messageOf, Refusal } from '../../lib/errors.ts';
import type { Task } from '../modules/task.ts';
import { refuseClashes } from './clashes.ts';
import { fill, renderParams } from './params.ts';
import type { Definition, Role } from './role.ts';
import { findTypos } from './typos.ts';
import { lookUp, membersOf, type Variables, withoutUnset } from './values.ts';
import { SEE_MANUAL } from './yaml-file.ts';

export { isTrue, lookUp, type Variables } from './values.ts';

export interface RenderOptions {
  /** The user's variables. They outrank each role's defaults. */
  vars?: Variables;
  /** The names of built-in fields that may be absent, and so are no typing mistakes. */
  optional?: () => ReadonlySet<string>;
}

/** The variables for each time that a task runs. */
function scopes(role: Role, { loop, when, at }: Definition, variables: Variables): Variables[] {
  function holds(scope: Variables): boolean {
    try {
      return when.holds(scope);
    } catch (error) {
      throw new Refusal({ place: at('when'), cause: `when: ${messageOf(error)}`, fix: SEE_MANUAL });
    }
  }
  if (loop === undefined) return [variables].filter(holds);
  if (!when.names.some((name) => /^item\b/.test(name)) && !holds(variables)) return [];
  const named = typeof loop === 'string';
  const value = named ? lookUp(variables, loop) : withoutUnset(fill(loop, role, variables, () => at('loop')));
  const items = membersOf(value ?? []);
  if (items) return items.map((item) => ({ ...variables, item })).filter(holds);
  throw new Refusal({
    place: at('loop'),
    cause: `${loop as string} is neither a list nor a map`,
    fix: 'write a list as [one, two], even if it has one member',
  });
}

function renderTask(role: Role, definition: Definition, scope: Variables): Task {
  const { module, handler, notify, keepIf, at } = definition;
  const { templates } = role;
  const { template } = definition.params;
  return {
    role: role.name,
    name: templates.string(definition.name, scope, () => at('name')),
    module,
    params: renderParams(role, definition, scope),
    handler,
    notify,
    tags: [role.name, ...definition.tags],
    builtIn: role.builtIn && !(typeof template === 'string' && Object.hasOwn(templates.overridden, template)),
    keepIf,
    warn: templates.string(definition.warn ?? '', scope, () => at('warn')).trim() || undefined,
  };
}

/** Built-in roles are checked by the tests, and here only if the user has overridden a template. */
function refuseTypos(
  roles: Role[],
  variables: Variables,
  { vars = {}, optional = () => new Set() }: RenderOptions,
) {
  const taken = (own: Variables, place: string) =>
    Object.keys(own)
      .filter((name) => name === 'item' || Object.hasOwn(variables, name))
      .map((name) => ({ place, cause: `${name} is a built-in variable`, fix: 'give yours another name' }));
  const problems = [
    ...taken(vars, 'vars'),
    ...roles.flatMap((role) => taken(role.defaults, `${role.directory}/defaults.yaml`)),
    ...roles
      .filter(({ builtIn, templates }) => !builtIn || Object.keys(templates.overridden).length > 0)
      .flatMap((role) => findTypos(role, { ...vars, ...variables }, optional())),
  ];
  const distinct = new Map(problems.map((problem) => [`${problem.place} ${problem.cause}`, problem]));
  if (distinct.size > 0) throw new Refusal([...distinct.values()]);
}

export function renderTasks(roles: Role[], variables: Variables, options: RenderOptions = {}): Task[] {
  refuseTypos(roles, variables, options);
  const rendered = roles.flatMap((role) => {
    const all = { ...withoutUnset({ ...role.defaults, ...options.vars }), ...variables };
    return role.definitions.flatMap((definition) =>
      scopes(role, definition, all).map((scope) => ({
        definition,
        task: renderTask(role, definition, scope),
      })),
    );
  });
  refuseClashes(rendered);
  return rendered.map(({ task }) => task);
}
