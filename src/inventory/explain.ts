// The schema's complaints in a person's words.
import * as z from 'zod';
import { nearest } from '../lib/nearest.ts';
import { type Finding, isMapping, type Path, showPath, valueAt } from './finding.ts';
import { inventorySchema } from './schema.ts';
import { shown } from './values.ts';

type Shape = Record<string, z.ZodType>;

/** In one mapping. More than these, and it is the wrong file. */
const MAX_UNKNOWN_KEYS = 50;

/** What other tools call our keys. */
const SYNONYMS: Record<string, string> = {
  ip: 'address',
  hostname: 'name',
  hosts: 'nodes',
  username: 'user',
  subnet: 'network',
  cidr: 'network',
  machineNetwork: 'network',
  cert: 'certificate',
};

export const WHY_NO_TLS = {
  api: 'TLS cannot end on the gateway for the API: its clients log in with certificates, which a relay cannot pass on',
  ingress:
    'TLS cannot end on the gateway for the default ingress: relayd sends no SNI, which passthrough routes such as OAuth need',
  fix: 'end TLS in an entry of "services" with a VIP of its own',
};

export function unwrap(schema: z.core.$ZodType | undefined): z.core.$ZodType | undefined {
  if (schema instanceof z.ZodPipe)
    return unwrap(schema.in instanceof z.ZodTransform ? schema.out : schema.in);
  const wraps =
    schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault;
  return wraps ? unwrap(schema.unwrap()) : schema;
}

function shapeAt(path: Path): Shape {
  let schema = unwrap(inventorySchema);
  for (const step of path) {
    if (schema instanceof z.ZodArray) schema = unwrap(schema.element);
    else
      schema =
        schema instanceof z.ZodObject ? unwrap(schema.shape[step] as z.ZodType | undefined) : undefined;
  }
  return schema instanceof z.ZodObject ? schema.shape : {};
}

function subject(path: Path): string {
  return showPath(path.slice(path.findLastIndex((step) => typeof step === 'string'))) || 'the inventory';
}

function found(value: unknown): string {
  if (value === null || value === undefined) return 'empty';
  if (Array.isArray(value)) return 'a list';
  if (isMapping(value)) return 'a mapping';
  return typeof value === 'string' ? shown(value) : JSON.stringify(value);
}

export function missingKey(path: Path): Finding {
  const key = String(path.at(-1));
  const about = shapeAt(path.slice(0, -1))[key]?.description;
  return {
    path,
    cause: `${showPath(path.slice(0, -1)) || 'the inventory'} has no "${key}"`,
    fix: about ? `add "${key}". ${about}` : `add "${key}"`,
  };
}

/** The key that an unknown one was meant to be. */
export function intendedKey(key: string, parent: Path): string | undefined {
  const keys = Object.keys(shapeAt(parent));
  return keys.find((known) => known === SYNONYMS[key]) ?? nearest(key, keys);
}

function unknownKey(key: string, parent: Path): Finding {
  const at = { path: [...parent, key], atKey: true };
  const section = parent.at(-1);
  if (key === 'tls' && (section === 'api' || section === 'ingress')) {
    return { ...at, cause: WHY_NO_TLS[section], fix: WHY_NO_TLS.fix };
  }
  if (/^\w+:\S/.test(key)) {
    return { ...at, cause: `${shown(key)} is read as one key`, fix: 'put a space after the colon' };
  }
  const near = intendedKey(key, parent);
  return {
    ...at,
    cause: `unknown key ${shown(key)} in ${showPath(parent) || 'the inventory'}`,
    fix: near
      ? `did you mean "${near}"?`
      : `remove it; the keys here are ${Object.keys(shapeAt(parent)).join(', ')}`,
  };
}

function wrongType(expected: string, path: Path, value: unknown): Omit<Finding, 'path'> {
  const cause = (wanted: string) => `${subject(path)} must be ${wanted}, but is ${found(value)}`;
  switch (expected) {
    case 'array':
      return { cause: cause('a list'), fix: 'start each item with "- ", or write [one, two]' };
    case 'record':
    case 'object': {
      const keys = Object.keys(shapeAt(path)).slice(0, 7).join(', ') || 'that name the gateways';
      const empty = value === null ? ', or as {} for the defaults' : '';
      return { cause: cause('a mapping'), fix: `write it as { key: value }, with the keys ${keys}${empty}` };
    }
    case 'boolean':
      return { cause: cause('true or false'), fix: 'write true or false' };
    case 'string':
      return { cause: cause('one value'), fix: 'write a single value, in quotes if it has brackets' };
    default:
      return { cause: cause('a whole number'), fix: 'write digits alone, with no unit and no leading zero' };
  }
}

function outOfBounds(bound: 'least' | 'most', limit: number | bigint, path: Path, value: unknown) {
  if (!Array.isArray(value)) {
    return {
      cause: `${subject(path)} is ${found(value)}, which is out of range`,
      fix: `use at ${bound} ${limit}`,
    };
  }
  return bound === 'least'
    ? { cause: `${subject(path)} is an empty list`, fix: 'list at least one' }
    : { cause: `${subject(path)} has ${value.length} entries`, fix: `list at most ${limit}` };
}

export function explain(issue: z.core.$ZodIssue, data: unknown): Finding[] {
  const path = issue.path as Path;
  if (issue.code === 'unrecognized_keys' && path.at(-1) !== 'password') {
    return issue.keys.slice(0, MAX_UNKNOWN_KEYS).map((key) => unknownKey(key, path));
  }
  // A value that stands alone for a list or a mapping is one step nearer than the schema thinks.
  const parent = valueAt(data, path.slice(0, -1));
  const value = typeof parent === 'string' ? parent : valueAt(data, path);
  if (value === undefined && path.length > 0) return [missingKey(path)];

  // Whatever stands here may be the password itself, so it is never shown.
  if (path.includes('password')) {
    const fix = 'write { env: OCPGW_CARP_PASSWORD } or { file: carp.secret }, and keep the password there';
    return [{ path, cause: 'password must name one environment variable or one file', fix }];
  }
  switch (issue.code) {
    case 'invalid_type':
      return [{ path, ...wrongType(issue.expected, path, value) }];
    case 'too_small':
      return [{ path, ...outOfBounds('least', issue.minimum, path, value) }];
    case 'too_big':
      return [{ path, ...outOfBounds('most', issue.maximum, path, value) }];
    case 'invalid_value': {
      const words = issue.values.map(String);
      const near = typeof value === 'string' && nearest(value, words);
      const fix = `${near ? `did you mean "${near}"? It is` : 'use'} one of ${words.join(', ')}`;
      return [{ path, cause: `${subject(path)} cannot be ${found(value)}`, fix }];
    }
    default: {
      const dotted =
        path.includes('nodes') && issue.message.endsWith('a valid name') && found(value).includes('.');
      const fix = dotted
        ? "give the node's short name, or its full name under CLUSTER.BASEDOMAIN"
        : String(valueAt(issue, ['params', 'fix']));
      return [{ path, cause: `${subject(path)}: ${issue.message}`, fix }];
    }
  }
}
