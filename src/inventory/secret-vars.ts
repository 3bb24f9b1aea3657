// The values of secret variables. No message here shows any part of one.
import { isUtf8 } from 'node:buffer';
import { spawnSync } from 'node:child_process';
import { dirname } from 'node:path';
import { Refusal } from '../lib/errors.ts';
import { besideInventory } from './read.ts';
import { decode, MIB, readBytes } from './text.ts';
import type { SecretSource } from './vars.ts';

export function describeSource(source: SecretSource): string {
  if ('env' in source) return `$${source.env}`;
  return 'file' in source ? source.file : `the output of "${source.command}"`;
}

/** It may ask for a passphrase on the terminal. What it prints as an error is dropped, as that may quote the secret. */
function outputOf(command: string, name: string, inventoryPath: string): Buffer {
  const { status, signal, stdout, error } = spawnSync('/bin/sh', ['-c', command], {
    cwd: dirname(inventoryPath),
    stdio: ['inherit', 'pipe', 'ignore'],
    maxBuffer: MIB,
  });
  if (status === 0 && !error) return stdout;
  throw new Refusal({
    place: `vars.${name}`,
    cause: `"${command}" failed: ${error?.message ?? signal ?? `exit status ${status}`}`,
    fix: "run it in the inventory's folder to see why; its output is not shown here, as it may hold the secret",
  });
}

function bytesOf(source: SecretSource, name: string, inventoryPath: string): Buffer {
  if ('command' in source) return outputOf(source.command, name, inventoryPath);
  if ('env' in source) return Buffer.from(process.env[source.env] ?? '');
  return readBytes(besideInventory(inventoryPath, source.file), MIB, `put the secret ${name} there`);
}

/** As with the shell's $(...), line ends at the end are no part of the value. */
export function readSecretVar(name: string, source: SecretSource, inventoryPath: string): string {
  const bytes = bytesOf(source, name, inventoryPath);
  const text = decode(bytes);
  const refusal = (fault: string, fix: string) =>
    new Refusal({ place: `vars.${name}`, cause: `${describeSource(source)} ${fault}`, fix });
  if (text.includes('\0') || (text.includes('\ufffd') && !isUtf8(bytes)))
    throw refusal('is not text', 'keep the secret as text, such as base64');
  const value = text.replaceAll('\r\n', '\n').replace(/\n+$/, '');
  if (value === '') throw refusal('is empty or not set', `put the secret ${name} there`);
  return value;
}
