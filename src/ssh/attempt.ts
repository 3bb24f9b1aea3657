import { Interrupted } from '../lib/errors.ts';
import type { Prompts } from './types.ts';

/** There is one terminal, so questions wait in one queue. Ctrl-C cancels all that are waiting. */
let questions: Promise<unknown> = Promise.resolve();

/** One try at connecting. It keeps the time, asks the questions, and closes all that was opened for it. */
export class Attempt {
  /** Rejects when the time is up. */
  readonly expired: Promise<never>;
  readonly #prompts: Prompts | undefined;
  #seconds: number;
  #expire!: (error: Error) => void;
  readonly #closers: (() => void)[] = [];
  #clock: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(seconds: number, prompts?: Prompts) {
    this.expired = new Promise((_, reject) => (this.#expire = reject));
    this.expired.catch(() => {});
    this.#seconds = seconds;
    this.#prompts = prompts;
    this.startClock();
  }

  get canAsk(): boolean {
    return this.#prompts !== undefined;
  }

  /** Waits for exclusive use of the terminal. The connection's timeout is paused meanwhile. */
  async ask<T>(dialogue: (prompts: Prompts) => Promise<T>): Promise<T> {
    this.stopClock();
    const answer = questions.then(() => {
      if (!this.#prompts || this.#closed) throw new Error('there is nobody to ask');
      return dialogue(this.#prompts);
    });
    const turn: Promise<unknown> = answer.catch((error: unknown) => {
      if (error instanceof Interrupted && questions !== turn) throw error;
    });
    questions = turn;
    try {
      return await answer;
    } finally {
      this.startClock();
    }
  }

  /** Starts the timeout afresh, and from now on allows at least this long. */
  startClock(least = 0): void {
    this.stopClock();
    if (this.#closed) return;
    const seconds = (this.#seconds = Math.max(this.#seconds, least));
    this.#clock = setTimeout(() => this.#expire(new Error(`no answer within ${seconds} s`)), seconds * 1000);
  }

  stopClock(): void {
    clearTimeout(this.#clock);
  }

  onClose(closer: () => void): void {
    if (this.#closed) closer();
    else this.#closers.push(closer);
  }

  close(): void {
    this.#closed = true;
    this.stopClock();
    for (const closer of this.#closers.splice(0).reverse()) closer();
  }
}
