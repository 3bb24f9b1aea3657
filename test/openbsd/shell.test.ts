import { execFileSync, spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { quote, sh } from '../../src/openbsd/shell.ts';

// mksh is the nearest kin of OpenBSD's sh. Where there is no lab there is often no mksh either.
const shell = spawnSync('mksh', ['-c', ':']).status === 0 || process.env.CI ? 'mksh' : 'sh';

const special = fc.constantFrom(
  ...'\'"\\`$!#&|;<>(){}[]*?~=,- \t\n\r\x01\x7fé😀',
  '$(id)',
  '${HOME}',
  '{a,b}',
);
const text = fc
  .string({ unit: fc.oneof(special, fc.string({ unit: 'binary', maxLength: 1 }), fc.constantFrom('a', '1')) })
  .filter((word) => !word.includes('\0'));
const texts = fc.array(text, { minLength: 1, maxLength: 30, size: 'max' });
const settings = { seed: 1, numRuns: 100 };

/** The arguments that a command gets when the shell reads these words. */
function received(words) {
  const input = `set -- ${words}\nprintf '%s\\0' "$@"\n`;
  return execFileSync(shell, { input, encoding: 'utf8' }).split('\0').slice(0, -1);
}

describe(`under ${shell}`, () => {
  test('any text survives quote, once and twice', () => {
    const survives = (words) => {
      const quoted = words.map(quote).join(' ');
      expect(received(quoted)).toEqual(words);
      expect(received(`; eval ${quote(`set -- ${quoted}`)}`)).toEqual(words);
    };
    fc.assert(fc.property(texts, survives), settings);
  });

  test('sh makes one word of a value, and a list of words of an array', () => {
    const survives = (word, list, number) => {
      expect(received(sh`${word} ${list} ${number} x${word}`)).toEqual([
        word,
        ...list,
        `${number}`,
        `x${word}`,
      ]);
    };
    fc.assert(fc.property(text, texts, fc.integer(), survives), settings);
  });
});

test('plain words stay bare, and the empty word does not vanish', () => {
  expect(sh`ifconfig ${'igc1'} ${['inet', '192.0.2.70/32']} ${''}`).toBe(
    "ifconfig igc1 inet 192.0.2.70/32 ''",
  );
});

test('a NUL is refused', () => {
  expect(() => quote('a\0b')).toThrow('NUL');
});
