import { loadPlaybook } from '../../src/engine/language/playbook.ts';
import { renderTasks } from '../../src/engine/language/render.ts';
import { buildTopology } from '../../src/inventory/topology/topology.ts';
import { stockSurvey } from '../../src/operations/apply/survey.ts';
import { buildVariables } from '../../src/operations/apply/variables.ts';

const roles = loadPlaybook(new URL('playbook.yaml', import.meta.url).pathname);

/** The tasks for gw1, with parts of a survey, by the feature's name, laid over a stock gateway's. */
export function render(inventory, { adopted = [], relies = stockSurvey.relies, ...parts } = {}) {
  const self = { topology: buildTopology(inventory, 'gw1'), interfaces: [], tasks: [] };
  const features = Object.entries(stockSurvey.features).map(([name, stock]) => [
    name,
    { ...stock, ...parts[name] },
  ]);
  const owners = { adopted, relies, features: Object.fromEntries(features) };
  const tasks = renderTasks(
    roles,
    buildVariables({ inventory, topology: self.topology, self, members: [self] }, owners),
  );
  return {
    tasks,
    task: (name) => tasks.find((task) => task.name === name),
    text: (path) => tasks.find(({ params }) => params.path === path && 'content' in params)?.params.content,
  };
}
