import type { Session } from '../../engine/plan/session.ts';
import { openConnections } from '../../features/pf/connections.ts';
import { readInventory } from '../../inventory/read.ts';
import { addressesOf, type ClusterHost } from '../../inventory/topology/hosts.ts';
import { clustersNamed, findHost } from '../../operations/maintenance/find.ts';
import { setDrain } from '../../operations/maintenance/operations.ts';
import { ConnectionLost } from '../../ssh/types.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { maintain, type MaintainFlags } from '../maintain.ts';

/** On a pair both gateways have the same states. */
async function stillOpen(sessions: Session[], host: ClusterHost): Promise<string> {
  const fact = openConnections(addressesOf([host]));
  try {
    const counts = await Promise.all(sessions.map(async (session) => (await session.read([fact])).get(fact)));
    const open = Math.max(...counts);
    return `, and ${open === 0 ? 'has none open' : `still has ${open} open`}`;
  } catch (error) {
    // The change has been made by now, so a failure here must not be reported as if it had not.
    if (error instanceof ConnectionLost) return '';
    throw error;
  }
}

export async function drain([node = '', path = DEFAULT_INVENTORY]: string[], flags: MaintainFlags) {
  const { cluster, host } = findHost(clustersNamed(readInventory(path), flags.cluster), node);
  await maintain(path, setDrain(cluster, host, true), flags, async (sessions) =>
    [
      `${host.name} is drained: it gets no new connections${await stillOpen(sessions, host)}.`,
      `"ocpgw-provision undrain ${node}" brings it back.`,
    ].join('\n'),
  );
}

export async function undrain([node = '', path = DEFAULT_INVENTORY]: string[], flags: MaintainFlags) {
  const { cluster, host } = findHost(clustersNamed(readInventory(path), flags.cluster), node);
  await maintain(
    path,
    setDrain(cluster, host, false),
    flags,
    () => `${host.name} is in service: it gets connections while it passes its checks.`,
  );
}
