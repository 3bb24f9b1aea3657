// From an inventory and a playbook to the tasks of one gateway.
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { BUILT_IN_PLAYBOOK, loadPlaybook, RECOVERY_ROLE, type Role } from '../../engine/language/playbook.ts';
import { renderTasks } from '../../engine/language/render.ts';
import type { Task } from '../../engine/modules/task.ts';
import { isCheck } from '../../engine/plan/tasks.ts';
import type { PairMember } from '../../features/context.ts';
import type { Inventory } from '../../inventory/schema.ts';
import type { Topology } from '../../inventory/topology/types.ts';
import { Refusal } from '../../lib/errors.ts';
import { type OwnerSurvey, stockSurvey } from './survey.ts';
import { buildVariables } from './variables.ts';

export interface PlayOptions {
  playbook?: string | undefined;
  templates?: string | undefined;
  /** With commas between them. */
  tags?: string | undefined;
}

export interface Play {
  roles: Role[];
  tags: string[] | undefined;
  /** Only a run of the whole built-in playbook knows all that should be there, and so what should not. */
  partial: boolean;
}

export function loadPlay(inventoryPath: string, options: PlayOptions): Play {
  const { playbook = BUILT_IN_PLAYBOOK, templates = join(dirname(inventoryPath), 'templates') } = options;
  if (options.templates !== undefined && !existsSync(templates)) {
    throw new Refusal({
      place: templates,
      cause: 'there is no such folder',
      fix: 'check the path after --templates',
    });
  }
  const roles = loadPlaybook(playbook, templates);
  const tags = options.tags?.split(',').map((tag) => tag.trim());
  const known = new Set(
    roles.flatMap(({ name, definitions }) => [name, ...definitions.flatMap((task) => task.tags)]),
  );
  const unknown = tags?.find((tag) => !known.has(tag));
  if (unknown !== undefined) {
    throw new Refusal({
      cause: `no task has the tag "${unknown}"`,
      fix: `give --tags some of: ${[...known].join(', ')}`,
    });
  }
  return { roles, tags, partial: tags !== undefined || resolve(playbook) !== BUILT_IN_PLAYBOOK };
}

export function tasksFor(
  { roles, tags }: Play,
  inventory: Inventory,
  self: PairMember,
  members: PairMember[],
  owners: OwnerSurvey,
) {
  const variables = buildVariables({ inventory, topology: self.topology, self, members }, owners);
  const all = renderTasks(roles, variables);
  const chosen = (task: Task) =>
    !tags || task.role === RECOVERY_ROLE || task.tags.some((tag) => tags.includes(tag));
  const wanted = all.filter((task) => !task.handler && chosen(task));
  // The handlers of a role that does not run stay as the manifest has them, true to that role's files.
  const needed = ({ role, name }: Task) =>
    !tags || wanted.some((task) => task.role === role || task.notify.includes(name));
  const tasks = all.filter((task) => (task.handler ? needed(task) : chosen(task)));
  // What does not run is verified too, by the check that was applied with it.
  const storedChecks = self.tasks.filter((task) => isCheck(task) && !chosen(task));
  return { variables, tasks: [...tasks, ...storedChecks], skipped: all.filter((task) => !chosen(task)) };
}

/** For a gateway as installed, without looking at it. */
export function offlineTasks(play: Play, inventory: Inventory, topology: Topology): Task[] {
  const self = { topology, interfaces: [], tasks: [] };
  return tasksFor(play, inventory, self, [self], stockSurvey).tasks;
}
