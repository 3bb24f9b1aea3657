import { randomBytes } from 'node:crypto';
import { messageOf, Refusal } from '../lib/errors.ts';
import { quote } from '../openbsd/shell.ts';
import { noRootShell, rootShellCommand } from './doas.ts';
import { Frames } from './frames.ts';
import type { Settings } from './settings.ts';
import type { Channel, Link } from './transport.ts';
import { ConnectionLost, type ConnectOptions, type Result, type RunOptions, type Shell } from './types.ts';

const DEFAULT_TIMEOUT = 30;

/** ksh reads its standard input a byte at a time, and a named file in blocks. Other shells would hang on this. */
const READ_IN_BLOCKS = 'case $SH_VERSION$KSH_VERSION in *KSH*) true </dev/stdin && . /dev/stdin ;; esac\n';

interface Job {
  label: string;
  timeout: number;
  resolve(result: Result): void;
  reject(error: Error): void;
}

/** After each script the shell prints a random mark on both of its outputs, and on stdout the status too. */
export class RootShell implements Shell {
  readonly opened: Promise<void>;
  readonly #settings: Settings;
  readonly #trace: ConnectOptions['trace'];
  readonly #mark = randomBytes(12).toString('hex');
  readonly #stdout = new Frames(this.#mark);
  readonly #stderr = new Frames(this.#mark);
  readonly #jobs: Job[] = [];
  #channel: Channel | undefined;
  /** The first frame holds whatever the login scripts printed, and shows that the shell is there. */
  #unsent = READ_IN_BLOCKS + this.#frame(':');
  #started = false;
  #ended: Error | undefined;
  #clock: NodeJS.Timeout | undefined;
  #since = 0;

  constructor(link: Link, settings: Settings, trace: ConnectOptions['trace']) {
    this.#settings = settings;
    this.#trace = trace;
    this.opened = link.exec(rootShellCommand(settings.user)).then(
      (channel) => this.#attach(channel),
      (error) => this.lose(`no session: ${messageOf(error)}`),
    );
  }

  run(script: string, { timeout = DEFAULT_TIMEOUT, label = script }: RunOptions = {}): Promise<Result> {
    const result = new Promise<Result>((resolve, reject) => {
      if (this.#ended) throw this.#ended;
      // The script is sent as one quoted word, so a syntax error cannot break the shell, and no part runs alone.
      // Without the `exit`, OpenBSD's sh would skip the script's EXIT trap.
      const frame = this.#frame(`(eval ${quote(` ${script}`)};exit)</dev/null`);
      if (this.#jobs.push({ label, timeout, resolve, reject }) === 1) this.#startClock();
      if (!this.#unsent) queueMicrotask(() => this.#flush());
      this.#unsent += frame;
    });
    // A caller that awaits its calls in turn stops at the first rejection, and never looks at the rest.
    result.catch(() => {});
    return result;
  }

  lose(reason: string): void {
    this.#end(new ConnectionLost(`${this.#settings.alias}: ${reason}`));
  }

  #frame(command: string): string {
    return `${command};echo ${this.#mark} $?;echo ${this.#mark} >&2\n`;
  }

  #flush(): void {
    if (!this.#channel || this.#ended) return;
    this.#channel.stdin.write(this.#unsent);
    this.#unsent = '';
  }

  #attach(channel: Channel): void {
    this.#channel = channel;
    channel.stdout.on('data', (chunk: Buffer) => this.#receive(this.#stdout, chunk));
    channel.stderr.on('data', (chunk: Buffer) => this.#receive(this.#stderr, chunk));
    void channel.ended.then((status) => {
      if (this.#started || status === undefined) return this.lose('the remote shell went away');
      const output = this.#stdout.unfinished + this.#stderr.unfinished;
      this.#end(new Refusal({ place: this.#settings.alias, ...noRootShell(this.#settings.user, output) }));
    });
    if (this.#ended) channel.stdin.end();
    else this.#flush();
  }

  #receive(frames: Frames, chunk: Buffer): void {
    if (this.#ended) return;
    // A large file on a slow link may take long, so the timeout counts silence.
    this.#clock?.refresh();
    frames.push(chunk);
    const [outputs, errors] = [this.#stdout.complete, this.#stderr.complete];
    while (outputs[0] && errors[0]) {
      const result = {
        status: Number(outputs[0].tag),
        stdout: outputs[0].body,
        stderr: errors[0].body.toString(),
      };
      outputs.shift();
      errors.shift();
      if (this.#started) this.#finish(result);
      this.#started = true;
    }
  }

  #finish(result: Result): void {
    this.#report(`exit ${result.status}`);
    this.#jobs.shift()?.resolve(result);
    this.#startClock();
  }

  #startClock(): void {
    clearTimeout(this.#clock);
    this.#clock = undefined;
    const [job] = this.#jobs;
    if (!job) return;
    this.#since = performance.now();
    this.#clock = setTimeout(() => this.lose(`no answer within ${job.timeout} s`), job.timeout * 1000);
  }

  #report(outcome: string): void {
    const [job] = this.#jobs;
    const elapsed = Math.round(performance.now() - this.#since);
    if (job) this.#trace?.(`${this.#settings.alias}# ${job.label.trim()}  [${outcome}, ${elapsed} ms]`);
  }

  #end(error: Error): void {
    if (this.#ended) return;
    this.#ended = error;
    clearTimeout(this.#clock);
    this.#report('no result');
    for (const job of this.#jobs.splice(0)) job.reject(error);
    this.#channel?.stdin.end();
  }
}
