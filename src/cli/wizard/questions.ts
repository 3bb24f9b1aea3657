import type { Path } from '../../inventory/finding.ts';
import { BadValue } from '../../inventory/values.ts';
import { ask } from '../prompts.ts';
import type { DraftEdit, Draft } from './draft.ts';
import { fold, paint } from './screen.ts';

export interface TextQuestion {
  message: string;
  help: string;
  initial?: string | undefined;
  /** What an answer would change. Throws BadValue. An optional question left empty, or "none", gives ''. */
  changes: (answer: string) => DraftEdit[];
  optional?: boolean;
  /** As for Draft.objection. */
  only?: Path[];
  /** A check too slow for every key. */
  onEnter?: (answer: string) => Promise<string | undefined>;
}

/** enquirer's text prompt. An option with the name of a method replaces it. */
interface Input {
  input: string;
  value: string;
  reset(): Promise<void>;
  submit(): Promise<void>;
  render(): Promise<void>;
}

function inherited(prompt: Input): Input {
  return Object.getPrototypeOf(prompt) as Input;
}

/** Asks until the inventory's rules take the answer, showing their verdict at each key, and commits it. */
export async function askText(draft: Draft, question: TextQuestion): Promise<void> {
  const { message, help, initial = '', changes, optional, only, onEnter } = question;
  const tidy = (typed: string) => (optional && /^\s*(none|no|-)\s*$/i.test(typed) ? '' : typed.trim());
  const fault = (answer: string): string | undefined => {
    if (answer === '' && !optional) return `This needs an answer. ${help}`;
    try {
      const finding = draft.objection(changes(answer), only);
      return finding && `${finding.cause}: ${finding.fix}`;
    } catch (error) {
      if (error instanceof BadValue) return `${error.message}: ${error.fix}`;
      throw error;
    }
  };

  // enquirer's own error line cannot wrap, so the footer shows the complaint in its place.
  let refused: { input: string; why: string } | undefined;
  let drawn = Promise.resolve();
  const typed = await ask<string>({
    type: 'input',
    message,
    initial,
    async submit(this: Input) {
      const answer = tidy(this.value);
      const why = fault(answer) ?? (await onEnter?.(answer));
      if (why === undefined) return inherited(this).submit.call(this);
      refused = { input: this.input, why };
      return this.render();
    },
    // Ctrl-U, which clears the line everywhere else.
    undo(this: Input) {
      return this.reset();
    },
    // enquirer does not wait for one drawing before the next, and pasted text would scatter the footer.
    render(this: Input) {
      return (drawn = drawn.then(() => inherited(this).render.call(this)));
    },
    footer(state: { input: string }) {
      if (refused?.input === state.input) return paint('red', fold(`✖ ${refused.why}`));
      const why = state.input === '' ? undefined : fault(tidy(state.input));
      return why ? paint('yellow', fold(why)) : paint('dim', fold(help));
    },
  });
  draft.commit(changes(tidy(typed)));
}

export interface Choice<T> {
  label: string;
  hint?: string | undefined;
  value: T;
}

export async function askChoice<T>(message: string, choices: Choice<T>[], initial?: T): Promise<T> {
  const width = Math.max(...choices.map(({ label }) => label.length));
  const room = Math.max(10, (process.stderr.columns || 80) - width - 8);
  const picked = await ask<string>({
    type: 'select',
    message,
    initial: Math.max(
      0,
      choices.findIndex(({ value }) => value === initial),
    ),
    styles: { em: (text: string) => paint('cyan', text) },
    choices: choices.map(({ label, hint = '' }) => ({
      name: label,
      message: label.padEnd(width + 1),
      hint: hint.length > room ? `${hint.slice(0, room - 1)}…` : hint,
    })),
  });
  return choices.find(({ label }) => label === picked)!.value;
}
