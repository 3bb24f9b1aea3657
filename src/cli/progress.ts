import type { Finished, Reporter } from '../engine/run/events.ts';
import { paint, printable, say } from './output.ts';

const STYLES = { ok: 'green', changed: 'yellow', failed: 'red' } as const;

/** The task that has the spinner. listr2 holds back all other output until that task ends. */
let spinning: { output: string } | undefined;

/** Says something that cannot wait, even under a spinner. */
export function announce(text: string): void {
  if (spinning) spinning.output = printable(text);
  else say(printable(text));
}

function line({ gateway, title, status, seconds }: Finished): string {
  const time = seconds >= 1 ? paint('dim', ` (${seconds.toFixed(1)} s)`, process.stderr) : '';
  return `${paint(STYLES[status], status.padEnd(7), process.stderr)} ${gateway}  ${printable(title)}${time}`;
}

/** A terminal that a script has made, as with "ssh -tt", has no width. listr2 would wrap after every letter. */
export const canAnimate = () => process.stderr.columns > 0 && process.env.TERM !== 'dumb';

/** Shows each task as it ends: under a listr2 spinner on a terminal, and as plain lines elsewhere. */
export class Progress implements Reporter {
  readonly finished: Finished[] = [];
  private drawn = Promise.resolve();
  private end?: (result: Finished) => void;

  constructor(private readonly animated: boolean) {}

  start(gateway: string, title: string): void {
    if (!this.animated) return;
    const ended = new Promise<Finished>((resolve) => (this.end = resolve));
    // Each task gets its own list, because a list taller than the screen cannot be redrawn.
    this.drawn = this.drawn
      .then(() => draw(`${' '.repeat(7)} ${gateway}  ${printable(title)}`, ended))
      .catch(async () => say(line(await ended)));
  }

  finish(result: Finished): void {
    this.finished.push(result);
    if (this.animated) this.end?.(result);
    else say(line(result));
  }

  /** Resolves when the screen has caught up. */
  flush(): Promise<void> {
    return this.drawn;
  }
}

async function draw(title: string, ended: Promise<Finished>): Promise<void> {
  const { Listr, ListrLogger, ProcessOutput } = await import('listr2');
  const logger = new ListrLogger({
    useIcons: false,
    processOutput: new ProcessOutput(process.stderr, process.stderr),
  });
  const list = new Listr(
    {
      title,
      async task(_, task) {
        spinning = task;
        const result = await ended;
        spinning = undefined;
        task.title = line(result);
        if (result.status === 'failed') throw new Error(task.title);
      },
    },
    // We draw on stderr, which is a terminal even when stdout is not. We handle Ctrl-C ourselves.
    { rendererOptions: { logger }, forceTTY: true, registerSignalListeners: false, exitOnError: false },
  );
  await list.run();
}
