// Streams data to a script on a gateway, no faster than the gateway takes it.
import { pipeline } from 'node:stream/promises';
import { text } from 'node:stream/consumers';
import type { Client, ClientChannel } from 'ssh2';
import { sh } from '../openbsd/shell.ts';
import type { Settings } from './settings.ts';
import { ConnectionLost, type Fed } from './types.ts';

/** Seconds without progress. They include the gateway's checksum of a large file at the end. */
const STALL = 300;

export async function feed(
  client: Client,
  { user, alias }: Settings,
  script: string,
  data: AsyncIterable<Uint8Array>,
): Promise<Fed> {
  const lost = (reason: string) => new ConnectionLost(`${alias}: ${reason}`);
  const channel = await new Promise<ClientChannel>((resolve, reject) => {
    client.exec((user === 'root' ? '' : 'doas -n ') + sh`sh -c ${script}`, (error, opened) =>
      error ? reject(lost(`no session: ${error.message}`)) : resolve(opened),
    );
  });
  const stderr = text(channel.resume().stderr);
  let clock: NodeJS.Timeout | undefined;
  const ended = new Promise<number>((resolve, reject) => {
    clock = setTimeout(() => reject(lost(`no progress within ${STALL} s`)), STALL * 1000);
    channel.on('exit', (status: number | null) => resolve(status ?? 1));
    channel.on('close', () => reject(lost('the connection broke')));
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
  pipeline(chunks, channel).catch(() => {});
  try {
    const result = { status: await ended, stderr: await stderr };
    if (unreadable) throw unreadable;
    return result;
  } finally {
    clearTimeout(clock);
    channel.close();
  }
}
