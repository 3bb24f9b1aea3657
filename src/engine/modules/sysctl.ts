import * as z from 'zod';
import { Refusal } from '../../lib/errors.ts';
import { fileState } from '../../openbsd/files.ts';
import { sysctlCommand, sysctlValue } from '../../openbsd/sysctl.ts';
import { type Change, changeFile, type Host, type Module, plannedFile } from './module.ts';
import { script, word } from './params.ts';

const BOOT_FILE = '/etc/sysctl.conf';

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

/** A value that is kept must outlast a reboot, so its line stays when the block that held it goes. */
function keepForBoot(line: string, host: Host): Change[] {
  const [before, planned] = [host.facts.get(fileState(BOOT_FILE)), plannedFile(host, BOOT_FILE)];
  const text = planned?.content.toString('latin1') ?? '';
  const sets = (conf: string) => conf.split('\n').some((each) => each.replace(/#.*/, '').trim() === line);
  if (!before || !sets(before.content.toString('latin1')) || sets(text)) return [];
  const content = Buffer.from(`${text}${/[^\n]$/.test(text) ? '\n' : ''}${line}\n`, 'latin1');
  return changeFile(host, BOOT_FILE, { ...before, content });
}

export const sysctl: Module<z.infer<typeof params>, string> = {
  params,
  facts: ({ name }) => [sysctlValue(name), fileState(BOOT_FILE)],
  apply: ({ name, value }, host) => set(name, value, host),
  resource: {
    id: ({ name }) => name,
    origin: ({ name }, host) => current(name, host),
    remove({ name, value }, host, origin, keep) {
      // A value that is no longer ours is the owner's edit.
      if (current(name, host) !== value) return [];
      return keep ? keepForBoot(`${name}=${value}`, host) : set(name, origin, host);
    },
  },
};
