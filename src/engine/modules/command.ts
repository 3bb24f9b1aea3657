import * as z from 'zod';
import { succeeds } from '../../openbsd/fact.ts';
import { sh } from '../../openbsd/shell.ts';
import type { Change, Module, ModuleContext } from './module.ts';
import { script } from './params.ts';

const params = z.strictObject({
  run: script.describe('The script. A handler needs nothing else.'),
  unless: script
    .optional()
    .describe('A read-only script that succeeds once `run` has been done. A task needs one.'),
  undo: script.optional().describe('The script that takes `run` back. A task needs this or `irreversible`.'),
  irreversible: z.boolean().optional().describe('Says that there is no undo. The plan points that out.'),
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
  // An undo may fail because there is nothing to undo, so the guard decides whether it worked.
  const safeUndo = undo && unless ? sh`sh -ec ${undo} || ! sh -ec ${unless} || exit 1` : undo;
  return [{ summary: summarise(run), run, undo: safeUndo, irreversible }];
}

export const command: Module<Params, { done: boolean }> = {
  description: `Runs a script, unless its guard succeeds. \`undo\` runs on removal and on a restore. After a reboot in mid-change it runs
whether or not \`run\` did, so it must do no harm then.`,
  params,
  handler: 'too',
  facts: ({ unless }) => (unless === undefined ? [] : [guard(unless)]),
  apply,
  resource: {
    // A command is identified by its undo. If `run` identified it, editing `run` would undo the old command
    // after the new one ran.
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
