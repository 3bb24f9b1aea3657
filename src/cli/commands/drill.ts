import { endpoint } from '../../features/relayd/health.ts';
import { REMOVAL_LIMIT } from '../../inventory/openshift.ts';
import { readInventory } from '../../inventory/read.ts';
import { describeProblem } from '../../lib/errors.ts';
import { CUT_SECONDS, drillFacts, planDrill, runDrill, type Trial } from '../../operations/drill.ts';
import { forEachGateway, readGateway } from '../../operations/gateways/sessions.ts';
import { clustersNamed, findHost } from '../../operations/maintenance/find.ts';
import { mustServe } from '../../operations/status/served.ts';
import { approve, type ChangeFlags } from '../change.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { withGateways } from '../gateways.ts';
import { paint, print, printable, printJson, say, table } from '../output.ts';
import { untilSignalled } from '../signals.ts';
import { heading } from '../status-view.ts';

function rowOf({ session, pool, left, returned }: Trial): string[] {
  const time = (seconds: number | undefined, limit: number) =>
    seconds === undefined
      ? paint('red', 'no')
      : paint(seconds > limit ? 'red' : 'green', `${seconds.toFixed(1)} s`);
  const back = left === undefined ? '' : time(returned, Infinity);
  return [session.gateway, pool.name, endpoint(pool.address, pool.port), time(left, REMOVAL_LIMIT), back];
}

export async function run(
  [word = '', path = DEFAULT_INVENTORY]: string[],
  flags: ChangeFlags & { cluster?: string },
): Promise<number> {
  return withGateways(path, readInventory(path), flags, async (sessions) => {
    const read = () => forEachGateway(sessions, (session) => readGateway(session, drillFacts));
    await read();
    const { host } = findHost(clustersNamed(mustServe(sessions[0]!).inventory, flags.cluster), word);
    const pools = new Set(planDrill(sessions, host).map(({ pool }) => pool.name));
    say(`${host.name} (${host.address}) serves ${[...pools].join(', ')}.`);
    say('Until it has left a pool, the new connections that go to it hang. Open ones stay.');
    await approve(`Cut ${host.name} off, for ${CUT_SECONDS} s at most?`, flags);

    // The answer may have been a long time coming.
    for (const session of sessions) session.forget();
    await read();
    const trials = planDrill(sessions, host);
    const faults = await untilSignalled((signal) => runDrill(host, trials, { signal, note: say }));
    const ok = faults.length === 0;

    if (flags.json) {
      const results = trials.map(({ session, pool, left = null, returned = null }) => ({
        gateway: session.gateway,
        pool: pool.name,
        leftAfter: left,
        returnedAfter: returned,
      }));
      printJson({ ok, node: host.name, limit: REMOVAL_LIMIT, pools: results, faults });
    } else {
      print(`\n${table([heading('GATEWAY', 'POOL', 'ON', 'LEFT', 'RETURNED'), ...trials.map(rowOf)])}\n`);
      for (const fault of faults) print(`${paint('red', 'fault:')} ${printable(describeProblem(fault))}`);
      if (ok)
        print(
          paint(
            'green',
            `${host.name} left every pool within the limit of ${REMOVAL_LIMIT} s, and came back.`,
          ),
        );
    }
    return ok ? 0 : 2;
  });
}
