// Which secrets a run uses on each gateway: those at hand, or else those that the gateway has stored.
import { isOwnSecret, secretsIn, STAND_IN } from '../../engine/modules/secrets.ts';
import type { Task } from '../../engine/modules/task.ts';
import type { Secrets } from '../../engine/plan/manifest.ts';
import type { Session } from '../../engine/plan/session.ts';
import type { Inventory } from '../../inventory/schema.ts';
import { describeSource, readSecretVar } from '../../inventory/secret-vars.ts';
import { readSecrets, splitByPresence } from '../../inventory/secrets.ts';
import { secretVars } from '../../inventory/vars.ts';
import { type Problem, Refusal } from '../../lib/errors.ts';

export interface SecretsAtHand {
  /** The CARP password and the TLS files, which both gateways share. */
  secrets: Secrets;
  /** The secret variables, by gateway. Without this, each gateway keeps those that it has. */
  secretVars?: Record<string, Secrets> | undefined;
  /** Where each secret that is not at hand should be, by NAME, or "GATEWAY NAME" for a variable. Only a plan may lack one. */
  absent?: Record<string, string> | undefined;
}

export interface ReadOptions {
  /** Note the secrets that are not here, where an apply would refuse. */
  optional?: boolean | undefined;
  /** The one gateway to read them for. */
  limit?: string | undefined;
}

export function readAllSecrets(
  inventory: Inventory,
  path: string,
  { optional, limit }: ReadOptions,
): SecretsAtHand {
  const { present, absent } = optional
    ? splitByPresence(inventory, path)
    : { present: inventory, absent: {} };
  const secrets = readSecrets(present, path);
  const problems: Problem[] = [];
  const reasons: Record<string, string> = { ...absent };
  // A command that both gateways share runs once, as it may ask for a passphrase.
  const values = new Map<string, string | undefined>();

  function read(gateway: string): Secrets {
    const found = secretVars(inventory, gateway).flatMap(([name, source]) => {
      const key = JSON.stringify(source);
      try {
        if (!values.has(key)) values.set(key, undefined).set(key, readSecretVar(name, source, path));
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        problems.push(...error.problems);
      }
      const value = values.get(key);
      if (value !== undefined) return [[name, value] as const];
      reasons[`${gateway} ${name}`] = describeSource(source);
      return [];
    });
    return Object.fromEntries(found);
  }

  const gateways = inventory.gateways.filter(({ name }) => limit === undefined || name === limit);
  const byGateway = Object.fromEntries(gateways.map(({ name }) => [name, read(name)]));
  if (problems.length > 0 && !optional) throw new Refusal(problems);
  return { secrets, secretVars: byGateway, absent: reasons };
}

export const secretsUsedBy = (tasks: Task[]) =>
  new Set(secretsIn(JSON.stringify(tasks.map(({ params }) => params))));

/**
 * A variable takes its new value only if one of `tasks` uses it, so that what a gateway stores is what its files hold.
 * `uncompared` has a warning for each secret that was not at hand.
 */
export function secretsFor(
  { gateway, state }: Session,
  tasks: Task[],
  inventory: Inventory,
  atHand: SecretsAtHand,
) {
  const secrets = Object.fromEntries([
    ...Object.entries(atHand.secrets).filter(([name]) => !isOwnSecret(name)),
    ...Object.entries(state.secrets).filter(([name]) => isOwnSecret(name)),
  ]);
  const used = secretsUsedBy(tasks);
  const own = secretVars(inventory, gateway).map(([name]) => name);
  const uncompared: string[] = [];
  for (const name of [...Object.keys(atHand.absent ?? {}), ...own].filter((name) => used.has(name))) {
    const value = atHand.secretVars?.[gateway]?.[name];
    secrets[name] = value ?? state.secrets[name] ?? STAND_IN;
    const source = atHand.absent?.[name] ?? atHand.absent?.[`${gateway} ${name}`];
    if (source === undefined) continue;
    const outcome = name in state.secrets ? 'takes it to be as last applied' : 'shows only where it will go';
    uncompared.push(
      `${gateway}: could not compare the secret ${name}: ${source} is not at hand, so this plan ${outcome}`,
    );
  }
  return { secrets, uncompared };
}
