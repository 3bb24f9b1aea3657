// Tasks and the manifest hold only the placeholder <secret:NAME>; the value goes in when a change is made of them.
import { Refusal } from '../../lib/errors.ts';

const PLACEHOLDER = /<secret:([\w.-]+)>/g;

export function holdsSecret(text: string): boolean {
  return text.search(PLACEHOLDER) >= 0;
}

export function fillSecrets(text: string, secrets: Record<string, string>): string {
  return text.replace(PLACEHOLDER, (placeholder, name: string) => {
    const value = Object.hasOwn(secrets, name) ? secrets[name] : undefined;
    if (value !== undefined) return value;
    throw new Refusal({
      cause: `a task uses ${placeholder}, and there is no such secret`,
      fix: `use one that the inventory names: ${Object.keys(secrets).join(', ') || 'it names none'}`,
    });
  });
}

export function hideSecrets(text: string, secrets: string[]): string {
  return secrets.reduce((hidden, secret) => hidden.replaceAll(secret, '<secret>'), text);
}
