import { address } from './address.ts';
import { authorizedKey } from './authorized-key.ts';
import { block } from './block.ts';
import { carp } from './carp.ts';
import { check } from './check.ts';
import { command } from './command.ts';
import { comment } from './comment.ts';
import { cron } from './cron.ts';
import { directory } from './directory.ts';
import { drain } from './drain.ts';
import { file } from './file.ts';
import { group } from './group.ts';
import { lead } from './lead.ts';
import { line } from './line.ts';
import { link } from './link.ts';
import type { Module } from './module.ts';
import { packageModule } from './package.ts';
import { pf } from './pf.ts';
import { pfsync } from './pfsync.ts';
import { service } from './service.ts';
import { sysctl } from './sysctl.ts';
import { user } from './user.ts';

/** The task types by name. Features add their own. A module gets only what its own schema and `origin` gave. */
export const modules: Record<string, Module<unknown, unknown>> = {
  directory,
  file,
  block,
  line,
  link,
  comment,
  package: packageModule,
  user,
  group,
  authorized_key: authorizedKey,
  cron,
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
