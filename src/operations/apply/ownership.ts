// What a run may remove. Each resource belongs to the role that made it.
import { builtInRoles } from '../../engine/language/playbook.ts';
import { clashOf } from '../../engine/language/clashes.ts';
import { moduleOf } from '../../engine/modules/index.ts';
import { resourceId, type Task, writtenFile } from '../../engine/modules/task.ts';
import type { Manifest } from '../../engine/plan/manifest.ts';
import { Refusal } from '../../lib/errors.ts';
import { isChosen, type Play } from './play.ts';

export interface Ownership {
  /** Whether a recorded task that the run does not render is undone. */
  removes: (task: Task) => boolean;
  /** Whether the run leaves out some of what the inventory's playbook has made. */
  partial: boolean;
  /** For the manifest. */
  playbookRoles: string[];
  /** Whether `playbookRoles` must be recorded even if nothing else changes. */
  changed: boolean;
}

const rolesWithResources = (tasks: Task[]) => [...new Set(tasks.filter(resourceId).map(({ role }) => role))];

function holdings(task: Task): string[] {
  const id = resourceId(task);
  if (id === undefined) return [];
  // The lines of a file all claim that file, but only to order their changes.
  return writtenFile(task) ? [id] : [id, ...(moduleOf(task).resource?.claims?.(task.params) ?? [])];
}

/** `skipped` are the tasks that --tags left out. */
export function ownershipOf(play: Play, { tasks, playbookRoles = [] }: Manifest, skipped: Task[]): Ownership {
  const running = play.roles.map(({ name }) => name);
  const whole = play.ofInventory === true && !play.tags;
  const deleted = playbookRoles.filter((role) => !running.includes(role));
  const ran = (task: Task) => running.includes(task.role) && isChosen(play, task);
  // What moves to a skipped task, as a VIP does from an alias to carp, stays until that task runs.
  const awaited = new Set(skipped.flatMap(holdings));
  const handsOver = tasks.some((task) => ran(task) && holdings(task).some((held) => awaited.has(held)));

  const after = whole ? running : [...new Set([...playbookRoles, ...(play.ofInventory ? running : [])])];
  const owning = rolesWithResources(tasks);
  const leftOut = (role: string) =>
    !running.includes(role) && [...playbookRoles, ...builtInRoles()].includes(role);
  return {
    removes: (task) =>
      (ran(task) && !handsOver && !(play.tags && task.handler)) || (whole && deleted.includes(task.role)),
    partial: play.tags !== undefined || (play.partial && owning.some(leftOut)),
    playbookRoles: after,
    changed: owning.some((role) => after.includes(role) && !playbookRoles.includes(role)),
  };
}

/** Forgetting "gateway" in a playbook must not take the cluster off the network. */
export function refuseDroppedBuiltIn(
  gateway: string,
  play: Play,
  previous: Task[],
  { removes }: Ownership,
): void {
  const gone = rolesWithResources(previous.filter(removes)).filter(
    (role) => !play.roles.some(({ name }) => name === role) && builtInRoles().includes(role),
  );
  if (gone.length === 0) return;
  throw new Refusal({
    place: gateway,
    cause: `the inventory's playbook leaves out built-in roles, so this would undo their work: ${gone.join(', ')}`,
    fix: 'list "gateway" among its roles; or, if that work is to go, add --force',
  });
}

/** `staying` are recorded tasks that this run neither renders nor removes. */
export function refuseClashWithStaying(gateway: string, tasks: Task[], staying: Task[]): void {
  for (const other of staying) {
    for (const task of tasks.filter(({ module }) => module !== other.module)) {
      const where = () => `"${other.name}" of the role ${other.role}, which this run leaves alone`;
      const clash = clashOf(task, other, where);
      if (clash) throw new Refusal({ ...clash, place: `${gateway}: "${task.name}"` });
    }
  }
}
