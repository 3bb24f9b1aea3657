// Follows a section of docs/runbooks.md in a lab, one block at a time.
import { readFileSync } from 'node:fs';
import { expect, onTestFinished } from 'vitest';

const PAGE = readFileSync(new URL('../../docs/runbooks.md', import.meta.url), 'utf8');

/** The lines of a diff as they are before it, or after it. */
const side = (diff, dropped) =>
  diff
    .match(/.*\n/g)
    .flatMap((line) => (line[0] === dropped ? [] : line.slice(1)))
    .join('');

/** The test fails unless it takes every block under the heading. */
export function runbook(lab, heading) {
  const section = PAGE.split(/^##+ /m).find((text) => text.startsWith(`${heading}\n`));
  const blocks = [...section.matchAll(/^```(\w+)\n([^]*?)^```$/gm)].map(([, kind, text]) => ({
    kind,
    text,
    host: /^# On (\w+), as root\n/.exec(text)?.[1] ?? 'operator',
  }));
  onTestFinished(({ task }) => {
    if (task.result.state !== 'fail') expect(blocks).toEqual([]);
  });

  async function edit(diff) {
    const inventory = await lab.readInventory();
    expect(inventory).toContain(side(diff, '+'));
    await lab.writeInventory(inventory.replace(side(diff, '+'), side(diff, '-')));
  }

  async function run({ kind, text, host }) {
    if (kind === 'diff') return edit(text);
    const { status, stdout, stderr } = await lab.on(host, `set -e\n${text}`);
    expect(status, `${text}\n${stdout}${stderr}`).toBe(0);
    return stdout + stderr;
  }

  return {
    /** Runs the next block, and returns what it printed. */
    next: () => run(blocks.shift()),
    /** Starts the next block, whose last line runs until it is stopped. */
    start() {
      const { text, host } = blocks.shift();
      return lab.spawnOn(host, text.replace(/.+\n$/, 'exec $&'));
    },
  };
}
