// Sessions for read-only commands, which go on when a gateway does not answer.
import { setTimeout as sleep } from 'node:timers/promises';
import { Session } from '../../engine/plan/session.ts';
import type { Gateway } from '../../inventory/schema.ts';
import { type Problem, Refusal } from '../../lib/errors.ts';
import type { Fact } from '../../openbsd/fact.ts';
import { type Connection, ConnectionLost } from '../../ssh/types.ts';
import { type Connector, readGateway } from './sessions.ts';

/** Logins are retried this seldom so that sshd does not penalise our address. */
const RETRY_MILLISECONDS = 10_000;
/** The status of one gateway waits only this long for the other. */
const PATIENCE_MILLISECONDS = 1000;
const SILENCE_SECONDS = 6;

/** The problems of an expected failure. Any other error is thrown again. */
export function problemsOf(error: unknown): Problem[] {
  if (error instanceof Refusal) return error.problems;
  if (error instanceof ConnectionLost) return [{ cause: `lost the connection to ${error.message}` }];
  throw error;
}

/** One gateway: a session, or the reason why there is none. */
export class OptionalSession {
  session: Session | undefined;
  problems: Problem[] = [];
  private lastConnection: Connection | undefined;
  private attempt: Promise<void> | undefined;
  private retryAt = 0;

  /** `reach` makes the first login, and may prompt. `quietly` logs in again under --watch, and must not prompt. */
  constructor(
    readonly gateway: Gateway,
    private readonly reach: Connector,
    private readonly quietly?: Connector,
  ) {}

  /** Reads these facts afresh, logging in first if need be. */
  async read(facts: Fact<unknown>[]): Promise<void> {
    if (!this.session) await this.connect();
    if (!this.session) return;
    this.session.forget();
    try {
      await readGateway(this.session, facts);
    } catch (error) {
      this.drop(error);
    }
  }

  drop(error: unknown): void {
    const problems = problemsOf(error);
    if (this.session) this.problems = problems;
    this.close();
  }

  close(): void {
    this.session?.connection.close();
    this.session = undefined;
  }

  private async connect(): Promise<void> {
    if (!this.attempt) return (this.attempt = this.logIn(this.reach(this.gateway)));
    if (this.quietly && Date.now() >= this.retryAt)
      this.attempt = this.logIn(this.lastConnection?.reconnect() ?? this.quietly(this.gateway));
    await Promise.race([this.attempt, sleep(PATIENCE_MILLISECONDS)]);
  }

  /** Notices a silent gateway long before a command would time out, and ends the wait for that command. */
  private async keepUp(session: Session): Promise<void> {
    const shell = session.connection.shell();
    try {
      await shell.run(':');
      for (;;) {
        await sleep(PATIENCE_MILLISECONDS);
        await shell.run(':', { timeout: SILENCE_SECONDS });
      }
    } catch (error) {
      if (this.session === session) this.drop(error);
    }
  }

  private async logIn(connecting: Promise<Connection>): Promise<void> {
    this.retryAt = Infinity;
    try {
      this.lastConnection = await connecting;
      this.session = new Session(this.gateway.name, this.lastConnection);
      this.problems = [];
      if (this.quietly) void this.keepUp(this.session);
    } catch (error) {
      const { name, host } = this.gateway;
      this.problems = problemsOf(error).map((one) => (one.place === host ? { ...one, place: name } : one));
    }
    this.retryAt = Date.now() + RETRY_MILLISECONDS;
  }
}
