import * as z from 'zod';
import { Refusal } from '../../lib/errors.ts';
import type { Fact } from '../../openbsd/fact.ts';
import { sh } from '../../openbsd/shell.ts';
import { stdoutOf } from '../../openbsd/unreadable.ts';
import type { Change, Module, ModuleContext } from './module.ts';
import { oneLine, path } from './params.ts';

const params = z.strictObject({
  path: path.describe('Where the link is.'),
  target: oneLine.min(1).describe('What it points at. That need not exist, and may be relative to the link.'),
});
type Params = z.infer<typeof params>;

/** Where a link points, or null for no link. */
type Target = string | null;

function linkState(path: string): Fact<{ target: Target; occupied: boolean }> {
  return {
    command: sh`if [ -L ${path} ]; then print -n '>'; readlink -n ${path}; elif [ -e ${path} ]; then echo occupied; fi`,
    parse(output) {
      const text = stdoutOf(path, sh`readlink ${path}`, output);
      return { target: text.startsWith('>') ? text.slice(1) : null, occupied: text === 'occupied\n' };
    },
  };
}

const pointsAt = (path: string, target: Target) =>
  target === null ? sh`{ [ ! -L ${path} ] && [ ! -e ${path} ]; }` : sh`[ "$(readlink ${path})" = ${target} ]`;

const command = (path: string, target: Target) =>
  target === null ? sh`rm -f ${path}` : sh`ln -sfn -- ${target} ${path}`;

function change(path: string, before: Target, after: Target): Change[] {
  if (before === after) return [];
  const was = before === null ? '' : `, which pointed at ${before}`;
  return [
    {
      summary: after === null ? `remove link ${path}${was}` : `link ${path} to ${after}${was}`,
      run: `${pointsAt(path, before)} || ${sh`moved ${path}`}\n${command(path, after)}`,
      // A link that the owner has pointed elsewhere since stays so.
      undo: `if ${pointsAt(path, after)} || ${pointsAt(path, null)}; then ${command(path, before)}; fi`,
    },
  ];
}

const targetOf = (path: string, { facts }: ModuleContext) => facts.get(linkState(path)).target;

export const link: Module<Params, Target> = {
  description: `Makes a symbolic link, or points one elsewhere. It never replaces a file or a directory. Removal puts back the
link that was there, unless you have pointed it elsewhere since.`,
  params,
  facts: ({ path }) => [linkState(path)],

  apply({ path, target }, context) {
    if (!context.facts.get(linkState(path)).occupied) return change(path, targetOf(path, context), target);
    throw new Refusal({
      place: `${context.name}:${path}`,
      cause: 'is a file or a directory, which a link would replace',
      fix: 'move it away; if a task made it, apply once without that task and without this one',
    });
  },

  resource: {
    id: ({ path }) => path,
    origin: ({ path }, context) => targetOf(path, context),

    remove({ path, target }, context, origin, keep) {
      if (keep || targetOf(path, context) !== target) return [];
      if (!context.earlier.some(({ file }) => file?.path === path)) return change(path, target, origin);
      throw new Refusal({
        place: `${context.name}:${path}`,
        cause: `a task would write through this link to ${target}, in the run that removes the link`,
        fix: 'apply once without either task, and then add the new one',
      });
    },
  },
};
