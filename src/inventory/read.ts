import { dirname, resolve } from 'node:path';
import { homedir } from 'node:os';
import { type Problem, Refusal } from '../lib/errors.ts';
import { examine } from './check.ts';
import { valueAt } from './finding.ts';
import type { Inventory } from './schema.ts';
import { parseSources, type Source } from './source.ts';
import { decode, MIB, readBytes, tooLarge } from './text.ts';

export { checkInventory } from './check.ts';

const MAX_BYTES = MIB;
/** Tokens, not bytes, are what takes time. 20 clusters of 100 nodes have 53,000. */
const MAX_TOKENS = 300_000;
const MAX_PROBLEMS = 200;
const START = 'make one with "ocpgw-provision wizard" or "ocpgw-provision import"';

function refuseIni(text: string, fileName: string): void {
  const index = text
    .split('\n')
    .findIndex((line) => /^\[[\w:-]+\]\s*$|^[^#]*\sansible_\w+=/.test(line.slice(0, 200)));
  if (index < 0) return;
  throw new Refusal({
    place: `${fileName}:${index + 1}:1`,
    cause: 'this is an Ansible INI inventory, but an ocpgw inventory is YAML, with gateways and clusters',
    fix: START,
  });
}

/** Other people's files get one message, and not one for each key. */
function refuseStranger(source: Source, fileName: string): void {
  const has = (key: string) => valueAt(source.data, [key]) !== undefined;
  if (has('gateways') || has('clusters')) return;
  const place = source.place([]);
  if (has('apiVersion')) {
    const fix = `make an inventory from it with "ocpgw-provision import ${fileName}"`;
    throw new Refusal({ place, cause: 'this is an OpenShift file, not an inventory', fix });
  }
  if (has('all'))
    throw new Refusal({ place, cause: "this is an Ansible inventory, not ocpgw's", fix: START });
}

function inFileOrder(problems: Problem[]): Problem[] {
  const position = ({ place = '' }: Problem) => {
    const [line, column] = place.split(':').slice(-2);
    return Number(line) * MAX_BYTES + Number(column);
  };
  const sorted = problems.toSorted((a, b) => position(a) - position(b));
  const more = sorted.length - MAX_PROBLEMS;
  return more > 0 ? [...sorted.slice(0, MAX_PROBLEMS), { cause: `and ${more} more problems` }] : sorted;
}

/** The one document of an inventory, not yet checked. */
export function inventorySource(text: string, fileName: string): Source {
  if (text.length > MAX_BYTES) throw tooLarge(fileName, MAX_BYTES);
  refuseIni(text, fileName);
  const [source, second] = parseSources(text, fileName, MAX_TOKENS);
  if (!source) throw new Refusal({ place: `${fileName}:1:1`, cause: 'the inventory is empty', fix: START });
  if (second) {
    throw new Refusal({
      place: second.place([]),
      cause: 'a second YAML document starts here, but an inventory is one document',
      fix: 'remove the "---" above, and list all clusters under one "clusters" key',
    });
  }
  refuseStranger(source, fileName);
  return source;
}

/** Throws a Refusal that holds every problem of the text. */
export function parseInventory(text: string, fileName: string): Inventory {
  const source = inventorySource(text, fileName);
  const { inventory, findings } = examine(source.data);
  if (inventory && source.problems.length === 0) return inventory;
  const placed = findings.map(({ path, atKey, cause, fix }) => ({
    place: source.place(path, atKey),
    cause,
    fix,
  }));
  throw new Refusal(inFileOrder([...source.problems, ...placed]));
}

export function readInventoryBytes(path: string): Buffer {
  return readBytes(path, MAX_BYTES, `name the inventory after the command, or ${START}`);
}

export function readInventory(path: string): Inventory {
  return parseInventory(decode(readInventoryBytes(path)), path);
}

/** Where a file that the inventory names is. The inventory itself keeps the name as it was written. */
export function besideInventory(inventoryPath: string, fileName: string): string {
  return resolve(dirname(inventoryPath), fileName.replace(/^~(?=\/)/, homedir));
}
