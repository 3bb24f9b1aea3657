// A user's password. The hash that ours replaces is kept in a file of its own, as the manifest holds no secret.
import { Refusal } from '../../lib/errors.ts';
import {
  hasSetting,
  MASTER_PASSWD,
  NO_PASSWORD,
  passwordCommand,
  passwordHash,
} from '../../openbsd/accounts.ts';
import { fileState } from '../../openbsd/files.ts';
import { asApplied, type Change, changeFile, type ModuleContext, plannedFile } from './module.ts';
import { fillSecrets, STAND_IN } from './secrets.ts';

const BCRYPT = /^\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}$/;

const keptPath = (name: string) => `/var/db/ocpgw/password.${name}`;

export const passwordFacts = (name: string) => [passwordHash(name), fileState(keptPath(name))];

function hashOf(name: string, password: string, context: ModuleContext): string {
  const hash = fillSecrets(password, context.secrets).trim();
  if (hash === '*') return NO_PASSWORD;
  if (BCRYPT.test(hash) || hash === STAND_IN) return hash;
  throw new Refusal({
    cause: `the password of ${name} is not a bcrypt hash`,
    fix: `store what "encrypt -p" prints on OpenBSD in ${password}`,
  });
}

function change(name: string, summary: string, before: string, after: string): Change[] {
  if (before === after) return [];
  const run = `${hasSetting(name, 'password', before)} || moved ${MASTER_PASSWD}\n${passwordCommand(name, after)}`;
  const undo = `if ${hasSetting(name, 'password', after)}; then\n${passwordCommand(name, before)}\nfi`;
  return [{ summary, run, undo }];
}

/** `isNew` is for an account that this run makes, and `isFirst` for a password that was the owner's until now. */
export function setPassword(
  name: string,
  password: string,
  context: ModuleContext,
  { isNew = false, isFirst = false },
): Change[] {
  const before = isNew ? NO_PASSWORD : context.facts.get(passwordHash(name));
  const path = keptPath(name);
  const kept = { target: path, mode: '0600', owner: 'root', group: 'wheel', content: Buffer.from(before) };
  const keeping =
    !isNew && isFirst && !plannedFile(context, path) ? changeFile(context, path, kept, true) : [];
  return [
    ...keeping.map((each) => ({ ...each, summary: `keep the old password of ${name}` })),
    ...change(name, `set the password of ${name}`, before, hashOf(name, password, context)),
  ];
}

export function forgetPassword(name: string, context: ModuleContext): Change[] {
  const summary = `forget the old password of ${name}`;
  return changeFile(context, keptPath(name), undefined, true).map((each) => ({ ...each, summary }));
}

/** A password that the user has changed since stays. */
export function unsetPassword(name: string, password: string, context: ModuleContext): Change[] {
  const now = context.facts.get(passwordHash(name));
  const old = plannedFile(context, keptPath(name))?.content.toString() ?? NO_PASSWORD;
  const isOurs = now === hashOf(name, password, asApplied(context));
  return [
    ...(isOurs ? change(name, `put back the password of ${name}`, now, old) : []),
    ...forgetPassword(name, context),
  ];
}
