import { existsSync } from 'node:fs';
import { type ImportFlags, importInventory } from '../../inventory/import/inventory.ts';
import { writeAtomically } from '../../inventory/write.ts';
import { Refusal } from '../../lib/errors.ts';
import { quote } from '../../openbsd/shell.ts';
import { print, say } from '../output.ts';

export function run(files: string[], { out, ...flags }: ImportFlags & { out?: string }): void {
  if (out !== undefined && existsSync(out)) {
    throw new Refusal({
      place: out,
      cause: 'the file already exists',
      fix: 'move it away, or choose another name',
    });
  }
  const { text, notes } = importInventory(files, flags);
  if (out === undefined) {
    print(text.trimEnd());
  } else {
    writeAtomically(out, text);
    notes.push(`Wrote ${out}. Next: ocpgw-provision plan ${quote(out)}`);
  }
  for (const note of notes) say(note);
}
