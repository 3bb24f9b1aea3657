// A handler that makes a running relayd follow the members that its file marks as drained, without a restart.
import * as z from 'zod';
import { succeeds } from '../../openbsd/fact.ts';
import { type FileState, sameFile } from '../../openbsd/files.ts';
import { sh } from '../../openbsd/shell.ts';
import type { Change, FileChange, Module, ModuleContext } from './module.ts';
import { path, script } from './params.ts';

const params = z.strictObject({
  path: path.describe("The part of relayd's configuration in which drained members are marked."),
  run: script.describe(
    'Makes relayd follow the marks. Its arguments are the addresses that return to service.',
  ),
  unless: script.describe('A read-only script that succeeds if relayd follows the marks already.'),
});
type Params = z.infer<typeof params>;

const inStep = ({ unless }: Params) => succeeds(`set -e\n${unless}`);

function drainedIn(file: FileState | undefined): string[] {
  return [...new Set(file?.content.toString().match(/(?<=^\t)\S+(?= .* # drained;)/gm))];
}

/** The file as it would be with nobody drained. The marks are those of the relayd role's relayd.conf.hbs. */
function undrained(file: FileState): FileState {
  const text = file.content
    .toString()
    .replace(/ parent \d+ retry \d+ # drained; otherwise|\n# Drained [^]*/g, '');
  return { ...file, content: Buffer.from(text) };
}

/** relayd may have loaded a file that was edited by hand, and only a restart takes that back. */
function absorbs({ path }: Params, change: FileChange, recorded: string | undefined): boolean {
  const { before, after } = change;
  if (change.path !== path || !before || !after) return false;
  return before.content.toString() === recorded && sameFile(undrained(before), undrained(after));
}

function apply(params: Params, { earlier, facts }: ModuleContext): Change[] {
  // A relayd that starts reads the marks for itself.
  if (earlier.some(({ service }) => service?.name === 'relayd' && /start|stop/.test(service.action)))
    return [];

  const file = earlier.findLast(({ file }) => file?.path === params.path)?.file;
  const [before, after] = [drainedIn(file?.before), drainedIn(file?.after)];
  const leaving = after.filter((address) => !before.includes(address));
  const returning = before.filter((address) => !after.includes(address));
  const moves = [...leaving.map((host) => `disable ${host}`), ...returning.map((host) => `enable ${host}`)];
  if (moves.length === 0 && facts.get(inStep(params))) return [];

  const enabling = (addresses: string[]) => `${sh`set -- ${addresses}`}\n${params.run}`;
  return [
    {
      summary: `${moves.join(', ') || 'drain what is marked as drained'} in the running relayd`,
      run: enabling(returning),
      replay: enabling(leaving),
      waits: 60,
    },
  ];
}

export const drain: Module<Params> = {
  description: `Makes the running relayd follow the members that its file marks as drained. A change of those marks alone notifies no
other handler. [\`roles/relayd\`](../roles/relayd/tasks.yaml) shows its use.`,
  params,
  handler: 'only',
  facts: (params) => [inStep(params)],
  apply,
  handle: apply,
  absorbs,
};
