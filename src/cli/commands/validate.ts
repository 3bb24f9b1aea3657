import { readInventory } from '../../inventory/read.ts';
import { checkSecretsAtHand } from '../../inventory/secrets.ts';
import { buildTopology } from '../../inventory/topology/topology.ts';
import { loadPlay, offlineTasks, type PlayOptions } from '../../operations/apply/play.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { plural, print, printJson, warn } from '../output.ts';

export function run([path = DEFAULT_INVENTORY]: string[], flags: PlayOptions & { json?: boolean }): void {
  const inventory = readInventory(path);
  const { gateways, clusters } = inventory;
  const play = loadPlay(path, flags);
  for (const { name } of gateways) offlineTasks(play, inventory, buildTopology(inventory, name));
  for (const name of checkSecretsAtHand(inventory, path))
    warn(`${name} is not here to check; apply needs it`);
  if (flags.json) return printJson({ valid: true, inventory });
  const nodes = clusters.flatMap((cluster) => cluster.nodes);
  print(
    `${path} is valid: ${plural(gateways.length, 'gateway')}, ${plural(clusters.length, 'cluster')}, ${plural(nodes.length, 'node')}`,
  );
}
