import type { Session } from '../engine/plan/session.ts';
import type { GatewayPlan } from '../engine/plan/plan.ts';
import type { Inventory } from '../inventory/schema.ts';
import { chosenGateways } from '../operations/gateways/limit.ts';
import {
  closeSessions,
  connector,
  type Connector,
  forEachGateway,
  openSessions,
} from '../operations/gateways/sessions.ts';
import { paint, printable, say } from './output.ts';
import { announce } from './progress.ts';
import { terminalPrompts } from './prompts.ts';

export interface ConnectFlags {
  limit?: string | undefined;
  verbose?: boolean | undefined;
  json?: boolean | undefined;
}

export function reachFor(path: string, { verbose }: ConnectFlags): Connector {
  const trace = (line: string) => say(paint('dim', printable(line), process.stderr));
  return connector(path, { prompts: terminalPrompts(), announce, trace: verbose ? trace : undefined });
}

/** Makes sure, before anything changes, that the change can be confirmed over a new connection. It may prompt. */
export async function prepareReconnects(sessions: Session[], plans: GatewayPlan[]): Promise<void> {
  const changing = sessions.filter(({ gateway }) =>
    plans.some((plan) => plan.changed && plan.gateway === gateway),
  );
  await forEachGateway(changing, ({ connection }) => connection.prepareReconnect());
}

/** Logs in to the inventory's gateways for the length of `work`. */
export async function withGateways<T>(
  path: string,
  inventory: Inventory,
  flags: ConnectFlags,
  work: (sessions: Session[], reach: Connector) => Promise<T>,
): Promise<T> {
  const reach = reachFor(path, flags);
  const sessions = await openSessions(chosenGateways(inventory, flags.limit), reach);
  try {
    return await work(sessions, reach);
  } finally {
    closeSessions(sessions);
  }
}
