import { loadPlaybook } from '../../src/engine/language/playbook.ts';
import { renderTasks } from '../../src/engine/language/render.ts';
import { stockSite } from '../../src/features/types.ts';
import { buildVariables } from '../../src/features/variables.ts';
import { buildTopology } from '../../src/inventory/topology/topology.ts';

const roles = loadPlaybook(new URL('playbook.yaml', import.meta.url).pathname);

/** The tasks for gw1, with `site` laid over a stock gateway. */
export function render(inventory, site = {}) {
  const variables = buildVariables(inventory, buildTopology(inventory, 'gw1'), { ...stockSite, ...site });
  const tasks = renderTasks(roles, { ...variables, carp: { preempt: variables.pair } });
  return {
    tasks,
    task: (name) => tasks.find((task) => task.name === name),
    text: (path) => tasks.find(({ params }) => params.path === path && 'content' in params)?.params.content,
  };
}
