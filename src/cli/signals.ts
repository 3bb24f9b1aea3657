// Ctrl-C, a kill and a hangup. Until a change begins they simply end the process, as nothing has been touched.
import { Failure } from '../lib/errors.ts';
import { say } from './output.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Time for the report of a run that has ended to be printed, however many signals come. */
const REPORT_MILLISECONDS = 2000;

/** Lets `work` tidy up after a signal. The same signal once more ends the process. */
export async function untilSignalled<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const abort = () => controller.abort();
  for (const name of SIGNALS) process.once(name, abort);
  try {
    return await work(controller.signal);
  } finally {
    for (const name of SIGNALS) process.off(name, abort);
  }
}

/** How far a change has come. Once it has ended, this is the exit status that tells its outcome. */
let progress: 'changing' | 'confirming' | number = 0;
let held: AbortController | undefined;

function leave(): void {
  if (progress === 'changing') {
    say('\nleaving now: the run was not confirmed, so the gateway restores its snapshot by itself');
    process.exit(130);
  }
  if (progress === 'confirming') {
    say('\nleaving now, without knowing whether the change stays: "ocpgw-provision status" tells');
    process.exit(4);
  }
  setTimeout(
    () => (typeof progress === 'number' ? process.exit(progress) : leave()),
    REPORT_MILLISECONDS,
  ).unref();
}

/**
 * From here to the end of the process no signal kills it, since a shell would report 130 and so a rollback.
 * The first only aborts the result. Another leaves, with the exit status that is true at that moment.
 */
export function holdSignals(): AbortSignal {
  progress = 0;
  if (held) return held.signal;
  const controller = (held = new AbortController());
  for (const name of SIGNALS)
    process.on(name, () => (controller.signal.aborted ? leave() : controller.abort()));
  // Left to end by itself, Node would drop these handlers some milliseconds before it is gone.
  process.once('beforeExit', () => process.exit());
  return controller.signal;
}

export interface Interruption {
  /** Aborted by the first signal. */
  signal: AbortSignal;
  /** Call this before sending anything that could make the change permanent. */
  confirming: () => void;
}

/** Runs a change to the gateways under `holdSignals`. */
export async function interruptibly<T>(change: (interruption: Interruption) => Promise<T>): Promise<T> {
  const signal = holdSignals();
  progress = 'changing';
  try {
    const result = await change({ signal, confirming: () => (progress = 'confirming') });
    progress = 0;
    return result;
  } catch (error) {
    progress = error instanceof Failure ? error.exitStatus : 1;
    throw error;
  }
}
