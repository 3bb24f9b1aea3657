// The schemas of single values. Each takes what people type and gives one spelling.
import * as z from 'zod';
import * as values from './values.ts';

function text(parse: (text: string) => string) {
  return z.string().transform((input, context) => {
    try {
      return parse(input.trim());
    } catch (error) {
      if (!(error instanceof values.BadValue)) throw error;
      context.addIssue({ code: 'custom', message: error.message, params: { fix: error.fix } });
      return z.NEVER;
    }
  });
}

export function pattern(...rule: Parameters<typeof values.matching>) {
  return text(values.matching(...rule));
}

/** Lets a schema take its value as text too. */
function spelled<T extends z.ZodType>(read: (text: string) => unknown, schema: T) {
  return z.preprocess((input) => (typeof input === 'string' ? read(input.trim()) : input), schema);
}

export function integer(least: number, most: number) {
  const read = (word: string) => (/^[+-]?(0|[1-9]\d*)(\.0)?$/.test(word) ? Number(word) : word);
  return spelled(read, z.int().min(least).max(most));
}

export function choice<const T extends string>(words: T[], synonyms: Record<string, T> = {}) {
  const key = (word: string) => word.toLowerCase().replace(/[ _-]/g, '');
  const known = new Map([...words.map((word) => [key(word), word] as const), ...Object.entries(synonyms)]);
  return spelled((word) => known.get(key(word)) ?? word, z.enum(words));
}

/** A list of plain values, of which one may stand alone. Repeats are dropped. */
export function setOf<T extends z.ZodType>(item: T, least = 0) {
  return spelled((word) => [word], z.array(item).min(least)).transform((items) => [...new Set(items)]);
}

export const flag = spelled(
  (word) => (/^(true|yes|on)$/i.test(word) ? true : /^(false|no|off)$/i.test(word) ? false : word),
  z.boolean(),
);
export const port = integer(1, 65535);
export const role = choice(['control-plane', 'worker', 'infra'], { master: 'control-plane' });

export const address = text(values.address);
export const address4 = text(values.ofFamily(4, values.address));
export const address6 = text(values.ofFamily(6, values.address));
export const network = text(values.network);
export const network4 = text(values.ofFamily(4, values.network));
export const network6 = text(values.ofFamily(6, values.network));
export const range = text(values.range);
export const range6 = text(values.ofFamily(6, values.range));
export const source = text(values.source);
export const mac = text(values.mac);

export const label = text(values.label);
export const domain = text(values.domain);
export const fullName = text(values.fullName);
export const recordName = text(values.recordName);
export const anyRecordName = text(values.withUnderscores(values.recordName));
export const aliasTarget = text(values.withUnderscores(values.fullName));
export const txt = text(values.txt);
export const sshHost = text(values.sshHost);

export const user = pattern(
  /^\w[\w.-]{0,30}$/,
  'a user name',
  'use up to 31 letters, digits, ".", "_" and "-"',
);
export const interfaceName = pattern(
  /^(?=.{2,15}$)[a-z]+\d+$/,
  'an interface name',
  'write it as ifconfig does, like igc1 or vlan20',
);
export const fileName = pattern(/^\P{C}{1,1023}$/u, 'a file name', 'give a path, relative to the inventory');
export const variableName = pattern(
  /^[A-Za-z_]\w*$/,
  'the name of an environment variable',
  'give the name alone, like OCPGW_CARP_PASSWORD',
);
export const urlPath = pattern(
  /^\/[\w./~%?=&+,:@-]{0,200}$/,
  'a URL path',
  'start with "/", like /healthz, and percent-encode unusual characters',
);
export const kubernetesName = pattern(
  /^[\w.:/@-]{1,253}$/,
  'a Kubernetes name',
  'use letters, digits and any of . : / @ _ -',
);
export const selector = pattern(
  /^[\w./=!,() -]{1,1000}$/,
  'a label selector',
  'write it as for "oc get -l", like tier=public,env!=test',
);
