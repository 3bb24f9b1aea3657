import * as z from 'zod';
import { succeeds } from '../../openbsd/fact.ts';
import { sh } from '../../openbsd/shell.ts';
import type { Change, Module, ModuleContext } from './module.ts';
import { script } from './params.ts';

const params = z.strictObject({
  run: script,
  unless: script.optional(),
  undo: script.optional(),
  irreversible: z.boolean().optional(),
});
type Params = z.infer<typeof params>;

const guard = (text: string) => succeeds(`set -e\n${text}`);

function summarise(text: string): string {
  const [first = '', ...rest] = text.split('\n').filter((line) => /^\s*[^#\s]/.test(line));
  return `run: ${first.trim()}${rest.length > 0 ? ' …' : ''}`;
}

function undoOf({ undo = '' }: Params): string | undefined {
  return ['', 'true', ':'].includes(undo.trim()) ? undefined : undo;
}

function done({ unless }: Params, { facts }: ModuleContext): boolean {
  return unless !== undefined && facts.get(guard(unless));
}

function apply(params: Params, context: ModuleContext): Change[] {
  const { run, undo, unless, irreversible } = params;
  if (done(params, context)) return [];
  // An undo may fail for want of anything to undo; the guard tells.
  const safeUndo = undo && unless ? sh`sh -ec ${undo} || ! sh -ec ${unless} || exit 1` : undo;
  return [{ summary: summarise(run), run, undo: safeUndo, irreversible }];
}

export const command: Module<Params, { done: boolean }> = {
  params,
  handler: 'too',
  facts: ({ unless }) => (unless === undefined ? [] : [guard(unless)]),
  apply,
  resource: {
    // By its undo: were it by `run`, editing that would undo the old command on top of the new one.
    id: (params) => undoOf(params) ?? params.run,
    origin: (params, context) => ({ done: done(params, context) }),

    remove(params, context, origin, keep) {
      const { run, unless = '' } = params;
      const undo = undoOf(params);
      if (!undo || keep || origin.done || !done(params, context)) return [];
      return [{ summary: summarise(undo), run: undo, undo: sh`sh -ec ${unless} || sh -ec ${run}` }];
    },
  },
};
