// The plan for one operation, and for nothing else.
import type { GatewayPlan } from '../../engine/plan/plan.ts';
import { readStoredSecrets } from '../../engine/plan/manifest.ts';
import { type Problem, Refusal } from '../../lib/errors.ts';
import type { Inventory } from '../../inventory/schema.ts';
import { appliedInventory } from '../gateways/applied.ts';
import { planApply } from '../apply/apply.ts';
import type { Recipe } from '../apply/play.ts';
import { type Connector, forEachGateway, readGateway } from '../gateways/sessions.ts';
import { differences } from '../gateways/edits.ts';
import { healthFacts, poolHealth } from '../../features/relayd/health.ts';
import { driftOf, mustServe } from '../status/served.ts';
import type { Session } from '../../engine/plan/session.ts';
import type { Operation } from './operations.ts';

export interface Request {
  operation: Operation;
  /** With the operation's edit. */
  inventory: Inventory;
  path: string;
  recipe: Recipe;
  reach: Connector;
  force?: boolean | undefined;
}

function refuseAny(problems: Problem[]): void {
  if (problems.length > 0) throw new Refusal(problems);
}

function otherEdits(sessions: Session[], { operation, inventory, path }: Request): Problem[] {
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
async function otherChanges(sessions: Session[], { operation, recipe, reach }: Request): Promise<Problem[]> {
  return [...(await driftOf(sessions, recipe, reach))]
    .filter(([, { drift }]) => drift.length > 0)
    .map(([place, { drift }]) => ({
      place,
      cause: `needs other changes, and "${operation.command}" does not slip them in`,
      detail: drift.join('\n'),
      fix: 'see "ocpgw-provision plan", run "ocpgw-provision apply", and then run this again',
    }));
}

function objections(sessions: Session[], { operation }: Request): Problem[] {
  return sessions.flatMap((session) => {
    const problem = operation.objection?.(poolHealth(mustServe(session).topology.pools, session.facts));
    return problem ? { place: session.gateway, ...problem } : [];
  });
}

/** It keeps the secrets that were applied: a renewed key is another pending edit, and none need be at hand. */
export async function planOperation(sessions: Session[], request: Request): Promise<GatewayPlan[]> {
  const { inventory, recipe, reach, force } = request;
  await forEachGateway(sessions, async (session) => {
    await readGateway(session, healthFacts, true);
    mustServe(session);
  });
  refuseAny(otherEdits(sessions, request));
  refuseAny(await otherChanges(sessions, request));
  if (!force) refuseAny(objections(sessions, request));
  const { gateway, facts } = sessions[0]!;
  return planApply(
    sessions,
    { inventory, recipe, secrets: readStoredSecrets(gateway, facts) },
    { reach, force },
  );
}
