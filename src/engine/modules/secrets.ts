// Tasks and the manifest hold only the placeholder <secret:NAME>; the value goes in when a change is made of them.
import { Refusal } from '../../lib/errors.ts';

/** With ":quoted", it stands between a shell's single quotes. */
const PLACEHOLDER = /<secret:([\w.-]+)(:quoted)?>/g;

/** A shorter line of a secret, such as a lone brace, would hide much that is no secret. */
const SHORTEST_HIDDEN_LINE = 8;

/** The one parameter of a module that may hold a secret. The module must keep it out of plans and command lines. */
export const SECRET_PARAMS: Record<string, string> = {
  file: 'content',
  block: 'content',
  carp: 'pass',
  line: 'line',
  user: 'password',
};

/** Stands in for a secret that is neither at hand nor stored. A plan that holds it is never carried out. */
export const STAND_IN = 'not-at-hand';

export const secretsIn = (text: string) => [...text.matchAll(PLACEHOLDER)].map(([, name]) => name!);

export const holdsSecret = (text: string) => text.search(PLACEHOLDER) >= 0;

/** A variable's name has no "-", and that of every built-in secret has one. */
export const isOwnSecret = (name: string) => !name.includes('-');

export const holdsOwnSecret = (text: string) => secretsIn(text).some(isOwnSecret);

/** For text that is about to be quoted for the shell, before the values are known. */
export const markQuoted = (text: string) => text.replace(PLACEHOLDER, '<secret:$1:quoted>');

export function fillSecrets(text: string, secrets: Record<string, string>): string {
  return text.replace(PLACEHOLDER, (_, name: string, quoted: string | undefined) => {
    const value = Object.hasOwn(secrets, name) ? secrets[name] : undefined;
    if (value !== undefined) return quoted ? value.replaceAll("'", `'\\''`) : value;
    throw new Refusal({
      cause: `a task uses <secret:${name}>, and there is no such secret`,
      fix: `use one that the inventory names: ${Object.keys(secrets).join(', ') || 'it names none'}`,
    });
  });
}

/** Also hides each line of a secret, as a parser's complaint quotes only one. */
export function hideSecrets(text: string, secrets: string[]): string {
  const lines = secrets
    .flatMap((secret) => secret.split('\n').map((line) => line.trim()))
    .filter((line) => line.length >= SHORTEST_HIDDEN_LINE);
  return [...secrets, ...secrets.map((secret) => secret.replaceAll("'", `'\\''`)), ...lines]
    .sort((a, b) => b.length - a.length)
    .reduce((hidden, secret) => hidden.replaceAll(secret, '<secret>'), text);
}
