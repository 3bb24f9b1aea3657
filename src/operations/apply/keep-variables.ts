import type { Variables } from '../../engine/language/render.ts';
import type { Manifest } from '../../engine/plan/manifest.ts';
import type { Session } from '../../engine/plan/session.ts';
import { buildTopology } from '../../inventory/topology/topology.ts';
import { plainVars } from '../../inventory/vars.ts';
import { interfaces } from '../../openbsd/ifconfig.ts';
import { inventoryOf } from '../gateways/applied.ts';
import type { OwnerSurvey } from './survey.ts';
import { buildVariables } from './variables.ts';

/**
 * What `keepIf` sees on the way back to an earlier manifest: the variables that an apply of that manifest's inventory
 * would have. The empty manifest has no inventory, so there the one last applied serves.
 */
export function keepVariables(
  session: Session,
  earlier: Manifest | undefined,
  owners: OwnerSurvey,
): Variables {
  const { gateway, facts, state } = session;
  const { tasks } = state.manifest;
  // A destroy should not depend on reading an inventory unless a task needs that.
  const needed = tasks.some(({ keepIf }) => keepIf !== undefined && !keepIf.startsWith('relies.'));
  const inventory = (needed ? [earlier ?? state.manifest, state.manifest] : [])
    .map((manifest) => inventoryOf(gateway, manifest))
    .find((candidate) => candidate?.gateways.some(({ name }) => name === gateway));
  if (!inventory) return { relies: owners.relies };
  const topology = buildTopology(inventory, gateway);
  const self = { topology, tasks, interfaces: facts.get(interfaces) };
  return {
    ...plainVars(inventory, gateway),
    ...buildVariables({ inventory, topology, self, members: [self] }, owners),
  };
}
