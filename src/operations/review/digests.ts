// The digests of a saved plan. What they cover may hold a weak secret, such as the CARP password or a key in the
// owner's hostname.if. So each is an HMAC, with a key that only root on that gateway can work out.
import { createHmac } from 'node:crypto';
import * as z from 'zod';
import { writtenFile } from '../../engine/modules/task.ts';
import { sha256 } from '../../engine/plan/payloads.ts';
import type { GatewayPlan } from '../../engine/plan/plan.ts';
import type { Session } from '../../engine/plan/session.ts';
import { isMapping } from '../../inventory/finding.ts';
import { Refusal } from '../../lib/errors.ts';
import type { Fact } from '../../openbsd/fact.ts';
import { fileState } from '../../openbsd/files.ts';
import type { Desired } from '../apply/apply.ts';
import { digestOfPlay } from '../apply/play.ts';
import { appliedInventory, withoutAccess } from '../gateways/applied.ts';

export const digestsSchema = z.object({
  /** Of nothing but the key, so it tells one gateway from another. */
  gateway: z.string(),
  inventory: z.string(),
  roles: z.string(),
  secrets: z.record(z.string(), z.string()),
  manifest: z.string(),
  /** Each file that we own or share, as the plan found it. */
  files: z.record(z.string(), z.string()),
  steps: z.string(),
});
export type Digests = z.infer<typeof digestsSchema>;

export type Sign = (purpose: string, data?: unknown) => string;

/** A plan writes nothing, so the key comes from a secret that every gateway has. Only this hash of it leaves the gateway. */
const planKey: Fact<string | undefined> = {
  command: `set -- /etc/ssh/ssh_host_*_key; [ -s "$1" ] && { echo 'ocpgw-provision plan'; cat "$@"; } | sha256`,
  parse: ({ stdout }) => /^[\da-f]{64}/.exec(stdout.toString())?.[0],
};

const inKeyOrder = (_: string, value: unknown) =>
  isMapping(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

export async function signerOf(session: Session, salt: string): Promise<Sign> {
  await session.gather([planKey]);
  const key = session.facts.get(planKey);
  if (!key) {
    throw new Refusal({
      place: `${session.gateway}:/etc/ssh`,
      cause: 'has no host key, from which the digests of a saved plan get their key',
      fix: 'run "ssh-keygen -A" there, as every boot does',
    });
  }
  return (purpose, data) =>
    createHmac('sha256', key)
      .update(JSON.stringify([salt, purpose, data], inKeyOrder))
      .digest('hex');
}

/** The digests that are known before the gateway is planned. */
export function inputDigests({ inventory, play }: Desired, sign: Sign) {
  return {
    gateway: sign('gateway'),
    inventory: sign('inventory', withoutAccess(inventory)),
    roles: sign('roles', digestOfPlay(play)),
  };
}

/**
 * These leave out what differs between two plannings of one change: the nodes' health, which gateway is master, the
 * runs that left no trace, and how the operator logs in. A step's script follows from its task, the files and the release.
 */
export function digestsOf(session: Session, plan: GatewayPlan, desired: Desired, sign: Sign): Digests {
  const { history, edits, inventory, ...record } = plan.previous;
  const applied = appliedInventory(session);
  const paths = plan.tasks.flatMap(({ task }) => writtenFile(task)?.path ?? []).sort();
  const found = (path: string) => {
    const file = session.facts.found(fileState(path));
    return file && { ...file, content: sha256(file.content) };
  };
  const steps = plan.tasks.map(({ task, removal, changes }) => [
    [task, removal],
    changes.map(({ digest, ...shown }) => shown),
  ]);
  // A secret that is neither at hand nor stored has only a stand-in, so any value may take its place.
  const isKnown = (name: string) =>
    name in session.state.secrets || !(desired.absent?.[name] ?? desired.absent?.[`${plan.gateway} ${name}`]);
  const secrets = Object.entries(session.payloads.secrets(plan.secrets)).filter(([name]) => isKnown(name));
  return {
    ...inputDigests(desired, sign),
    secrets: Object.fromEntries(secrets.map(([name, value]) => [name, sign(`secret ${name}`, value)])),
    manifest: sign('manifest', [record, applied && withoutAccess(applied)]),
    files: Object.fromEntries(paths.map((path) => [path, sign(`file ${path}`, found(path))])),
    steps: sign('steps', [plan.changed, steps]),
  };
}
