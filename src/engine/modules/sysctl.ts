import * as z from 'zod';
import { Refusal } from '../../lib/errors.ts';
import { fileState } from '../../openbsd/files.ts';
import { sysctlCommand, sysctlValue } from '../../openbsd/sysctl.ts';
import { type Change, changeFile, type Module, type ModuleContext, plannedFile } from './module.ts';
import { script, word } from './params.ts';

const BOOT_FILE = '/etc/sysctl.conf';

const params = z.strictObject({
  name: word.describe('Its name in sysctl(2).'),
  value: z.union([script, z.number().transform(String)]).describe('Its value.'),
});

function current(name: string, context: ModuleContext): string {
  const value = context.facts.get(sysctlValue(name));
  if (value !== undefined) return value;
  throw new Refusal({
    place: context.name,
    cause: `there is no sysctl ${name}`,
    fix: 'see sysctl(2) for the names',
  });
}

function set(name: string, value: string, context: ModuleContext): Change[] {
  const before = current(name, context);
  if (before === value) return [];
  const summary = `set ${name} from ${before} to ${value}`;
  return [{ summary, run: sysctlCommand(name, value), undo: sysctlCommand(name, before) }];
}

/** A value that is kept must outlast a reboot, so its line stays when the block that held it goes. */
function keepForBoot(line: string, context: ModuleContext): Change[] {
  const [before, planned] = [context.facts.get(fileState(BOOT_FILE)), plannedFile(context, BOOT_FILE)];
  const text = planned?.content.toString('latin1') ?? '';
  const sets = (conf: string) => conf.split('\n').some((each) => each.replace(/#.*/, '').trim() === line);
  if (!before || !sets(before.content.toString('latin1')) || sets(text)) return [];
  const content = Buffer.from(`${text}${/[^\n]$/.test(text) ? '\n' : ''}${line}\n`, 'latin1');
  return changeFile(context, BOOT_FILE, { ...before, content });
}

export const sysctl: Module<z.infer<typeof params>, string> = {
  description: `Sets a live kernel value. Record it for the next boot with a \`block\`. Removal puts back the old value, unless you have
changed it since.`,
  params,
  facts: ({ name }) => [sysctlValue(name), fileState(BOOT_FILE)],
  apply: ({ name, value }, context) => set(name, value, context),
  resource: {
    id: ({ name }) => name,
    origin: ({ name }, context) => current(name, context),
    remove({ name, value }, context, origin, keep) {
      // If the value differs from the one that we set, the owner has changed it.
      if (current(name, context) !== value) return [];
      return keep ? keepForBoot(`${name}=${value}`, context) : set(name, origin, context);
    },
  },
};
