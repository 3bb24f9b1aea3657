import { buildTopology } from '../../src/inventory/topology/topology.ts';
import { describeProblem } from '../../src/lib/errors.ts';
import { running } from '../../src/openbsd/processes.ts';
import { laterFacts, preflight } from '../../src/operations/apply/preflight.ts';
import { compact } from '../inventory/topology/inventories.ts';
import { printed } from '../openbsd/capture.ts';
import { gateway } from './gateway.ts';

/** Preflight with both batches of facts, for a gateway on which only `processes` run. */
export function judge(
  files,
  { inventory = compact(), processes = [] as string[], tasks = [] as object[] } = {},
) {
  const topology = buildTopology(inventory, 'gw1');
  const facts = gateway(files);
  for (const { command } of laterFacts(topology, facts)) {
    if (!command.startsWith('pgrep')) continue;
    facts.record(command, printed('', processes.some((name) => running(name).command === command) ? 0 : 1));
  }
  const context = { adopt: false, ours: [], peerLladdrs: [], health: inventory.healthChecks, tasks };
  const { problems, warnings } = preflight(topology, facts, context);
  return { problems, told: problems.map(describeProblem).join('\n'), warnings };
}
