import type { Session } from '../../engine/plan/session.ts';
import { intact, type Snapshot, snapshots } from '../../engine/plan/store.ts';
import { readInventory } from '../../inventory/read.ts';
import { forEachGateway, readGateway } from '../../operations/gateways/sessions.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { type ConnectFlags, withGateways } from '../gateways.ts';
import { paint, print, printable, printJson, table } from '../output.ts';

const STATES: Record<string, string> = {
  open: 'running',
  reverting: 'restoring',
  restored: 'failed',
  stuck: 'restore failed',
};

function statusOf({ id, state, command }: Snapshot, session: Session): string {
  if (state !== 'open' && !session.facts.get(intact(id))) return 'damaged';
  if (state !== 'confirmed') return STATES[state] ?? 'damaged';
  if (command === 'rollback') return 'done';
  return session.state.manifest.history.includes(id) ? 'applied' : 'undone';
}

async function list(session: Session) {
  await readGateway(session, [snapshots]);
  const all = session.facts.get(snapshots).toReversed();
  await session.gather(all.map(({ id }) => intact(id)));
  return {
    name: session.gateway,
    snapshots: all.map((snapshot) => {
      const { state, ...shown } = snapshot;
      return { ...shown, status: statusOf(snapshot, session) };
    }),
  };
}

export async function run([path = DEFAULT_INVENTORY]: string[], flags: ConnectFlags): Promise<void> {
  const gateways = await withGateways(path, readInventory(path), flags, (sessions) =>
    forEachGateway(sessions, list),
  );
  if (flags.json) return printJson({ gateways });
  const rows = gateways.flatMap(({ name, snapshots }) =>
    snapshots.map(({ id, status, command = '', when = '', who = '', summary = '' }) =>
      [name, id, command, status, when, who, summary].map(printable),
    ),
  );
  const heading = ['GATEWAY', 'ID', 'COMMAND', 'STATUS', 'WHEN', 'WHO', 'SUMMARY'].map((title) =>
    paint('bold', title),
  );
  print(rows.length > 0 ? table([heading, ...rows]) : 'No snapshots: nothing has been applied.');
}
