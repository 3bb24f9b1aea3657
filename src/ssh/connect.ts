import { messageOf, Refusal } from '../lib/errors.ts';
import { Attempt } from './attempt.ts';
import { feed } from './feed.ts';
import { SshServer } from './host.ts';
import { resolveTarget } from './settings.ts';
import { RootShell } from './shell.ts';
import { type Connection, ConnectionLost, type ConnectOptions, type Target } from './types.ts';

const RECONNECT_TIMEOUT = 10;

/** Logs in as ssh would. Rejects with a Refusal, or with Interrupted from a prompt. */
export async function connect(target: Target, { prompts, trace }: ConnectOptions = {}): Promise<Connection> {
  const settings = resolveTarget(target);
  return open(new SshServer(settings), new Attempt(settings.connectTimeout, prompts), trace);
}

async function open(host: SshServer, attempt: Attempt, trace: ConnectOptions['trace']): Promise<Connection> {
  const { alias, hostName, port, user } = host.settings;
  const since = performance.now();
  const client = await host.logIn(attempt).catch((error: unknown) => {
    attempt.close();
    throw error;
  });
  attempt.stopClock();
  trace?.(
    `${alias}: logged in to ${hostName} port ${port} as ${user}  [${Math.round(performance.now() - since)} ms]`,
  );

  const shells: RootShell[] = [];
  let lost: string | undefined;
  function lose(reason: string): void {
    lost ??= reason;
    for (const shell of shells.splice(0)) shell.lose(lost);
    attempt.close();
  }
  client.on('error', (error) => lose(`the connection broke: ${error.message}`));
  client.on('end', () => lose('the connection was closed by the other end'));
  client.on('close', () => lose('the connection broke'));

  return {
    user,
    shell() {
      const shell = new RootShell(client, host.settings, trace);
      shells.push(shell);
      if (lost) lose(lost);
      return shell;
    },
    feed: (script, data) =>
      lost
        ? Promise.reject(new ConnectionLost(`${alias}: ${lost}`))
        : feed(client, host.settings, script, data),
    reconnect: (timeout = RECONNECT_TIMEOUT) =>
      open(host, new Attempt(timeout), trace).catch((error: unknown) => {
        const reason = error instanceof Refusal ? error.problems[0]?.cause : messageOf(error);
        throw new ConnectionLost(`${alias}: ${reason}`, { cause: error });
      }),
    close: () => lose('the connection is closed'),
  };
}
