import { CHECKOUT } from '../lab/layout.js';
import { until } from '../lab/harness.js';

export const FAR = '198.51.100.50';

/** Makes routed-client a node of the inventory, and the only one in the ingress pool. */
export function addFarNode({ clusters: [cluster] }, subnet = '198.51.100.0/24', address = FAR) {
  cluster.subnets = [subnet];
  cluster.nodes.push({ name: 'far1', address, role: 'worker' });
  cluster.ingress = { nodes: ['far1'] };
}

/** Runs a router on routed-client for as long as the lab lasts. It calls itself worker1. */
export async function startFarRouter(lab) {
  const script = `import('${CHECKOUT}/test/lab/hosts/backends.js').then(({ backends }) => backends('worker1')('router', 'up'))`;
  lab.spawnOn('routed-client', `exec ${process.execPath} -e "${script}"`).done.catch(() => {});
  await until(() => lab.sh('routed-client', 'nc -z 127.0.0.1 1936'), 30);
}

/** The address from which a backend sees a client come, once the pool is up. */
export async function seenAs(lab, client, address, port) {
  let answer;
  await until(async () => (answer = await lab.get(client, address, port)).node !== undefined, 30);
  return answer.client;
}
