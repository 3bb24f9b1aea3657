// From an inventory and a playbook to the tasks of one gateway.
import { existsSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { BUILT_IN_PLAYBOOK, loadPlaybook, RECOVERY_ROLE, type Role } from '../../engine/language/playbook.ts';
import { renderTasks } from '../../engine/language/render.ts';
import { digestOfRoles } from '../../engine/language/sources.ts';
import { suggest } from '../../engine/language/yaml-file.ts';
import type { Task } from '../../engine/modules/task.ts';
import { isCheck } from '../../engine/plan/tasks.ts';
import type { PairMember } from '../../features/context.ts';
import { besideInventory, readInventory } from '../../inventory/read.ts';
import type { Inventory } from '../../inventory/schema.ts';
import type { Topology } from '../../inventory/topology/types.ts';
import { plainVars } from '../../inventory/vars.ts';
import { Refusal } from '../../lib/errors.ts';
import { type OwnerSurvey, stockSurvey } from './survey.ts';
import { buildVariables, optionalFields } from './variables.ts';

export interface PlayOptions {
  playbook?: string | undefined;
  templates?: string | undefined;
  /** With commas between them. */
  tags?: string | undefined;
  /** Each NAME=VALUE. `withFlagVars` puts them into the inventory. */
  var?: string[] | undefined;
}

export interface Play {
  roles: Role[];
  tags: string[] | undefined;
  /** Set with --tags, or with another playbook than the inventory's. */
  partial: boolean;
  /** Whether it is the inventory's own playbook. Only a run of that undoes a role which has left it. */
  ofInventory?: boolean;
}

/** It holds no path of this machine. Variables are not in it: they are part of the inventory, as --var is. */
export const digestOfPlay = ({ roles }: Play) => digestOfRoles(roles);

export function playbookOf({ playbook }: Inventory, inventoryPath: string): string {
  return playbook ? relative('.', besideInventory(inventoryPath, playbook)) : BUILT_IN_PLAYBOOK;
}

export function loadPlay(
  inventoryPath: string,
  options: PlayOptions,
  inventory = readInventory(inventoryPath),
): Play {
  const usual = playbookOf(inventory, inventoryPath);
  const { playbook = usual, templates = join(dirname(inventoryPath), 'templates') } = options;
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
      fix: suggest(unknown, [...known]),
    });
  }
  const ofInventory = resolve(playbook) === resolve(usual);
  return { roles, tags, partial: tags !== undefined || !ofInventory, ofInventory };
}

export function isChosen({ tags }: Play, task: Task): boolean {
  return !tags || task.role === RECOVERY_ROLE || task.tags.some((tag) => tags.includes(tag));
}

export function tasksFor(
  play: Play,
  inventory: Inventory,
  self: PairMember,
  members: PairMember[],
  owners: OwnerSurvey,
) {
  const { roles, tags } = play;
  const variables = buildVariables({ inventory, topology: self.topology, self, members }, owners);
  const vars = plainVars(inventory, self.topology.gateway.name);
  const all = renderTasks(roles, variables, { vars, optional: optionalFields });
  const chosen = (task: Task) => isChosen(play, task);
  const wanted = all.filter((task) => !task.handler && chosen(task));
  // The handlers of a role that does not run stay as the manifest has them, true to that role's files.
  const needed = ({ role, name }: Task) =>
    !tags || wanted.some((task) => task.role === role || task.notify.includes(name));
  const tasks = all.filter((task) => (task.handler ? needed(task) : chosen(task)));
  // What does not run is verified too, by the check that was applied with it.
  const storedChecks = self.tasks.filter((task) => isCheck(task) && !chosen(task));
  return {
    variables: { ...vars, ...variables },
    tasks: [...tasks, ...storedChecks],
    skipped: all.filter((task) => !chosen(task)),
  };
}

/** For a gateway as installed, without looking at it. */
export function offlineTasks(play: Play, inventory: Inventory, topology: Topology): Task[] {
  const self = { topology, interfaces: [], tasks: [] };
  return tasksFor(play, inventory, self, [self], stockSurvey).tasks;
}
