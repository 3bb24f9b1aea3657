// An old copy of the inventory must not undo a colleague's change without a word.
import type { Edit } from '../../engine/plan/edit.ts';
import type { Session } from '../../engine/plan/session.ts';
import { groupBy, listOf } from '../../features/effects.ts';
import type { Inventory } from '../../inventory/schema.ts';
import type { Problem } from '../../lib/errors.ts';
import { appliedInventory } from '../gateways/applied.ts';
import { type FieldChange, fieldChanges, isVariable } from './fields.ts';

const EDITS_SHOWN = 10;

/**
 * The edits of other operators that `changes` would take back. `edits` are the gateway's record, oldest first.
 * An inventory that keeps a later edit of the operator's own is no old copy: they applied it with the colleague's
 * edit in it, so they are taking that back on purpose.
 */
export function undoneEdits(edits: Edit[], changes: FieldChange[], operator: string): Edit[] {
  const isOwn = (edit: Edit) => edit.operator.toLowerCase() === operator.toLowerCase();
  const changing = new Set(changes.map(({ path }) => path));

  function keepsLaterWork(theirs: Edit): boolean {
    const later = groupBy(edits.slice(edits.indexOf(theirs) + 1), ({ path }) => path);
    return later.some((ofField) => {
      const [first, last] = [ofField[0], ofField.at(-1)!];
      const touched = [...changing].some((path) => `${last.path}.`.startsWith(`${path}.`));
      return isOwn(last) && !touched && last.after !== first.before;
    });
  }

  return changes.flatMap(({ path, after }) => {
    const ofField = edits.filter((edit) => edit.path === path);
    const since = ofField.findLastIndex(({ before }) => before === after);
    const theirs = since < 0 ? undefined : ofField.slice(since).findLast((edit) => !isOwn(edit));
    return theirs && !keepsLaterWork(theirs) ? theirs : [];
  });
}

function describe({ path, before, after }: Edit): string {
  if (isVariable(path)) return `${path.replace(/\[.*/s, '')} was changed`;
  if (before !== undefined && after !== undefined) return `${path} went from ${before} to ${after}`;
  return `${path} was ${before === undefined ? 'added' : 'removed'}`;
}

/** One problem for each run whose work `inventory` would undo. Finding the operator starts git, so it is done only if needed. */
export function lostWork(sessions: Session[], inventory: Inventory, operator: () => string): Problem[] {
  const undone = sessions.flatMap((session) => {
    const applied = appliedInventory(session);
    const { edits = [] } = session.state.manifest;
    const changes = applied && edits.length > 0 ? fieldChanges(applied, inventory) : [];
    const edited = new Set(edits.map(({ path }) => path));
    return changes.some(({ path }) => edited.has(path)) ? undoneEdits(edits, changes, operator()) : [];
  });
  return groupBy(undone, ({ run }) => run).map((ofRun) => {
    const [{ operator, command, when, run }] = ofRun;
    return {
      cause: `this would undo the ${command} by ${operator} at ${when} (run ${run}), in which ${listOf(ofRun.map(describe), EDITS_SHOWN)}`,
      fix: [
        'bring your inventory up to date, from git or with "ocpgw-provision pull"',
        'if you mean to undo it, add --force',
      ].join('\n'),
    };
  });
}
