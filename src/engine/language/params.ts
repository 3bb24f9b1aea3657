// A task's parameters, from what is written to what its module takes.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type * as z from 'zod';
import { Refusal } from '../../lib/errors.ts';
import { moduleOf } from '../modules/index.ts';
import { holdsOwnSecret, holdsSecret, SECRET_PARAMS } from '../modules/secrets.ts';
import type { Definition, Role } from './role.ts';
import { filesUnder } from './sources.ts';
import { asFlag, isMap, lookUp, type Variables, wholeVariable } from './values.ts';
import { describeIssue, SEE_MANUAL, suggest } from './yaml-file.ts';

/** The manifest holds each file for rollback, and every command reads the manifest. */
const MAX_SOURCE_MIB = 4;

/** Renders every string in a value. One that is only `{{NAME}}` becomes that variable, whatever its type. */
export function fill(value: unknown, { templates }: Role, scope: Variables, place: () => string): unknown {
  function visit(part: unknown): unknown {
    if (Array.isArray(part)) return part.map(visit);
    if (isMap(part)) return Object.fromEntries(Object.entries(part).map(([key, each]) => [key, visit(each)]));
    if (typeof part !== 'string') return part;
    const whole = wholeVariable(part);
    return whole ? lookUp(scope, whole) : templates.string(part, scope, place);
  }
  return visit(value);
}

/** The path of a file that a task copies. */
export function sourcePath({ directory }: Role, name: string, place: () => string): string {
  const folder = join(directory, 'files');
  const known = filesUnder(folder);
  if (known.includes(name)) return join(folder, name);
  const fix = known.length > 0 ? suggest(name, known) : 'put it there';
  throw new Refusal({ place: place(), cause: `there is no file ${name} in ${folder}`, fix });
}

function readSource(path: string): string {
  if (statSync(path).size <= MAX_SOURCE_MIB * 1024 * 1024) return readFileSync(path, 'base64');
  throw new Refusal({
    place: path,
    cause: `the file is larger than the limit of ${MAX_SOURCE_MIB} MiB`,
    fix: 'install it as a package, or have a command fetch it',
  });
}

/** Variables are text, and YAML makes numbers of some text. This gives each parameter the type that it takes. */
function convert(params: Variables, issue: z.core.$ZodIssue): void {
  if (issue.code !== 'invalid_type') return;
  const key = String(issue.path.at(-1));
  const parent = issue.path.length > 1 ? lookUp(params, issue.path.slice(0, -1).join('.')) : params;
  const holder = parent as Variables;
  const value = holder[key];
  if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'boolean') return;
  const text = String(value);
  if (issue.expected === 'string') holder[key] = text;
  if (issue.expected === 'boolean') holder[key] = asFlag(text) ?? value;
  if (issue.expected === 'number' && /^-?\d+$/.test(text)) holder[key] = Number(text);
}

/** A script would show a secret in the process list, and other parameters are shown in the plan. */
function refuseExposedSecrets({ module, at }: Definition, params: Variables): void {
  const exposed = Object.keys(params).filter(
    (key) => SECRET_PARAMS[module] !== key && holdsSecret(JSON.stringify(params[key]) ?? ''),
  );
  if (exposed.length === 0) return;
  throw new Refusal(
    exposed.map((key) => ({
      place: at(module, key),
      cause: `${module}: ${key} cannot hold a secret, which would show in the plan or in the gateway's process list`,
      fix: 'write the secret to a file with a `file` task, and read it from there',
    })),
  );
}

export function renderParams(role: Role, definition: Definition, scope: Variables): unknown {
  const { module, at } = definition;
  const { template, source, ...params } = Object.fromEntries(
    Object.entries(definition.params).map(([key, value]) => [
      key,
      fill(value, role, scope, () => at(module, key)),
    ]),
  );
  if (typeof template === 'string')
    params.content = role.templates.file(template, scope, () => at(module, 'template'));
  if (!role.builtIn) refuseExposedSecrets(definition, params);
  if (typeof params.content === 'string' && holdsOwnSecret(params.content)) params.mode ??= '0600';
  if (typeof source === 'string') {
    params.content = readSource(sourcePath(role, source, () => at(module, 'source')));
    params.encoding = 'base64';
  }

  const schema = moduleOf({ module }).params;
  const first = schema.safeParse(params);
  if (first.success) return first.data;
  const converted = structuredClone(params);
  for (const issue of first.error.issues) convert(converted, issue);
  const second = schema.safeParse(converted);
  if (second.success) return second.data;
  throw new Refusal(
    second.error.issues.map((issue) => {
      const [key = ''] = issue.path.map(String);
      const written = definition.params[key];
      const absent = key !== '' && converted[key] === undefined;
      const unset = absent && typeof written === 'string' && wholeVariable(written);
      return {
        place: at(module, key),
        cause: `${module}: ${absent ? `${key} is missing` : describeIssue(issue)}`,
        fix: unset ? `give ${unset} a value` : SEE_MANUAL,
      };
    }),
  );
}
