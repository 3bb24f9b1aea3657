// What the two transports have in common: the built-in client (builtin/) and the system's ssh (system/).
import type { Readable, Writable } from 'node:stream';
import type { Attempt } from './attempt.ts';

/** One remote command. */
export interface Channel {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Resolves once all output is read: to the exit status, or to undefined if the command was cut off. */
  ended: Promise<number | undefined>;
  close(): void;
}

/** A connection that has logged in. It lasts until its attempt is closed. */
export interface Link {
  exec(command: string): Promise<Channel>;
  /** Resolves to the reason when the connection breaks. */
  lost: Promise<string>;
}

/** A way to log in to one gateway. It remembers the host key and the credentials of its first login. */
export interface Transport {
  /** Always makes a new TCP connection. */
  logIn(attempt: Attempt): Promise<Link>;
}

/** The built-in client and the server share no algorithm. No host key has been seen, and no login tried. */
export class NoCommonAlgorithm extends Error {}
