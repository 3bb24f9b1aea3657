import { diffArrays } from 'diff';
import * as z from 'zod';
import { Refusal } from '../../lib/errors.ts';
import { readBlock } from '../../openbsd/blocks.ts';
import { fileState } from '../../openbsd/files.ts';
import { fileRules, fileTables, loadedRules, loadedTables } from '../../openbsd/pfctl.ts';
import { sh } from '../../openbsd/shell.ts';
import { type Change, type Module, type ModuleContext, plannedFile } from './module.ts';
import { path } from './params.ts';

const params = z.strictObject({
  file: path.describe('The rules.'),
  anchor: z
    .string()
    .regex(/^[A-Za-z][\w/-]*$/, 'must be the name of an anchor')
    .optional()
    .describe('The anchor to load them into. Without one they are the main ruleset.'),
});

const HOOK = /^anchor "[^"]+"$/gm;

/** The `anchor` rules of our blocks, before and after this run, as pfctl prints them. */
function hooks(file: string, context: ModuleContext) {
  const [before = [], after = []] = [context.facts.get(fileState(file)), plannedFile(context, file)].map(
    (state) => {
      const text = state?.content.toString('latin1') ?? '';
      const markers = new Set(
        [...text.matchAll(/^\s*# BEGIN ocpgw(?: (\S+))?/gm)].map(([, marker]) => marker),
      );
      return [...markers]
        .flatMap((marker) => readBlock(text, { place: `${context.name}:${file}`, marker })?.match(HOOK) ?? [])
        .map((rule) => `${rule} all`);
    },
  );
  return { before, after };
}

/** Loading the file would put the owner's untried edits to work, and so would a restore. */
function refuseUnloadedEdits(file: string, context: ModuleContext, ours: string[]): void {
  // Rules that name an interface or `self` gain and lose our addresses as those come and go.
  const owners = (rule: string) =>
    !ours.includes(rule) && !rule.split(' ').some((word) => context.addresses.includes(word));
  const written = context.facts.get(fileRules(file))?.filter(owners);
  const fix = `look it over and load it (pfctl -f ${file}), or take the edit back; --force-pf loads it as it is`;
  const place = `${context.name}:${file}`;
  if (!written) throw new Refusal({ place, cause: `does not load; see pfctl -nf ${file}`, fix });
  const difference = diffArrays(context.facts.get(loadedRules()).filter(owners), written).flatMap(
    ({ added, removed, value }) =>
      added || removed
        ? value.map((rule) => `${added ? 'only in the file:' : 'only in pf:      '} ${rule}`)
        : [],
  );
  if (difference.length === 0) return;
  throw new Refusal({ place, cause: 'has edits that were never loaded', detail: difference.join('\n'), fix });
}

function loadMain(file: string, context: ModuleContext, notified: boolean): Change[] {
  const { before, after } = hooks(file, context);
  const loaded = context.facts.get(loadedRules());
  if (!notified && after.every((rule) => loaded.includes(rule))) return [];
  const vet = context.forcePf ? undefined : () => refuseUnloadedEdits(file, context, [...before, ...after]);
  // An included file may be edited while the plan waits for an answer.
  const assumes = [loadedRules(), fileRules(file)].map((fact) => ({ path: file, fact }));
  // Even a load that fails clears `set skip`, so parse first.
  return [{ summary: `load ${file}`, run: sh`pfctl -nf ${file}; pfctl -f ${file}`, assumes, vet }];
}

function anchorDrifted(file: string, anchor: string, { facts }: ModuleContext): boolean {
  const tables = facts.get(loadedTables(anchor));
  const written = (facts.get(fileRules(file, anchor)) ?? []).join('\n');
  // pf drops a table that no rule uses.
  const needed = (facts.get(fileTables(file, anchor)) ?? []).filter((table) =>
    written.includes(`<${table}>`),
  );
  return (
    facts.get(loadedRules(anchor)).join('\n') !== written || !needed.every((table) => tables.includes(table))
  );
}

function loadAnchor(file: string, anchor: string, context: ModuleContext, notified: boolean): Change[] {
  if (!notified && !anchorDrifted(file, anchor, context)) return [];
  // It looks for the file when it runs, so that it serves a restore as well.
  const run = sh`if [ -e ${file} ]; then
	pfctl -a ${anchor} -f ${file}
else
	for anchor in $(pfctl -sA | grep -E ${`^ *${anchor}(/|$)`}); do
		pfctl -a "$anchor" -F rules
		pfctl -a "$anchor" -F Tables || true
	done
fi`;
  return [{ summary: `${plannedFile(context, file) ? 'load' : 'flush'} the pf anchor ${anchor}`, run }];
}

function load({ file, anchor }: z.infer<typeof params>, context: ModuleContext, notified = false): Change[] {
  return anchor ? loadAnchor(file, anchor, context, notified) : loadMain(file, context, notified);
}

export const pf: Module<z.infer<typeof params>> = {
  description:
    'Loads the main ruleset of pf, or an anchor. It also runs when the loaded rules have drifted from the file.',
  params,
  handler: 'only',
  facts: ({ file, anchor }) => [
    fileState(file),
    loadedRules(anchor),
    ...(anchor ? [fileRules(file, anchor), loadedTables(anchor), fileTables(file, anchor)] : []),
  ],
  apply: load,
  handle: load,
};
