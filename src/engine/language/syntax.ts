// The shape of playbooks, task files and defaults. The published JSON Schemas are made from these.
import * as z from 'zod';
import { moduleOf, modules } from '../modules/index.ts';
import { VARIABLE_NAME } from './values.ts';

const VARIABLE = String.raw`[A-Za-z_]\w*(\.\w+)*`;
const variable = z.string().regex(new RegExp(`^${VARIABLE}$`), 'must be the name of a variable');
const names = z.union([z.string(), z.array(z.string())]).default([]);
const map = z.record(z.string(), z.unknown());

/** The keys of a task beside its module. */
export const taskKeys = {
  name: z.string().min(1).describe('What the task does, as the plan and the progress show it.'),
  when: z
    .union([z.string(), z.boolean(), z.array(z.string())], 'must be an expression, without {{ and }}')
    .optional()
    .describe('Run only if this expression holds, or each one of a list.'),
  loop: z
    .union(
      [
        z.string().regex(new RegExp(String.raw`^(${VARIABLE}|\{\{ *${VARIABLE} *\}\})$`)),
        z.array(z.unknown()),
        map,
      ],
      'must be a list, a map or the name of a variable',
    )
    .optional()
    .describe('Run once for each member of this list, map or variable. The member is "item".'),
  keepIf: variable
    .optional()
    .describe('Do not remove it if this variable has become true since it first ran.'),
  warn: z.string().optional().describe('What the plan says when this task has a change.'),
  notify: names.describe('The handlers to run if this task changes or removes something.'),
  tags: names.describe("For --tags. The role's name is always a tag."),
};

/** Features add modules as they load, so this is built on demand. */
export function taskFile(paramsOf: (module: string) => z.ZodType = () => map) {
  const moduleKeys = Object.keys(modules).map((name) => [name, paramsOf(name).optional()] as const);
  const task = z.strictObject({ ...Object.fromEntries(moduleKeys), ...taskKeys });
  return z.strictObject({
    tasks: z.array(task).default([]).describe('Run in order.'),
    handlers: z.array(task).default([]).describe('Run once, and only when notified.'),
  });
}

export const playbookFile = z.strictObject({
  name: z.string().optional(),
  roles: z
    .array(z.string().regex(/^\w[\w-]*$/, 'must be the name of a role'))
    .min(1)
    .describe('In the order in which they run. "gateway" stands for all the built-in roles.'),
});

export const defaultsFile = z
  .record(z.string().regex(VARIABLE_NAME), z.unknown(), {
    error: 'write NAME: VALUE, where a name has only letters, digits and _',
  })
  .nullable();

/** A module's parameters as a task writes them. `template` and `source` are other ways to give `content`. */
export function writtenParams(module: string): Record<string, z.ZodType> {
  const { params } = moduleOf({ module });
  const { encoding, ...shape } = ((params instanceof z.ZodPipe ? params.in : params) as z.ZodObject)
    .shape as Record<string, z.ZodType>;
  const fileIn = (folder: string) => z.string().optional().describe(`A file in the role's ${folder}.`);
  return {
    ...shape,
    ...(shape.content && {
      content: shape.content.optional(),
      template: fileIn('templates/, for the content'),
    }),
    ...(encoding && { source: fileIn('files/, to copy byte for byte') }),
  };
}
