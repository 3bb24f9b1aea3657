// Roles and variables in, tasks out.
import { Refusal } from '../../lib/errors.ts';
import { moduleOf } from '../modules/index.ts';
import { resourceId, type Task } from '../modules/task.ts';
import type { Definition, Role } from './playbook.ts';
import { describeIssue, SEE_MANUAL } from './yaml-file.ts';

export type Variables = Record<string, unknown>;

export function lookUp(variables: Variables, name: string): unknown {
  return name.split('.').reduce<unknown>((value, key) => (value as Variables | undefined)?.[key], variables);
}

export function isTrue(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : Boolean(value);
}

/** A field may be unset, but a name that nothing defines is a typing mistake. */
function known(variables: Variables, name: string, place: string): unknown {
  const [root = ''] = name.split('.');
  if (root in variables) return lookUp(variables, name);
  const fix = `use one of: ${Object.keys(variables).join(', ')}`;
  throw new Refusal({ place, cause: `there is no variable ${root}`, fix });
}

function scopes({ loop, when, place }: Definition, variables: Variables): Variables[] {
  const holds = (scope: Variables) =>
    when === undefined || isTrue(known(scope, when.replace(/^not /, ''), place)) !== when.startsWith('not ');
  if (loop === undefined) return [variables].filter(holds);
  if (!/^(not )?item\b/.test(when ?? '') && !holds(variables)) return [];
  const items = known(variables, loop, place);
  if (!Array.isArray(items)) throw new Refusal({ place, cause: `${loop} is not a list`, fix: SEE_MANUAL });
  return items.map((item: unknown) => ({ ...variables, item })).filter(holds);
}

function renderTask(
  { name: role, builtIn, templates }: Role,
  definition: Definition,
  scope: Variables,
): Task {
  const { module, handler, notify, keepIf, place } = definition;
  const text = (source: string) => templates.string(source, scope, place);

  function fill(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(fill);
    if (typeof value !== 'string') return value;
    const whole = /^\{\{\s*([A-Za-z_][\w.]*)\s*\}\}$/.exec(value)?.[1];
    return whole ? known(scope, whole, place) : text(value);
  }

  const { template, ...filled } = Object.fromEntries(
    Object.entries(definition.params).map(([key, value]) => [key, fill(value)]),
  );
  if (typeof template === 'string') filled.content = templates.file(template, scope, place);
  const parsed = moduleOf({ module }).params.safeParse(filled);
  if (!parsed.success) {
    const causes = parsed.error.issues.map((issue) => `${module}: ${describeIssue(issue)}`);
    throw new Refusal(causes.map((cause) => ({ place, cause, fix: SEE_MANUAL })));
  }
  return {
    role,
    name: text(definition.name),
    module,
    params: parsed.data,
    handler,
    notify,
    tags: [role, ...definition.tags],
    builtIn: builtIn && !(typeof template === 'string' && Object.hasOwn(templates.overridden, template)),
    keepIf,
    warn: text(definition.warn ?? '').trim() || undefined,
  };
}

export function renderTasks(roles: Role[], variables: Variables): Task[] {
  const places = new Map<string | undefined, string>();
  return roles.flatMap((role) =>
    role.definitions.flatMap((definition) =>
      scopes(definition, variables).map((scope) => {
        const task = renderTask(role, definition, scope);
        const id = resourceId(task);
        if (['file', 'block'].includes(task.module) && places.has(id)) {
          throw new Refusal({
            place: definition.place,
            cause: `the ${id} is also written by the task at ${places.get(id)}`,
            fix: 'override that template, or give this block a `marker` of its own',
          });
        }
        places.set(id, definition.place);
        return task;
      }),
    ),
  );
}
