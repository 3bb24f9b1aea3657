// The inventory that a gateway last applied, as a file to work from.
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import type { Session } from '../../engine/plan/session.ts';
import { listOf } from '../../features/effects.ts';
import { unwrap } from '../../inventory/explain.ts';
import { isMapping } from '../../inventory/finding.ts';
import { formatInventory } from '../../inventory/format.ts';
import { type Gateway, type Inventory, inventorySchema } from '../../inventory/schema.ts';
import { Refusal } from '../../lib/errors.ts';
import { RELEASE } from '../../lib/release.ts';
import { interfaces } from '../../openbsd/ifconfig.ts';
import { appliedInventory } from '../gateways/applied.ts';
import { type Access, readGateway } from '../gateways/sessions.ts';

export interface Pulled {
  text: string;
  /** What the inventory needs, and the gateway does not give back. */
  missing: string[];
  notes: string[];
}

function defaultOf(schema: unknown): unknown {
  return schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault
    ? schema.def.defaultValue
    : undefined;
}

export function withoutDefaults(
  value: unknown,
  schema: z.core.$ZodType | undefined = inventorySchema,
): unknown {
  const shape = unwrap(schema);
  if (shape instanceof z.ZodArray && Array.isArray(value))
    return value.map((item) => withoutDefaults(item, shape.element));
  if (!(shape instanceof z.ZodObject) || !isMapping(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => {
      const field = shape.shape[key] as z.ZodType;
      const short = withoutDefaults(item, field);
      return item === undefined || isDeepStrictEqual(short, defaultOf(field)) ? [] : [[key, short]];
    }),
  );
}

/** The manifest has the logins of whoever applied last. They give way to the one that has just worked. */
function gatewaysFor({ gateways }: Inventory, session: Session, access: Access): Gateway[] {
  const held = session.facts
    .get(interfaces)
    .flatMap(({ addresses, carp }) =>
      addresses.map(({ address }) => ({ address, shared: carp !== undefined })),
    );
  const self =
    gateways.find((gateway) => held.some(({ address }) => address === gateway.address)) ?? gateways[0];
  // A carp address leads to whichever gateway is master.
  const floats = held.some(({ address, shared }) => shared && address === access.host);
  return gateways.map((gateway) => ({
    ...gateway,
    user: gateway.user === self?.user ? access.user : gateway.user,
    identityFile: access.identityFile,
    ...(gateway === self && !floats && { host: access.host, port: access.port }),
  }));
}

/** Every `{ env }`, `{ file }` or `{ command }` in the inventory, by its place. */
function secretSources(value: unknown, path: string[] = []): string[] {
  if (typeof value !== 'object' || value === null) return [];
  const entries: [string, unknown][] = Object.entries(value);
  const [kind = '', source] = entries[0] ?? [];
  if (entries.length === 1 && ['env', 'file', 'command'].includes(kind) && typeof source === 'string')
    return [`the secret ${path.join('.')}, from ${kind === 'env' ? `$${source}` : `the ${kind} ${source}`}`];
  return entries.flatMap(([key, item]) =>
    secretSources(item, [...path, isMapping(item) && typeof item.name === 'string' ? item.name : key]),
  );
}

/** The names of the files under each `tls` of the inventory. */
function tlsFiles(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) =>
    ['certificate', 'key', 'backendCa'].includes(key) && typeof item === 'string' ? item : tlsFiles(item),
  );
}

function missingFrom(inventory: Inventory, { state }: Session): string[] {
  const own = state.manifest.tasks.filter(({ builtIn }) => !builtIn).map(({ role }) => role);
  const tls = tlsFiles({ ...inventory, vars: undefined });
  return [
    ...secretSources(inventory),
    ...(tls.length > 0 ? [`the TLS files ${listOf(tls, Infinity)}`] : []),
    ...inventory.clusters.flatMap(({ sync }) =>
      sync?.kubeconfig ? `the kubeconfig ${sync.kubeconfig}` : [],
    ),
    ...(inventory.playbook ? [`the playbook ${inventory.playbook}`] : []),
    ...(own.length > 0 ? [`your own tasks or templates for the role ${listOf(own, Infinity)}`] : []),
  ];
}

export async function pull(session: Session, access: Access): Promise<Pulled> {
  await readGateway(session, [interfaces]);
  const applied = appliedInventory(session);
  if (!applied) {
    throw new Refusal({
      place: session.gateway,
      cause: 'no inventory is applied to this gateway',
      fix: 'pull from its peer if it has one, or make an inventory with "ocpgw-provision wizard"',
    });
  }
  const gateways = gatewaysFor(applied, session, access);
  const data = withoutDefaults({ ...applied, gateways }) as object;
  const { release } = session.state.manifest;
  return {
    text: formatInventory({ version: applied.version, ...data }),
    missing: missingFrom(applied, session),
    notes: [
      ...session.notices,
      ...(secretSources(applied).length > 0
        ? [
            "read its secrets' sources before you plan: a plan reads those files, and runs those commands, on this machine",
          ]
        : []),
      ...gateways
        .filter(({ host }) => host !== access.host)
        .map(
          ({ name, host }) =>
            `${name} is reached as ${host}, as in the last run; change that if your way differs`,
        ),
      ...(release === RELEASE
        ? []
        : [`release ${release} applied it, so a plan will show the upgrade to ${RELEASE}`]),
    ],
  };
}
