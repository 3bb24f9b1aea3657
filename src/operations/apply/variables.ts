import * as z from 'zod';
import type { Variables } from '../../engine/language/render.ts';
import type { RenderContext } from '../../features/context.ts';
import { features } from '../../features/index.ts';
import { unwrap } from '../../inventory/explain.ts';
import { inventorySchema } from '../../inventory/schema.ts';
import { domainOf } from '../../inventory/topology/hosts.ts';
import type { OwnerSurvey } from './survey.ts';

function optionalKeys(schema: z.core.$ZodType): string[] {
  const inner = unwrap(schema);
  if (inner instanceof z.ZodArray) return optionalKeys(inner.element);
  if (!(inner instanceof z.ZodObject)) return [];
  return Object.entries<z.ZodType>(inner.shape).flatMap(([key, field]) => [
    ...(field instanceof z.ZodOptional ? [key] : []),
    ...optionalKeys(field),
  ]);
}

let listed: ReadonlySet<string> | undefined;

/** The built-in fields that are absent where they do not apply, so that a role which tests one has made no typing mistake. */
export const optionalFields = () =>
  (listed ??= new Set([
    ...optionalKeys(inventorySchema),
    ...['carpUnit', 'digest', 'follows', 'internal', 'path', 'root', 'status'],
  ]));

/** Plain data for the roles, fitted around what the owner has. docs/roles.md lists it. */
export function buildVariables(context: RenderContext, owners: OwnerSurvey): Variables {
  const { inventory, topology } = context;
  const firewall = {
    openings: features.flatMap(
      (feature) => feature.openings?.(topology, owners.features[feature.name]) ?? [],
    ),
    blockedPorts: features.flatMap((feature) => feature.blockedPorts?.(owners.features[feature.name]) ?? []),
  };
  const variables: Variables = {
    gateway: topology.gateway,
    clusters: inventory.clusters.map((cluster) => ({ ...cluster, domain: domainOf(cluster) })),
    pair: inventory.gateways.length > 1,
    vips: topology.vips,
    relies: owners.relies,
    adopted: owners.adopted.map((file) => ({ ...file, [file.reader]: true })),
  };
  for (const feature of features)
    Object.assign(variables, feature.variables?.(context, owners.features[feature.name], firewall));
  return variables;
}
