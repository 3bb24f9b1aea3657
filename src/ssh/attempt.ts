import { Interrupted } from '../lib/errors.ts';
import type { Prompts } from './types.ts';

/** There is one terminal, so questions wait in one queue. Ctrl-C cancels all that are waiting. */
let questions: Promise<unknown> = Promise.resolve();

/** One try at connecting: its clock, its questions, and all that it opened, jump hosts included. */
export class Attempt {
  /** Rejects when the time is up. */
  readonly expired: Promise<never>;
  readonly #prompts: Prompts | undefined;
  readonly #startClock: () => void;
  readonly #closers: (() => void)[] = [];
  #clock: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(seconds: number, prompts?: Prompts) {
    let expire: () => void;
    this.expired = new Promise((_, reject) => {
      expire = () => reject(Object.assign(new Error(`no answer within ${seconds} s`), { code: 'ETIMEDOUT' }));
    });
    this.#prompts = prompts;
    this.#startClock = () => (this.#clock = setTimeout(expire, seconds * 1000));
    this.#startClock();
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
      if (!this.#closed) this.#startClock();
    }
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
