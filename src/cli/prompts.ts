import { emitKeypressEvents, type Key } from 'node:readline';
import { Interrupted } from '../lib/errors.ts';
import type { Prompts } from '../ssh/types.ts';

/** One of enquirer's questions. Its own typings leave out most options. */
export interface Question {
  type: string;
  message: string;
  [option: string]: unknown;
}

interface Prompt {
  state: { closed: boolean };
  keypress(input: string | undefined, key: Key): Promise<void>;
  cancel(): Promise<void>;
  once(event: 'close', listener: () => void): void;
  emit(event: 'cancel', error: unknown): void;
}

export function isInteractive(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

/** Asks on stderr, which leaves stdout to results. Ctrl-C throws Interrupted. */
export async function ask<Answer = string>(question: Question): Promise<Answer> {
  const { default: enquirer } = await import('enquirer');
  const options = { ...question, name: 'answer', stdout: process.stderr, start: readKeys };
  try {
    return (await enquirer.prompt<{ answer: Answer }>(options)).answer;
  } catch (error) {
    // enquirer rejects a cancelled prompt with something that is not an Error.
    throw error instanceof Error ? error : new Interrupted({ cause: 'interrupted' });
  }
}

export function confirm(message: string, initial = false): Promise<boolean> {
  return ask<boolean>({
    type: 'confirm',
    message,
    initial,
    // enquirer would show true or false, and take t or 1 for a yes.
    format: (yes: boolean) => (yes ? 'yes' : 'no'),
    isTrue: (input: unknown) => input === true || /^y/i.test(String(input)),
  });
}

/** What SSH may ask, if there is a terminal to ask on. */
export function terminalPrompts(): Prompts | undefined {
  if (!isInteractive()) return undefined;
  return {
    secret: (message) => ask({ type: 'invisible', message }),
    trustHostKey(host, type, fingerprint) {
      process.stderr.write(`The host key of ${host} is not known:\n  ${type} ${fingerprint}\n`);
      return confirm('Trust this key?');
    },
  };
}

/**
 * Replaces enquirer's key reader. Its readline interface closes itself on Ctrl-C and Ctrl-D, after which
 * enquirer throws on a current Node, and on any Node may let the process exit with status 0.
 */
function readKeys(this: Prompt): void {
  const { stdin } = process;
  let handled = Promise.resolve();
  const inTurn = (step: () => Promise<void>) => {
    handled = handled
      .then(() => (this.state.closed ? undefined : step()))
      .catch((error: unknown) => {
        stop();
        this.emit('cancel', error);
      });
  };
  const onKey = (input: string | undefined, key: Key) => inTurn(() => this.keypress(input, key));
  const onEnd = () => inTurn(() => this.cancel());
  const stop = () => stdin.off('keypress', onKey).off('end', onEnd).setRawMode(false).pause();

  emitKeypressEvents(stdin);
  stdin.setRawMode(true).on('keypress', onKey).on('end', onEnd).resume();
  this.once('close', stop);
}
