import { z } from 'zod';
import { Refusal } from '../errors.ts';
import { sysctlCommand, sysctlValue } from '../openbsd/sysctl.ts';
import type { Change, Host, Module } from './module.ts';
import { script, word } from './params.ts';

const params = z.strictObject({ name: word, value: z.union([script, z.number().transform(String)]) });

function current(name: string, host: Host): string {
  const value = host.facts.get(sysctlValue(name));
  if (value !== undefined) return value;
  throw new Refusal({
    place: host.name,
    cause: `there is no sysctl ${name}`,
    fix: 'see sysctl(2) for the names',
  });
}

function set(name: string, value: string, host: Host): Change[] {
  const before = current(name, host);
  if (before === value) return [];
  const summary = `set ${name} from ${before} to ${value}`;
  return [{ summary, run: sysctlCommand(name, value), undo: sysctlCommand(name, before) }];
}

export const sysctl: Module<z.infer<typeof params>, string> = {
  params,
  facts: ({ name }) => [sysctlValue(name)],
  apply: ({ name, value }, host) => set(name, value, host),
  resource: {
    id: ({ name }) => name,
    origin: ({ name }, host) => current(name, host),
    // A value that is no longer ours is the owner's edit.
    remove: ({ name, value }, host, origin, keep) =>
      keep || current(name, host) !== value ? [] : set(name, origin, host),
  },
};
