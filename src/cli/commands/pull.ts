import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { Session } from '../../engine/plan/session.ts';
import { parsed } from '../../inventory/import/reader.ts';
import { destination } from '../../inventory/shorthand.ts';
import { writeAtomically } from '../../inventory/write.ts';
import { Refusal } from '../../lib/errors.ts';
import { quote } from '../../openbsd/shell.ts';
import { pull } from '../../operations/review/pull.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { type ConnectFlags, reachFor } from '../gateways.ts';
import { print, printable, printJson, say } from '../output.ts';

export async function run(
  [target = '']: string[],
  flags: ConnectFlags & { out?: string; identity?: string },
) {
  const { out, identity } = flags;
  if (out !== undefined && existsSync(out)) {
    const fix = 'pull to another name, and compare the two';
    throw new Refusal({ place: out, cause: 'the file already exists', fix });
  }
  const access = { ...parsed(destination, target, target), identityFile: identity && resolve(identity) };
  const session = new Session(access.host, await reachFor(DEFAULT_INVENTORY, flags)(access));
  const { text, missing, notes } = await pull(session, access).finally(() => session.connection.close());

  if (out !== undefined) writeAtomically(out, text);
  if (flags.json) return printJson({ inventory: text, missing, notes });
  if (out === undefined) print(text.trimEnd());
  const lines = [
    ...notes,
    ...(missing.length > 0 ? ['Not given back, so bring these from elsewhere:'] : []),
    ...missing.map((what) => `  ${what}`),
    ...(out === undefined ? [] : [`Wrote ${out}. Next: ocpgw-provision plan ${quote(out)}`]),
  ];
  for (const line of lines) say(printable(line));
}
