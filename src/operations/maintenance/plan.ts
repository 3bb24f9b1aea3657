// The plan for one operation, and for nothing else.
import type { GatewayPlan } from '../../engine/plan/plan.ts';
import type { Session } from '../../engine/plan/session.ts';
import { healthFacts, poolHealth } from '../../features/relayd/health.ts';
import type { Inventory } from '../../inventory/schema.ts';
import { type Problem, Refusal } from '../../lib/errors.ts';
import { planApply } from '../apply/apply.ts';
import type { Play } from '../apply/play.ts';
import { appliedInventory } from '../gateways/applied.ts';
import { differences } from '../gateways/edits.ts';
import { type Connector, forEachGateway, readGateway } from '../gateways/sessions.ts';
import { driftOf, mustServe } from '../status/served.ts';
import type { Operation } from './operations.ts';

export interface MaintenanceRequest {
  operation: Operation;
  /** With the operation's edit. */
  inventory: Inventory;
  path: string;
  play: Play;
  reach: Connector;
  force?: boolean | undefined;
}

function refuseAny(problems: Problem[]): void {
  if (problems.length > 0) throw new Refusal(problems);
}

function otherEdits(sessions: Session[], { operation, inventory, path }: MaintenanceRequest): Problem[] {
  const edits = sessions
    .flatMap((session) => differences(appliedInventory(session)!, inventory))
    .filter((edit) => !operation.paths.includes(edit.path));
  if (edits.length === 0) return [];
  return [
    {
      place: path,
      cause: `has other edits that are not applied, and "${operation.command}" does not slip them in`,
      detail: [...new Set(edits.map(({ text }) => text))].join('\n'),
      fix: 'run "ocpgw-provision apply" or take them back, and then run this again',
    },
  ];
}

/** An edited template shows here, as does a gateway that was changed by hand. */
async function otherChanges(
  sessions: Session[],
  { operation, play, reach }: MaintenanceRequest,
): Promise<Problem[]> {
  return [...(await driftOf(sessions, play, reach))]
    .filter(([, { drift }]) => drift.length > 0)
    .map(([place, { drift }]) => ({
      place,
      cause: `needs other changes, and "${operation.command}" does not slip them in`,
      detail: drift.join('\n'),
      fix: 'see "ocpgw-provision plan", run "ocpgw-provision apply", and then run this again',
    }));
}

function objections(sessions: Session[], { operation }: MaintenanceRequest): Problem[] {
  return sessions.flatMap((session) => {
    const problem = operation.objection?.(poolHealth(mustServe(session).topology.pools, session.facts));
    return problem ? { place: session.gateway, ...problem } : [];
  });
}

/** It keeps the secrets that were applied: a renewed key is another pending edit, and none need be at hand. */
export async function planOperation(
  sessions: Session[],
  request: MaintenanceRequest,
): Promise<GatewayPlan[]> {
  const { inventory, play, reach, force } = request;
  await forEachGateway(sessions, async (session) => {
    await readGateway(session, healthFacts, true);
    mustServe(session);
  });
  refuseAny(otherEdits(sessions, request));
  refuseAny(await otherChanges(sessions, request));
  if (!force) refuseAny(objections(sessions, request));
  const { state } = sessions[0]!;
  return planApply(sessions, { inventory, play, secrets: state.secrets }, { reach, force });
}
