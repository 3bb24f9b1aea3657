// Streams data to a script on a gateway, no faster than the gateway takes it.
import { pipeline } from 'node:stream/promises';
import { text } from 'node:stream/consumers';
import { messageOf } from '../lib/errors.ts';
import { sh } from '../openbsd/shell.ts';
import { rootShellCommand } from './doas.ts';
import type { Settings } from './settings.ts';
import type { Link } from './transport.ts';
import { ConnectionLost, type Fed } from './types.ts';

/** Seconds without progress. They include the gateway's checksum of a large file at the end. */
const STALL = 300;

export async function feed(
  link: Link,
  { user, alias }: Settings,
  script: string,
  data: AsyncIterable<Uint8Array>,
): Promise<Fed> {
  const lost = (reason: string) => new ConnectionLost(`${alias}: ${reason}`);
  const channel = await link.exec(rootShellCommand(user) + sh` -c ${script}`).catch((error: unknown) => {
    throw lost(`no session: ${messageOf(error)}`);
  });
  channel.stdout.resume();
  const stderr = text(channel.stderr).catch(() => '');
  let clock: NodeJS.Timeout | undefined;
  const ended = new Promise<number>((resolve, reject) => {
    clock = setTimeout(() => reject(lost(`no progress within ${STALL} s`)), STALL * 1000);
    void channel.ended.then((status) =>
      status === undefined ? reject(lost('the connection broke')) : resolve(status),
    );
  });
  let unreadable: Error | undefined;
  async function* chunks() {
    try {
      for await (const chunk of data) {
        clock?.refresh();
        yield chunk;
      }
    } catch (error) {
      // The script sees the input end early, and can tidy up.
      unreadable = error as Error;
    }
  }
  // A write fails only because the script or the link has ended, which `ended` tells.
  pipeline(chunks, channel.stdin).catch(() => {});
  try {
    const result = { status: await ended, stderr: await stderr };
    if (unreadable) throw unreadable;
    return result;
  } finally {
    clearTimeout(clock);
    channel.close();
  }
}
