import type { Session } from '../engine/plan/session.ts';
import type { Inventory } from '../inventory/schema.ts';
import { chosenGateways } from '../operations/gateways/limit.ts';
import { closeSessions, connector, type Connector, openSessions } from '../operations/gateways/sessions.ts';
import { paint, printable, say } from './output.ts';
import { terminalPrompts } from './prompts.ts';

export interface ConnectFlags {
  limit?: string | undefined;
  verbose?: boolean | undefined;
  json?: boolean | undefined;
}

export function reachFor(path: string, { verbose }: ConnectFlags): Connector {
  const trace = (line: string) => say(paint('dim', printable(line), process.stderr));
  return connector(path, { prompts: terminalPrompts(), trace: verbose ? trace : undefined });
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
