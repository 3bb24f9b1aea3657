import type { Session } from '../../engine/plan/session.ts';
import { readInventory } from '../../inventory/read.ts';
import { Refusal } from '../../lib/errors.ts';
import {
  alreadyMoved,
  failOver,
  failoverFacts,
  leaderOf,
  planFailover,
  refuseUnready,
} from '../../operations/failover.ts';
import { forEachGateway, readGateway } from '../../operations/gateways/sessions.ts';
import { approve, type ChangeFlags } from '../change.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { withGateways } from '../gateways.ts';
import { print, printJson, warn } from '../output.ts';
import { interruptibly } from '../signals.ts';

export async function run(
  [path = DEFAULT_INVENTORY]: string[],
  flags: ChangeFlags & { to?: string; restore?: boolean },
) {
  const inventory = readInventory(path);
  if (inventory.gateways.length < 2) {
    throw new Refusal({
      place: path,
      cause: 'one gateway has no peer to fail over to',
      fix: 'add a second: see docs/pair.md',
    });
  }
  if (flags.restore && flags.to)
    throw new Refusal({ cause: '--restore and --to exclude each other', fix: 'give one of them' });

  await withGateways(path, inventory, flags, async (sessions) => {
    await forEachGateway(sessions, (session) => readGateway(session, failoverFacts));
    const move = planFailover(sessions as [Session, Session], flags.to, flags.restore ?? false);
    const [from, to] = [move.from.gateway, move.to.gateway];
    const changed = !alreadyMoved(move);
    if (changed) {
      refuseUnready(move);
      if (leaderOf(sessions) === move.from)
        warn(
          `${to} was left behind by --limit, and will serve its older configuration until an apply reaches both`,
        );
      await approve(`Move the VIPs, and any carp address of your own, from ${from} to ${to}?`, flags);
      await interruptibly(({ confirming }) => {
        // A demotion has no revert timer, so the gateway counts as changed from the first command on.
        confirming();
        return failOver(move);
      });
    }
    if (flags.json) return printJson({ changed, master: to, demoted: move.demote ? from : null });
    print(`${to} ${changed ? 'now' : 'already'} holds the VIPs.`);
    if (move.demote)
      print(`${from} stays backup until "ocpgw-provision failover --restore", or until it reboots.`);
  });
}
