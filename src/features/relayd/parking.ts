// relayd.conf has no word for a disabled host, but it has one for a disabled table. So a drained member stays in
// its pool, and takes for its parent a copy of itself in a disabled table. It never gets a verdict, and so no
// connection, however relayd is started. "relayctl table enable" brings it back without a restart.
import type { Family } from '../../inventory/topology/types.ts';

interface Host {
  address: string;
  drained: boolean;
  /** The id of the host that is checked for it, if that is another. */
  parent: number | undefined;
}

interface Table {
  name: string;
  family: Family;
  check: unknown;
  /** Set if a table of the same members comes first, to check another port. */
  probe?: unknown;
  members: Host[];
}

/** The disabled tables start with this. They come last in the file, so that a drain changes no other id. */
export const PARKING = 'drain_';

/** `tables` are all of ours, in the order of their ids. Each drained member gets `parked`, the id of its copy. */
export function withParking<T extends Table>(tables: T[]) {
  let lastId = 0;
  const checked = tables.map(({ members, probe }) => {
    const ids = members.map(() => ++lastId);
    if (probe) lastId += members.length;
    return ids;
  });

  /** By the id of the host that is checked while the node is in service. */
  const copies = new Map<number, number>();
  const parking = tables.flatMap(({ name, family, check, probe, members }, table) => {
    const own = members.flatMap(({ address, drained, parent }, index) => {
      if (!drained || (parent && !probe)) return [];
      copies.set(checked[table]![index]!, ++lastId);
      return { address };
    });
    // A table must be used by a redirect, which must listen somewhere. Nothing is sent to these addresses.
    const address = family === 'inet' ? '127.0.2.1' : '100::2:1';
    return own.length > 0 ? { name: PARKING + name, address, check, members: own } : [];
  });

  return {
    parking,
    tables: tables.map((each, table) => ({
      ...each,
      members: each.members.map((host, index) => ({
        ...host,
        parked: host.drained ? copies.get(host.parent ?? checked[table]![index]!) : undefined,
      })),
    })),
  };
}
