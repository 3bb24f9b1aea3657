import { readInventory } from '../../inventory/read.ts';
import { clustersNamed } from '../../operations/maintenance/find.ts';
import { addBootstrap, removeBootstrap } from '../../operations/maintenance/operations.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { maintain, type MaintainFlags } from '../maintain.ts';

export async function add(
  [address = '', path = DEFAULT_INVENTORY]: string[],
  flags: MaintainFlags & { address6?: string },
) {
  const operation = addBootstrap(clustersNamed(readInventory(path), flags.cluster), address, flags.address6);
  const news = `${address} is the bootstrap host. "ocpgw-provision status --watch" follows the installation.`;
  await maintain(path, operation, flags, () => news);
}

export async function remove([path = DEFAULT_INVENTORY]: string[], flags: MaintainFlags) {
  const operation = removeBootstrap(clustersNamed(readInventory(path), flags.cluster));
  await maintain(path, operation, flags, () => 'The bootstrap host is out of the pools and of DNS.');
}
