import { address } from './address.ts';
import { block } from './block.ts';
import { carp } from './carp.ts';
import { check } from './check.ts';
import { command } from './command.ts';
import { comment } from './comment.ts';
import { directory } from './directory.ts';
import { drain } from './drain.ts';
import { file } from './file.ts';
import { lead } from './lead.ts';
import type { Module } from './module.ts';
import { pf } from './pf.ts';
import { pfsync } from './pfsync.ts';
import { service } from './service.ts';
import { sysctl } from './sysctl.ts';

/** The task types by name. Features add their own. A module gets only what its own schema and `origin` gave. */
export const modules: Record<string, Module<unknown, unknown>> = {
  directory,
  file,
  block,
  comment,
  address,
  sysctl,
  service,
  pf,
  carp,
  pfsync,
  lead,
  drain,
  command,
  check,
};

/** Tasks are checked against the list when they are read, so the name is known. */
export const moduleOf = ({ module }: { module: string }) => modules[module]!;
