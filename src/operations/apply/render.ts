import type { Inventory } from '../../inventory/schema.ts';
import { buildTopology } from '../../inventory/topology/topology.ts';
import { putBlock } from '../../openbsd/blocks.ts';
import { offlineTasks, type Play } from './play.ts';

interface Written {
  path: string;
  content: string;
  encoding?: 'base64' | undefined;
  mode: string;
  marker?: string;
}

/** The files and blocks for a gateway as installed. A secret stays its placeholder. */
export function renderFiles(play: Play, inventory: Inventory, gateway: string) {
  const files = new Map<string, Omit<Written, 'path'>>();
  for (const { module, params } of offlineTasks(play, inventory, buildTopology(inventory, gateway))) {
    const { path, content, encoding, mode, marker } = params as Written;
    if (module === 'file') files.set(path, { content, mode, ...(encoding && { encoding }) });
    if (module !== 'block') continue;
    const others = files.get(`${path}.block`)?.content ?? '';
    files.set(`${path}.block`, {
      content: putBlock(others, { place: path, marker }, content, { position: 'bottom' }),
      mode,
    });
  }
  return [...files].map(([path, file]) => ({ gateway, path, ...file }));
}
