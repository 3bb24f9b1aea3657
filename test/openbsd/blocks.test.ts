import fc from 'fast-check';
import { expect, test } from 'vitest';
import { putBlock, readBlock, removeBlock } from '../../src/openbsd/blocks.ts';

const block = { place: 'gw1:/etc/pf.conf' };
const bottom = { position: 'bottom' };
const OURS = '# BEGIN ocpgw\nours\n# END ocpgw\n';

const anyBytes = fc.uint8Array().map((bytes) => Buffer.from(bytes).toString('latin1'));
const anyFile = fc
  .array(
    fc.oneof(anyBytes, fc.constantFrom('\n', '\r\n', '\\\n', '#!/bin/sh', 'pass', '# BEGIN other\n', '\xff')),
  )
  .map((parts) => parts.join(''));
const anyPlacement = fc.record({
  position: fc.constantFrom('top', 'bottom'),
  before: fc.constantFrom(undefined, 'pass', 'absent'),
  keepUnterminated: fc.boolean(),
});

test('for any file, adding, changing and removing a block gives back the same bytes', () => {
  const property = fc.property(anyFile, anyPlacement, (text, placement) => {
    const added = putBlock(text, block, 'one', placement);
    const changed = putBlock(added, block, 'two\nlines\n', placement);
    expect(readBlock(changed, block)).toMatch(/^two\nlines\n$/m);
    expect(putBlock(changed, block, 'one', placement)).toBe(added);
    expect(removeBlock(added, block)).toBe(text);
    expect(removeBlock(changed, block)).toBe(text);
  });
  fc.assert(property, { seed: 2026, numRuns: 3000 });
});

test.each([
  ['at the bottom', 'a\n', bottom, `a\n${OURS}`],
  ['at the top, below an interpreter line', '#!/bin/sh\na\n', { position: 'top' }, `#!/bin/sh\n${OURS}a\n`],
  ['above a line', 'a\n  b\nc\n', { ...bottom, before: 'b' }, `a\n${OURS}  b\nc\n`],
  ['at the top when that line has gone', 'a\n', { ...bottom, before: 'b' }, `${OURS}a\n`],
  [
    'above a last line that a newline would wake',
    'a\nb',
    { ...bottom, keepUnterminated: true },
    `a\n${OURS}b`,
  ],
  [
    'where the owner moved it',
    `a\n# BEGIN ocpgw\nold\n# END ocpgw\nb\n`,
    { position: 'top' },
    `a\n${OURS}b\n`,
  ],
])('a block goes %s', (_, text, placement, expected) => {
  expect(putBlock(text, block, 'ours', placement)).toBe(expected);
});

test('the newline that a block needed stays once the owner has written below it', () => {
  expect(removeBlock(`${putBlock('a', block, 'ours', bottom)}b\n`, block)).toBe('a\nb\n');
});

test('blocks with different markers leave each other alone', () => {
  const both = putBlock(OURS, { ...block, marker: 'mine' }, 'other', bottom);
  expect(removeBlock(both, block)).toBe('# BEGIN ocpgw mine\nother\n# END ocpgw mine\n');
});

test.each([
  ['a\n# BEGIN ocpgw\n', /pf.conf:2: .*stands alone/],
  ['# END ocpgw\n', /pf.conf:1: .*stands alone/],
  [`# BEGIN ocpgw\n${OURS}`, /pf.conf:2: .*is doubled/],
  [OURS + OURS, /pf.conf:4: .*is doubled/],
])('refuses the markers of %j', (text, message) => {
  expect(() => putBlock(text, block, 'ours', bottom)).toThrow(message);
  expect(() => removeBlock(text, block)).toThrow(message);
});

const last = { ...block, marker: 'last' };

test('for any file, two blocks that come, move and go in any order give back the same bytes', () => {
  const anyPut = fc.tuple(fc.constantFrom(block, last), anyPlacement, fc.boolean());
  const anyStep = fc.oneof(anyPut, fc.tuple(fc.constantFrom(block, last)));
  const property = fc.property(anyFile, fc.array(anyStep), fc.boolean(), (text, steps, lastFirst) => {
    let now = text;
    for (const [which, placement, pinned] of steps) {
      now = placement ? putBlock(now, which, 'pass', { ...placement, pinned }) : removeBlock(now, which);
      if (placement) expect(putBlock(now, which, 'pass', { ...placement, pinned })).toBe(now);
    }
    for (const which of lastFirst ? [last, block] : [block, last]) now = removeBlock(now, which);
    expect(now).toBe(text);
  });
  fc.assert(property, { seed: 2026, numRuns: 3000 });
});

test.each([
  ['to the top', `a\n${OURS}b\n`, { position: 'top' }, `${OURS}a\nb\n`],
  ['below what the owner has appended', `a\n${OURS}b\n`, bottom, `a\nb\n${OURS}`],
  ['above its line', `a\nb\n${OURS}`, { ...bottom, before: 'b' }, `a\n${OURS}b\n`],
  ['nowhere if it is anywhere above its line', `${OURS}a\nb\n`, { ...bottom, before: 'b' }, `${OURS}a\nb\n`],
  ['nowhere for a comment below', `a\n${OURS}\n# b\n`, bottom, `a\n${OURS}\n# b\n`],
  ['nowhere for a comment above', `# a\n${OURS}b\n`, { position: 'top' }, `# a\n${OURS}b\n`],
])('a pinned block goes %s', (_, text, placement, expected) => {
  expect(putBlock(text, block, 'ours', { ...placement, pinned: true })).toBe(expected);
});
