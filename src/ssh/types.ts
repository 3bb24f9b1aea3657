/** What the inventory says about reaching a gateway; ssh_config fills in the rest. */
export interface Target {
  host: string;
  user?: string | undefined;
  port?: number | undefined;
  identityFile?: string | undefined;
}

/** Questions for a person. Without a terminal there is nobody to ask, and nothing prompts. */
export interface Prompts {
  secret(question: string): Promise<string>;
  trustHostKey(host: string, type: string, fingerprint: string): Promise<boolean>;
}

export interface ConnectOptions {
  prompts?: Prompts | undefined;
  /** Tells the user something that needs no answer, such as to touch a security key. */
  announce?: ((line: string) => void) | undefined;
  trace?: ((line: string) => void) | undefined;
}

export interface Result {
  status: number;
  stdout: Buffer;
  stderr: string;
}

export interface RunOptions {
  /** Seconds, counted from when the scripts sent before this one have ended. The default is 30. */
  timeout?: number;
  /** Traced in place of a script that is long or holds secrets. */
  label?: string;
}

/** The connection broke or went silent. We do not know whether the running script finished. */
export class ConnectionLost extends Error {}

/** One long-lived root shell (`sh`, or `doas -n sh`) that reads scripts on its standard input. */
export interface Shell {
  /** Resolves once the first scripts are on their way, or the session is refused. */
  readonly opened: Promise<void>;
  /**
   * Runs a script in a subshell whose standard input is /dev/null; `$$` is the long-lived shell.
   * Scripts run in the order of the calls and are sent at once, so many calls cost one round trip.
   * Rejects with ConnectionLost, or with a Refusal when doas will not give us root.
   */
  run(script: string, options?: RunOptions): Promise<Result>;
}

export type Fed = Omit<Result, 'stdout'>;

export interface Connection {
  /** The account that logged in. */
  readonly user: string;
  /** Opens one more root shell over this connection. Costs no round trip until its first result. */
  shell(): Shell;
  /** Runs a script as root, with `data` streamed to its standard input. doas logs the script, but not the data. */
  feed(script: string, data: AsyncIterable<Uint8Array>): Promise<Fed>;
  /**
   * Call this before a change. A connection through the user's ControlMaster has needed no credentials, so this
   * logs in once without it, and may prompt. Rejects with a Refusal if `reconnect` could not work.
   */
  prepareReconnect(): Promise<void>;
  /** A new TCP connection with the credentials that worked for this one. Never prompts. */
  reconnect(timeout?: number): Promise<Connection>;
  /** Returns at once, even when the link is silent. */
  close(): void;
}
