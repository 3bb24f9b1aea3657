import { readInventory } from '../../inventory/read.ts';
import { checkSecretsAtHand } from '../../inventory/secrets.ts';
import { buildTopology } from '../../inventory/topology/topology.ts';
import { withFlagVars } from '../../inventory/vars.ts';
import { loadPlay, offlineTasks, type PlayOptions } from '../../operations/apply/play.ts';
import { unusedVars } from '../../operations/apply/unused-vars.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { plural, print, printJson, warn } from '../output.ts';

export function run([path = DEFAULT_INVENTORY]: string[], flags: PlayOptions & { json?: boolean }): void {
  const inventory = withFlagVars(readInventory(path), flags.var);
  const { gateways, clusters } = inventory;
  const play = loadPlay(path, flags, inventory);
  for (const { name } of gateways) offlineTasks(play, inventory, buildTopology(inventory, name));
  for (const warning of unusedVars(play, inventory)) warn(warning);
  for (const name of checkSecretsAtHand(inventory, path))
    warn(`${name} is not here to check; apply needs it`);
  if (flags.json) return printJson({ valid: true, inventory });
  const nodes = clusters.flatMap((cluster) => cluster.nodes);
  print(
    `${path} is valid: ${plural(gateways.length, 'gateway')}, ${plural(clusters.length, 'cluster')}, ${plural(nodes.length, 'node')}`,
  );
}
