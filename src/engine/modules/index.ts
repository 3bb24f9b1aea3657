import { unbound } from '../../features/unbound/handler.ts';
import { address } from './address.ts';
import { block } from './block.ts';
import { carp } from './carp.ts';
import { check } from './check.ts';
import { command } from './command.ts';
import { comment } from './comment.ts';
import { directory } from './directory.ts';
import { file } from './file.ts';
import { lead } from './lead.ts';
import type { Module } from './module.ts';
import { pf } from './pf.ts';
import { pfsync } from './pfsync.ts';
import { service } from './service.ts';
import { sysctl } from './sysctl.ts';

const all = {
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
  unbound,
  command,
  check,
};

export type ModuleName = keyof typeof all;

export const moduleNames = Object.keys(all) as ModuleName[];

/** The engine passes a module only what that module's own schema and `origin` gave. */
export const modules: Record<ModuleName, Module<unknown, unknown>> = all;
