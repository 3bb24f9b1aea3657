import { chmodSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readInventory } from '../../inventory/read.ts';
import { withFlagVars } from '../../inventory/vars.ts';
import { messageOf, Refusal } from '../../lib/errors.ts';
import { loadPlay, type PlayOptions } from '../../operations/apply/play.ts';
import { renderFiles } from '../../operations/apply/render.ts';
import { chosenGateways } from '../../operations/gateways/limit.ts';
import { DEFAULT_INVENTORY } from '../defaults.ts';
import { paint, print, printJson } from '../output.ts';

interface Flags extends PlayOptions {
  out?: string;
  limit?: string;
  json?: boolean;
}

function write(path: string, content: Buffer, mode: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    // An earlier rendering may be read-only.
    rmSync(path, { force: true });
    writeFileSync(path, content);
    chmodSync(path, mode);
  } catch (error) {
    throw new Refusal({
      place: path,
      cause: `cannot be written: ${messageOf(error)}`,
      fix: 'give --out another folder',
    });
  }
}

export function run([path = DEFAULT_INVENTORY]: string[], flags: Flags): void {
  const inventory = withFlagVars(readInventory(path), flags.var);
  const play = loadPlay(path, flags, inventory);
  const files = chosenGateways(inventory, flags.limit).flatMap(({ name }) =>
    renderFiles(play, inventory, name),
  );
  for (const file of files) {
    const name = join(flags.out ?? '', file.gateway, file.path);
    if (flags.out !== undefined) write(name, Buffer.from(file.content, file.encoding), file.mode);
    const shown = file.encoding
      ? `(${Buffer.byteLength(file.content, file.encoding)} bytes, copied as they are)\n`
      : file.content;
    if (!flags.json) print(flags.out !== undefined ? name : `${paint('bold', `==> ${name} <==`)}\n${shown}`);
  }
  if (flags.json) printJson({ files });
}
