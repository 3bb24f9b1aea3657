import type { Session } from '../../engine/plan/session.ts';
import { intact, type Snapshot, snapshots } from '../../engine/plan/store.ts';
import { readInventory } from '../../inventory/read.ts';
import { Refusal } from '../../lib/errors.ts';
import { forEachGateway, readGateway } from '../../operations/gateways/sessions.ts';
import { planOfRun } from '../../operations/review/history.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { type ConnectFlags, withGateways } from '../gateways.ts';
import { paint, print, printable, printJson, table } from '../output.ts';
import { formatChanges } from '../plan-view.ts';
import { formatSections, sectionsOf } from '../summary-view.ts';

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
      // Only release 0.1.0 wrote no release.
      const release = shown.release ?? (shown.version === undefined ? undefined : '0.1.0');
      return { ...shown, release, status: statusOf(snapshot, session) };
    }),
  };
}

type Listed = Awaited<ReturnType<typeof list>>;
type Run = Listed['snapshots'][number];

const SHORT_COMMIT = 10;

const commitOf = ({ commit, dirty }: Run, length?: number) =>
  commit ? commit.slice(0, length) + (dirty ? '-dirty' : '') : '-';

function formatList(gateways: Listed[]): string {
  const rows = gateways.flatMap(({ name, snapshots }) =>
    snapshots.map((run) => {
      const {
        id,
        status,
        command = '',
        when = '',
        who = '',
        operator = who,
        release = '',
        summary = '',
      } = run;
      return [name, id, command, status, when, operator, release, commitOf(run, SHORT_COMMIT), summary].map(
        printable,
      );
    }),
  );
  const heading = ['GATEWAY', 'ID', 'COMMAND', 'STATUS', 'WHEN', 'WHO', 'VERSION', 'COMMIT', 'SUMMARY'];
  if (rows.length === 0) return 'No snapshots: nothing has been applied.';
  return table([heading.map((title) => paint('bold', title)), ...rows]);
}

/** The gateways that took part in a run, each with that run alone and its plan. */
async function findRun(sessions: Session[], id: string) {
  const found = await forEachGateway(sessions, async (session) => {
    const { name, snapshots } = await list(session);
    const run = snapshots.find((each) => each.id === id);
    return run ? { name, run, plan: await planOfRun(session, id) } : [];
  });
  if (found.flat().length > 0) return found.flat();
  throw new Refusal({
    cause: `there is no run ${id}, or its snapshot has been pruned`,
    fix: 'run "ocpgw-provision snapshots" for the ids',
  });
}

function formatRun(parts: Awaited<ReturnType<typeof findRun>>): string {
  const { run } = parts[0]!;
  const about = Object.entries({
    Run: run.id,
    Command: run.command,
    Status: parts.map(({ name, run }) => `${run.status} on ${name}`).join(', '),
    When: run.when,
    Operator: run.operator,
    'Planned by': run.plannedBy,
    Login: run.who,
    Version: run.release,
    Commit: run.commit && commitOf(run),
    Summary: run.summary,
  }).flatMap(([title, text]) => (text ? [[paint('bold', `${title}:`), printable(text)]] : []));
  const plans = parts.flatMap(({ plan }) => plan ?? []);
  return [
    table(about),
    formatSections(sectionsOf(plans, { whole: true, judged: run.operator !== undefined })),
    ...parts.map(({ name, plan }) => (plan ? formatChanges(plan) : `${name}: its snapshot holds no diff`)),
  ]
    .filter(Boolean)
    .join('\n\n');
}

export async function run([path = DEFAULT_INVENTORY]: string[], flags: ConnectFlags & { show?: string }) {
  await withGateways(path, readInventory(path), flags, async (sessions) => {
    if (flags.show === undefined) {
      const gateways = await forEachGateway(sessions, list);
      return flags.json ? printJson({ gateways }) : print(formatList(gateways));
    }
    const parts = await findRun(sessions, flags.show);
    if (!flags.json) return print(formatRun(parts));
    const gateways = parts.map(({ name, run, plan }) => ({
      name,
      snapshots: [{ ...run, effects: plan?.effects, changes: plan?.changes }],
    }));
    printJson({ gateways });
  });
}
