// What drain, undrain and bootstrap share: the inventory and the gateways change together, or neither does.
import type { Session } from '../engine/plan/session.ts';
import { type Edit, editInventory } from '../inventory/edit.ts';
import { Failure, OutcomeUnknown, type Problem, Refusal } from '../lib/errors.ts';
import { loadPlay, type PlayOptions } from '../operations/apply/play.ts';
import { differences } from '../operations/gateways/edits.ts';
import { problemsOf } from '../operations/gateways/links.ts';
import type { Operation } from '../operations/maintenance/operations.ts';
import { planOperation } from '../operations/maintenance/plan.ts';
import { carryOut, type ChangeFlags } from './change.ts';
import { withGateways } from './gateways.ts';
import { print } from './output.ts';
import { holdSignals } from './signals.ts';

export interface MaintainFlags extends ChangeFlags, PlayOptions {
  cluster?: string;
  force?: boolean;
}

/** The file is written once the change is approved, so that it is never behind the gateways. */
async function withEdit(
  edit: Edit,
  path: string,
  work: (save: () => void) => Promise<unknown>,
): Promise<void> {
  const putBack = (): Problem[] => {
    try {
      edit.undo();
      return [{ place: path, cause: 'the edit has been taken back' }];
    } catch (error) {
      return problemsOf(error);
    }
  };
  const kept = {
    place: path,
    cause: 'the edit stays, as a gateway may have it',
    fix: 'run this command again',
  };
  // A second Ctrl-C exits at once. Exit status 0 means that the gateways have the change, and 4 that they may
  // have it.
  const onExit = (status: number) => status === 0 || status === 4 || putBack();
  let saved = false;
  try {
    await work(() => {
      holdSignals();
      edit.save();
      saved = true;
      process.on('exit', onExit);
    });
  } catch (error) {
    if (!saved) throw error;
    const news = error instanceof OutcomeUnknown ? [kept] : putBack();
    if (error instanceof Failure) error.problems.push(...news);
    throw error;
  } finally {
    process.off('exit', onExit);
  }
}

/** The inventory has been read already, so a fault is in the edit, on a line that the file does not have. */
function checkedEdit(path: string, operation: Operation): Edit {
  try {
    return editInventory(path, (text) => operation.edit(text));
  } catch (error) {
    throw new Refusal(problemsOf(error).map(({ place, ...rest }) => rest));
  }
}

/** `conclude` gives the last lines, for people. */
export async function maintain(
  path: string,
  operation: Operation,
  flags: MaintainFlags,
  conclude: (sessions: Session[]) => string | Promise<string>,
): Promise<void> {
  const edit = checkedEdit(path, operation);
  const request = {
    operation,
    path,
    inventory: edit.after,
    play: loadPlay(path, flags),
    force: flags.force,
  };
  const edits = differences(edit.before, edit.after).map(({ text }) => text);
  await withGateways(path, edit.after, flags, async (sessions, reach) => {
    const plans = await planOperation(sessions, { ...request, reach });
    const question = edits.length > 0 ? `Make these changes, and record them in ${path}?` : undefined;
    await withEdit(edit, path, (approved) =>
      carryOut(sessions, plans, { command: operation.command, path, question, approved }, flags, { edits }),
    );
    if (flags.json) return;
    for (const text of edits) print(`${path}: ${text}`);
    print(await conclude(sessions));
  });
}
