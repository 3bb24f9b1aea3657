import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Calls `probe` until it neither throws nor returns false or null, and returns its value.
 * So it takes both a condition and a block of `expect` calls.
 */
export async function until(probe, seconds = 10, everyMs = 200) {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    let failure;
    try {
      const value = await probe();
      if (value !== false && value !== null) return value;
    } catch (error) {
      failure = error;
    }
    if (Date.now() > deadline) throw failure ?? new Error(`not true after ${seconds} s: ${probe}`);
    await sleep(everyMs);
  }
}
