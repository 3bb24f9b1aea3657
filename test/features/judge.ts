import { MANIFEST } from '../../src/engine/plan/store.ts';
import { preflight, probeFacts } from '../../src/features/preflight.ts';
import { buildTopology } from '../../src/inventory/topology/topology.ts';
import { describeProblem } from '../../src/lib/errors.ts';
import { fileState } from '../../src/openbsd/files.ts';
import { running } from '../../src/openbsd/processes.ts';
import { compact } from '../inventory/topology/inventories.ts';
import { printed } from '../openbsd/capture.ts';
import { gateway } from './gateway.ts';

/** Preflight with both batches of facts, for a gateway on which only `processes` run. */
export function judge(
  files,
  { inventory = compact(), processes = [] as string[], tasks = [] as object[] } = {},
) {
  const topology = buildTopology(inventory, 'gw1');
  const manifest = `${MANIFEST}\n600 root wheel\n${JSON.stringify({ version: 1, history: [], tasks })}`;
  const facts = gateway(files, { outputs: [[fileState(MANIFEST), printed(manifest)]] });
  for (const { command } of probeFacts(topology, facts)) {
    if (!command.startsWith('pgrep')) continue;
    facts.record(command, printed('', processes.some((name) => running(name).command === command) ? 0 : 1));
  }
  const context = { adopt: false, ours: [], peerLladdrs: [], health: inventory.healthChecks };
  const { problems, warnings } = preflight(topology, facts, context);
  return { problems, told: problems.map(describeProblem).join('\n'), warnings };
}
