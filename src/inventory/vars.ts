// The user's own variables, for their roles.
import * as z from 'zod';
import { Refusal } from '../lib/errors.ts';
import * as field from './fields.ts';
import { isMapping } from './finding.ts';
import type { Inventory } from './schema.ts';
import { parseSources } from './source.ts';

const NAME = /^[A-Za-z_]\w*$/;

const secretSource = z.union([
  z.strictObject({ env: field.variableName }),
  z.strictObject({ file: field.fileName }),
  z.strictObject({ command: z.string().trim().min(1) }),
]);
export type SecretSource = z.output<typeof secretSource>;

const isSecret = (value: unknown) =>
  isMapping(value) && /^(env|file|command)$/.test(Object.keys(value).join());

/** The message leaves the value out, as it may be the secret itself. */
function faultOf(name: string, value: unknown): { message: string; fix: string } | undefined {
  if (!NAME.test(name))
    return { message: 'is not the name of a variable', fix: 'use letters, digits and "_", such as wg_port' };
  if (!isSecret(value) || secretSource.safeParse(value).success) return undefined;
  return {
    message: 'does not say where the secret is',
    fix: 'write { env: NAME }, { file: PATH } or { command: TEXT }',
  };
}

export const varsSchema = z
  .record(z.string(), z.unknown())
  .superRefine((vars, context) => {
    for (const [name, value] of Object.entries(vars)) {
      const { message, fix } = faultOf(name, value) ?? {};
      if (message) context.addIssue({ code: 'custom', path: [name], message, params: { fix } });
    }
  })
  .optional()
  .describe('Variables for your roles. { env: NAME }, { file: PATH } and { command: TEXT } are secrets.');

function varsOf({ vars, gateways }: Inventory, gateway: string): [string, unknown][] {
  return Object.entries({ ...vars, ...gateways.find(({ name }) => name === gateway)?.vars });
}

/** As the roles see them. A secret is only its placeholder, so nothing that is rendered can hold its value. */
export function plainVars(inventory: Inventory, gateway: string): Record<string, unknown> {
  return Object.fromEntries(
    varsOf(inventory, gateway).map(([name, value]) => [name, isSecret(value) ? `<secret:${name}>` : value]),
  );
}

export function secretVars(inventory: Inventory, gateway: string): [string, SecretSource][] {
  return varsOf(inventory, gateway)
    .filter(([, value]) => isSecret(value))
    .map(([name, value]) => [name, secretSource.parse(value)]);
}

function parseFlag(flag: string): [string, unknown] {
  const [, name, text = ''] = /^([^=]+)=(.*)$/s.exec(flag) ?? [];
  if (name === undefined)
    throw new Refusal({ cause: '--var takes NAME=VALUE', fix: 'write it like --var wg_port=51820' });
  const place = `--var ${name}`;
  const value = /^(\[.*\]|\{.*\})$/s.test(text) ? parseSources(text, place)[0]?.data : text;
  const fault = faultOf(name, value);
  if (fault) throw new Refusal({ place, cause: fault.message, fix: fault.fix });
  return [name, value];
}

export const flagVars = (flags: string[] = []) => Object.fromEntries(flags.map(parseFlag));

/** The inventory as if each `--var` were written in it, which is how the gateways will remember it. */
export function withFlagVars(inventory: Inventory, flags: string[] = []): Inventory {
  if (flags.length === 0) return inventory;
  const given = flagVars(flags);
  const others = (vars: object) => Object.entries(vars).filter(([name]) => !Object.hasOwn(given, name));
  return {
    ...inventory,
    vars: { ...inventory.vars, ...given },
    gateways: inventory.gateways.map((gateway) =>
      gateway.vars ? { ...gateway, vars: Object.fromEntries(others(gateway.vars)) } : gateway,
    ),
  };
}
