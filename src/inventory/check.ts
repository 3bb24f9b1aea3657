import * as z from 'zod';
import { Refusal } from '../lib/errors.ts';
import { explain, intendedKey, missingKey, unwrap } from './explain.ts';
import { type Finding, isMapping, listAt, type Path, showPath, valueAt } from './finding.ts';
import { addressRules } from './rules/addresses.ts';
import { bootRules } from './rules/boot.ts';
import { clusterRules } from './rules/clusters.ts';
import { dhcpRules } from './rules/dhcp.ts';
import type { Draft, Report } from './rules/draft.ts';
import { familyRules } from './rules/families.ts';
import { frontRules } from './rules/front.ts';
import { gatewayRules } from './rules/gateways.ts';
import { nameRules } from './rules/names.ts';
import { portRules } from './rules/ports.ts';
import { recordRules } from './rules/records.ts';
import { serviceRules } from './rules/services.ts';
import { type Inventory, inventorySchema, VERSION } from './schema.ts';
import { tidy } from './tidy.ts';

const RULES = [
  gatewayRules,
  familyRules,
  clusterRules,
  addressRules,
  recordRules,
  serviceRules,
  frontRules,
  portRules,
  nameRules,
  dhcpRules,
  bootRules,
];

function laterVersion(data: unknown): Finding | undefined {
  const version = Number(valueAt(data, ['version']));
  if (!Number.isInteger(version) || version <= VERSION) return undefined;
  return {
    path: ['version'],
    cause: `the inventory is of version ${version}, and this ocpgw-provision reads version ${VERSION}`,
    fix: 'upgrade ocpgw-provision',
  };
}

/** As much of the data as passes its schema, with holes for the rest. */
function passingParts(schema: z.ZodType, data: unknown): unknown {
  const result = schema.safeParse(data);
  if (result.success) return result.data;
  const inner = unwrap(schema);
  if (inner instanceof z.ZodArray && Array.isArray(data))
    return data.map((item) => passingParts(inner.element as z.ZodType, item));
  if (!isMapping(data)) return undefined;
  const fields =
    inner instanceof z.ZodObject
      ? Object.entries<z.ZodType>(inner.shape)
      : inner instanceof z.ZodRecord &&
        Object.keys(data).map((key) => [key, inner.valueType as z.ZodType] as const);
  return fields
    ? Object.fromEntries(fields.map(([key, field]) => [key, passingParts(field, data[key])]))
    : undefined;
}

function parse(data: unknown) {
  const { data: inventory, error } = inventorySchema.safeParse(data);
  return { issues: error?.issues ?? [], draft: inventory ?? passingParts(inventorySchema, data) };
}

/** A cluster with no load balancer may go without both VIPs if it is a single node, or else without nodes. */
function missingKeys(data: unknown, draft: unknown): Finding[] {
  return listAt(data, ['clusters']).flatMap((cluster, index) => {
    if (!isMapping(cluster)) return [];
    const dnsOnly = !valueAt(draft, ['clusters', index, 'loadBalancer']);
    const vips = ['apiVip', 'ingressVip'].filter((key) => cluster[key] === undefined);
    const nodes = valueAt(draft, ['clusters', index, 'nodes', 'length']);
    if (dnsOnly && (vips.length === 0 || (nodes === 1 && vips.length === 2))) return [];
    const missing = nodes === 0 ? [...vips, 'nodes'] : vips;
    return missing.map((key) => missingKey(['clusters', index, key]));
  });
}

function forget(draft: unknown, path: Path): void {
  const parent = valueAt(draft, path.slice(0, -1));
  if (typeof parent === 'object' && parent !== null) Reflect.set(parent, path.at(-1)!, undefined);
}

/** Every problem of the data, the schema's and the rules' together; or, if there is none, the inventory. */
export function examine(original: unknown): { inventory?: Inventory; findings: Finding[] } {
  const data = tidy(original);
  const later = laterVersion(data);
  if (later) return { findings: [later] };

  const { issues, draft } = parse(data);
  const faults = [...issues.flatMap((issue) => explain(issue, data)), ...missingKeys(data, draft)];
  if (!isMapping(data)) return { findings: faults };
  for (const { path } of faults) forget(draft, path);

  // One mistake, one message: a misspelt key is not also missing, and a bad value breaks no rule.
  const misspelt = new Set<string>();
  for (const { path } of faults.filter(({ atKey }) => atKey)) {
    const meant = [...path.slice(0, -1), intendedKey(String(path.at(-1)), path.slice(0, -1)) ?? ''];
    if (valueAt(data, meant) === undefined) misspelt.add(showPath(meant));
  }
  const findings = faults.filter(({ path }) => !misspelt.has(showPath(path)));
  const faulty = new Set([...misspelt, ...faults.map(({ path }) => showPath(path))]);
  const report: Report = (path, cause, fix) => {
    if (!faulty.has(showPath(path))) findings.push({ path, cause, fix });
    faulty.add(showPath(path));
  };
  for (const rule of RULES) rule(draft as Draft<Inventory>, report);
  return findings.length > 0 ? { findings } : { inventory: draft as Inventory, findings };
}

/** For data that has no file. Each problem's place is a path, like `services[2].vip`. */
export function checkInventory(data: unknown): Inventory {
  const { inventory, findings } = examine(data);
  if (inventory) return inventory;
  throw new Refusal(findings.map(({ path, cause, fix }) => ({ place: showPath(path), cause, fix })));
}
