import { expect, test } from 'vitest';
import { readStatements } from '../../src/openbsd/config/statements.ts';

const read = (text) => readStatements({ files: new Map([['/f', text]]) }, '/f');

test.each([
  ['lan = "igc1"\nto $lan:0 $lan:network', 'to igc1:0 igc1:network'],
  ['lan = igc1\nnet = $lan:network\nto !($net)', 'to ! ( igc1:network )'],
  ['both = "{ a, b }"\non $both # "c', 'on { a b }'],
  ['pass \\\n\ton ig\\\nc1\\\n all', 'pass on igc1 all'],
])('the words of %j', (text, words) => {
  expect(read(text).at(-1).words.join(' ')).toBe(words);
});

test.each([' \\\n', '\n'])(
  'a table of 300,000 addresses, with %j between them',
  (separator) => {
    const addresses = Array(300_000).fill('192.0.2.9').join(separator);
    const [table, rule] = read(`table <bad> {\n${addresses}\n}\npass\n`);
    expect(table.words).toHaveLength(300_006);
    expect(rule).toMatchObject({ words: ['pass'], line: 300_003 });
  },
  30_000,
);
