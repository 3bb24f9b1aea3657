// One role, read from its folder.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type * as z from 'zod';
import { asset } from '../../lib/assets.ts';
import { messageOf, type Problem, Refusal } from '../../lib/errors.ts';
import { moduleOf, modules } from '../modules/index.ts';
import { type Condition, parseCondition } from './condition.ts';
import { defaultsFile, taskFile, taskKeys, writtenParams } from './syntax.ts';
import { type Overrides, Templates } from './templates.ts';
import { isMap, type Variables, wholeVariable } from './values.ts';
import { readYaml, recallYaml, SEE_MANUAL, suggest } from './yaml-file.ts';

/** A task as it is written, before its variables are filled in. */
export interface Definition {
  name: string;
  module: string;
  params: Record<string, unknown>;
  handler: boolean;
  when: Condition;
  /** The name of a variable, or a literal list or map. */
  loop?: string | unknown[] | Variables | undefined;
  keepIf?: string | undefined;
  warn?: string | undefined;
  notify: string[];
  tags: string[];
  /** The file, line and column of the task, or of the value under these keys. */
  at: (...keys: PropertyKey[]) => string;
}

export interface Role {
  name: string;
  builtIn: boolean;
  directory: string;
  definitions: Definition[];
  defaults: Variables;
  templates: Templates;
}

type TaskFile = z.input<ReturnType<typeof taskFile>>;
type Entry = NonNullable<TaskFile['tasks']>[number];

function misuse({ module, params, handler, loop, notify }: Definition): string | undefined {
  const kind = moduleOf({ module }).handler;
  const contents = ['content', 'template', 'source'].filter((key) => key in params);
  if (contents.length > 1) return `give only one of ${contents.join(' and ')}`;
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

/** Found here, so that a task that does not run today is checked too. */
function unknownParams({ module, params, at }: Definition): Problem[] {
  const known = Object.keys(writtenParams(module));
  return Object.keys(params)
    .filter((key) => !known.includes(key))
    .map((key) => ({
      place: at(module, key),
      cause: `${module} has no parameter "${key}"`,
      fix: suggest(key, known),
    }));
}

function conditionOf({ when = [] }: Entry, at: Definition['at']): Condition {
  try {
    return parseCondition([when].flat().map(String));
  } catch (error) {
    throw new Refusal({ place: at('when'), cause: `when: ${messageOf(error)}`, fix: SEE_MANUAL });
  }
}

function define(entry: Entry, handler: boolean, at: Definition['at'], builtIn: boolean): Definition {
  const [module, ...more] = Object.keys(entry).filter((key) => !(key in taskKeys));
  if (!module || more.length > 0) {
    const fix = `use ${Object.keys(modules).join(', ')}`;
    throw new Refusal({ place: at(), cause: 'a task takes exactly one module', fix });
  }
  const { name, loop, keepIf, warn, notify = [], tags = [] } = entry;
  const definition = {
    ...{ name, module, handler, keepIf, warn, at },
    params: (entry as Variables)[module] as Variables,
    when: conditionOf(entry, at),
    loop: typeof loop === 'string' ? (wholeVariable(loop) ?? loop) : loop,
    notify: [notify].flat(),
    tags: [tags].flat(),
  };
  const unknown = builtIn ? [] : unknownParams(definition);
  if (unknown.length > 0) throw new Refusal(unknown);
  const cause = misuse(definition);
  if (cause) throw new Refusal({ place: at(), cause, fix: SEE_MANUAL });
  return definition;
}

function readDefaults(file: string): Variables {
  if (!existsSync(file)) return {};
  const { data, locate } = readYaml(file, defaultsFile);
  for (const [name, value] of Object.entries(data ?? {})) {
    if (!isMap(value) || !/^(env|file|command)$/.test(Object.keys(value).join())) continue;
    throw new Refusal({
      place: locate([name]),
      cause: `${name} is written as a secret, and only the inventory can say where a secret is`,
      fix: `leave "${name}:" empty here, and move this under "vars" in the inventory`,
    });
  }
  return data ?? {};
}

/** Making this schema takes longer than checking a role with it. */
let taskSchema: ReturnType<typeof taskFile> | undefined;

export function readRole(name: string, directory: string, overrides: Overrides | undefined): Role {
  const builtIn = resolve(directory) === asset('roles', name);
  const file = join(directory, 'tasks.yaml');
  const { data, locate } =
    (builtIn && recallYaml<TaskFile>(file)) || readYaml(file, (taskSchema ??= taskFile()));
  const problems: Problem[] = [];
  const definitions = (['tasks', 'handlers'] as const).flatMap((list) =>
    (data[list] ?? []).flatMap((entry, index) => {
      try {
        return define(entry, list === 'handlers', (...keys) => locate([list, index, ...keys]), builtIn);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        problems.push(...error.problems);
        return [];
      }
    }),
  );
  if (problems.length > 0) throw new Refusal(problems);
  const defaults = readDefaults(join(directory, 'defaults.yaml'));
  const templates = new Templates(join(directory, 'templates'), overrides);
  return { name, builtIn, directory, definitions, defaults, templates };
}
