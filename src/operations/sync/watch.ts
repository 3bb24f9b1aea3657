// When the next round is due. Events only say that something has changed: each round lists everything afresh,
// so a lost event or an expired version can delay a change, and never cause one.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { type Problem, RolledBack } from '../../lib/errors.ts';
import { ApiError, GONE } from './api.ts';
import { KINDS, readObject } from './objects.ts';
import { apiRefusal, type Listing } from './reading.ts';

/** In seconds. */
export interface Timing {
  /** The longest wait for a change. It is also how long a watch that has died in silence goes unnoticed. */
  interval: number;
  /** A burst is over after this long without a change; a few changes, after half of it. */
  quiet: number;
  /** How long a burst is waited out. It doubles, up to `longest`, while the changes do not let up. */
  patience: number;
  longest: number;
}

export const TIMING: Timing = { interval: 60, quiet: 2, patience: 8, longest: 32 };

const FEW = 5;
const RETRY_SECONDS = 10;
/** Each try may restart relayd twice. */
const RETRY_ROLLED_BACK_SECONDS = 300;

/** Calls `ring` for each change to a field that sync reads. Ends when the API ends the watch. */
async function follow(
  { api, kind, selector, version, objects }: Listing,
  signal: AbortSignal,
  ring: () => void,
) {
  try {
    for await (const event of api.watch(KINDS[kind].path, selector, version, signal)) {
      const { source, object } = readObject(kind, event.object);
      const now = event.deleted ? undefined : object;
      if (isDeepStrictEqual(objects.get(source), now)) continue;
      if (now) objects.set(source, now);
      else objects.delete(source);
      ring();
    }
  } catch (error) {
    if (!(error instanceof ApiError && error.status === GONE))
      throw apiRefusal(api, `watch ${KINDS[kind].path}`, error);
  }
}

interface Wakening {
  why: 'settled' | 'restless' | 'timeout' | 'broken';
  problems?: Problem[];
}

async function nextChange(listings: Listing[], timing: Timing, signal: AbortSignal): Promise<Wakening> {
  const watching = new AbortController();
  setMaxListeners(0, watching.signal);
  let timer: NodeJS.Timeout | undefined;
  let onAbort = () => {};
  try {
    return await new Promise<Wakening>((resolve) => {
      const wake = (why: Wakening['why'], seconds: number) => {
        clearTimeout(timer);
        if (!watching.signal.aborted) timer = setTimeout(() => resolve({ why }), seconds * 1000);
      };
      let deadline: number | undefined;
      let changes = 0;
      const ring = () => {
        const quiet = ++changes > FEW ? timing.quiet : timing.quiet / 2;
        const now = performance.now() / 1000;
        const left = (deadline ??= now + timing.patience) - now;
        wake(left < quiet ? 'restless' : 'settled', Math.min(left, quiet));
      };
      signal.addEventListener('abort', (onAbort = () => resolve({ why: 'timeout' })));
      wake('timeout', signal.aborted ? 0 : timing.interval);
      for (const listing of listings) {
        follow(listing, watching.signal, ring).then(
          () => resolve({ why: 'broken' }),
          ({ problems }: { problems: Problem[] }) => resolve({ why: 'broken', problems }),
        );
      }
    });
  } finally {
    watching.abort();
    clearTimeout(timer);
    signal.removeEventListener('abort', onAbort);
  }
}

export interface Watcher {
  /** `complete` is false if some cluster could not be read. */
  round(): Promise<{ listings: Listing[]; complete: boolean }>;
  failed(error: unknown): void;
  lostWatch(problems: Problem[]): void;
}

/** Runs rounds until `signal`, whatever goes wrong in them. */
export async function keepWatch(watcher: Watcher, timing: Timing, signal: AbortSignal): Promise<void> {
  let failures = 0;
  let { patience } = timing;
  let lost = false;
  const backOff = (first: number, most: number) => Math.min(first * 2 ** failures++, most);
  const retry = () => backOff(timing.quiet / 2, Math.min(RETRY_SECONDS, timing.interval));
  const pause = (seconds: number) => sleep(seconds * 1000, undefined, { signal }).catch(() => {});

  // Every open request listens to it.
  setMaxListeners(0, signal);
  while (!signal.aborted) {
    try {
      const { listings, complete } = await watcher.round();
      const interval = complete ? timing.interval : retry();
      const { why, problems } = await nextChange(listings, { ...timing, interval, patience }, signal);
      patience = why === 'restless' ? Math.min(2 * patience, timing.longest) : timing.patience;
      if (problems && !lost && !signal.aborted) watcher.lostWatch(problems);
      lost = problems !== undefined;
      if (why === 'broken') await pause(retry());
      else if (complete) failures = 0;
    } catch (error) {
      watcher.failed(error);
      const undone = error instanceof RolledBack;
      await pause(undone ? backOff(2 * timing.quiet, RETRY_ROLLED_BACK_SECONDS) : retry());
    }
  }
}
