// For tests: the commands in a file of test/fixtures/captures, each with what it printed and its status.
import { readFileSync } from 'node:fs';

export function capturedCommands(name) {
  const text = readFileSync(new URL(`../../fixtures/captures/${name}.txt`, import.meta.url), 'utf8');
  return [...text.matchAll(/^\$ (.*)\n([^]*?)(?:--- stderr\n([^]*?))?--- exit (\d+)$/gm)].map(
    ([, command, stdout, stderr = '', status]) => ({ command, stdout, stderr, status: Number(status) }),
  );
}
