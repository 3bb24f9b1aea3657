export type Status = 'ok' | 'changed' | 'failed';

export interface Finished {
  gateway: string;
  title: string;
  status: Status;
  /** False for the transaction's own phases, which the recap does not count. */
  task: boolean;
  /** What a check had to say. */
  note?: string | undefined;
  seconds: number;
  /** How long each step took, for --json. */
  steps?: { summary: string; seconds: number }[];
}

/** Reports never overlap: each `start` is followed by its `finish`. */
export interface Reporter {
  start(gateway: string, title: string): void;
  finish(result: Finished): void;
}

export const silent: Reporter = { start() {}, finish() {} };

export function stopwatch(): () => number {
  const began = performance.now();
  return () => Math.round(performance.now() - began) / 1000;
}

/** Reports `work` as one line, which it may fill in. */
export async function reported<T>(
  reporter: Reporter,
  line: Pick<Finished, 'gateway' | 'title'> & Partial<Finished>,
  work: (line: Partial<Finished>) => Promise<T>,
): Promise<T> {
  const elapsed = stopwatch();
  const filled: Finished = { status: 'ok', task: false, seconds: 0, ...line };
  reporter.start(line.gateway, line.title);
  try {
    return await work(filled);
  } catch (error) {
    filled.status = 'failed';
    throw error;
  } finally {
    reporter.finish({ ...filled, seconds: elapsed() });
  }
}
