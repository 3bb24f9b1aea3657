import type Enquirer from 'enquirer';
import { Interrupted } from '../errors.ts';
import type { Prompts } from '../ssh/types.ts';

/** One of enquirer's questions. Its own typings leave out most options. */
export interface Question {
  type: string;
  message: string;
  [option: string]: unknown;
}

export function isInteractive(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

/** Asks on stderr, which leaves stdout to results. Ctrl-C throws Interrupted. */
export async function ask<Answer = string>(question: Question): Promise<Answer> {
  const { default: enquirer } = await import('enquirer');
  const options = { ...question, name: 'answer', stdout: process.stderr };
  try {
    const { answer } = await enquirer.prompt<{ answer: Answer }>(
      options as Parameters<Enquirer['prompt']>[0],
    );
    return answer;
  } catch (error) {
    // enquirer rejects a cancelled prompt with something that is not an Error.
    throw error instanceof Error ? error : new Interrupted({ cause: 'interrupted' });
  }
}

export function confirm(message: string, initial = false): Promise<boolean> {
  return ask<boolean>({ type: 'confirm', message, initial });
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
