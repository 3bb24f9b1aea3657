import { messageOf, Refusal } from '../lib/errors.ts';
import { Attempt } from './attempt.ts';
import { ChosenTransport } from './choice.ts';
import { feed } from './feed.ts';
import { isOn, resolveTarget, type Settings } from './settings.ts';
import { RootShell } from './shell.ts';
import type { Link } from './transport.ts';
import { type Connection, ConnectionLost, type ConnectOptions, type Target } from './types.ts';

const RECONNECT_TIMEOUT = 10;

/** Logs in as ssh would. Rejects with a Refusal, or with Interrupted from a prompt. */
export async function connect(target: Target, options: ConnectOptions = {}): Promise<Connection> {
  const settings = await resolveTarget(target);
  const { alias, hostName, port, user, connectTimeout } = settings;
  const prompts = isOn(settings, 'batchmode') ? undefined : options.prompts;
  const transport = new ChosenTransport(settings, options);
  let hasLoggedIn = false;

  async function logIn(attempt: Attempt): Promise<Connection> {
    const since = performance.now();
    const link = await transport.logIn(attempt).catch((error: unknown) => {
      attempt.close();
      throw error;
    });
    hasLoggedIn = true;
    const elapsed = Math.round(performance.now() - since);
    options.trace?.(`${alias}: logged in to ${hostName} port ${port} as ${user}  [${elapsed} ms]`);
    return connectionOver(link, attempt);
  }

  function connectionOver(link: Link, attempt: Attempt): Connection {
    attempt.stopClock();
    return {
      ...sessionsOver(link, attempt, settings, options),
      async prepareReconnect() {
        if (!hasLoggedIn) (await logIn(new Attempt(connectTimeout, prompts)).catch(withoutMaster)).close();
      },
      reconnect: (timeout = RECONNECT_TIMEOUT) =>
        logIn(new Attempt(timeout)).catch((error: unknown) => {
          const reason = error instanceof Refusal ? error.problems[0]?.cause : messageOf(error);
          throw new ConnectionLost(`${alias}: ${reason}`, { cause: error });
        }),
    };
  }

  const borrowed = await transport.borrow(prompts);
  return borrowed
    ? connectionOver(borrowed.link, borrowed.attempt)
    : logIn(new Attempt(connectTimeout, prompts));
}

function withoutMaster(error: unknown): never {
  if (!(error instanceof Refusal)) throw error;
  const cause =
    'your ControlMaster gets in, but a change must be confirmed over a new connection; nothing was changed';
  throw new Refusal([...error.problems, { cause }]);
}

function sessionsOver(
  link: Link,
  attempt: Attempt,
  settings: Settings,
  { trace }: ConnectOptions,
): Omit<Connection, 'reconnect' | 'prepareReconnect'> {
  const shells: RootShell[] = [];
  let lost: string | undefined;
  function lose(reason: string): void {
    lost ??= reason;
    for (const shell of shells.splice(0)) shell.lose(lost);
    attempt.close();
  }
  void link.lost.then(lose);

  return {
    user: settings.user,
    shell() {
      const shell = new RootShell(link, settings, trace);
      shells.push(shell);
      if (lost) lose(lost);
      return shell;
    },
    feed: (script, data) =>
      lost
        ? Promise.reject(new ConnectionLost(`${settings.alias}: ${lost}`))
        : feed(link, settings, script, data),
    close: () => lose('the connection is closed'),
  };
}
