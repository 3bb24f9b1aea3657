import * as fs from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import {
  deleteValue,
  editInventory,
  setBootstrap,
  setDrained,
  setValue,
  writeAtomically,
} from '../../src/inventory/edit.ts';
import { parseInventory } from '../../src/inventory/read.ts';
import { example, scratch } from './examples.ts';

const compact = example('compact');
const read = (text) => parseInventory(text, 'i.yaml');
const drained = (text) => read(text).clusters[0].nodes.map((node) => node.drained);

test('a bootstrap host goes above the nodes, and a drained flag into its line', () => {
  expect(setBootstrap(compact, 'ocp', '192.0.2.79')).toBe(
    compact.replace('    nodes', '    bootstrap: 192.0.2.79\n$&'),
  );
  expect(setDrained(compact, 'ocp', 'ocp2', true)).toBe(
    compact.replace(/72, role: control-plane/, '$&, drained: true'),
  );
  expect(() => setDrained(compact, 'ocp', 'opc2', true)).toThrow(/did you mean "ocp2"/);
});

describe.each([
  ['flow items', compact],
  ['block items', stringify(parse(compact), { indentSeq: false })],
  ['a mark and CRLF', `\ufeff${compact.replaceAll('\n', '\r\n')}`],
  ['no final newline', stringify(parse(compact)).trimEnd()],
  ['JSON', JSON.stringify(parse(compact), null, 2)],
])('with %s', (style, text) => {
  test('an edit and its opposite give back the same bytes', () => {
    const edited = setDrained(setBootstrap(text, 'ocp', '192.0.2.79'), 'ocp', 'ocp3', true);
    expect(read(edited).clusters[0].bootstrap).toBe('192.0.2.79');
    expect(drained(edited)).toEqual([false, false, true]);
    expect(/[^\r]\n/.test(edited)).toBe(/[^\r]\n/.test(text));
    if (style === 'JSON') expect(JSON.parse(edited).clusters[0].nodes[2].drained).toBe(true);
    expect(setBootstrap(setDrained(edited, 'ocp', 'ocp3', false), 'ocp')).toBe(text);
  });

  test('a node can be added and removed', () => {
    const node = { name: 'w', address: '192.0.2.81', role: 'worker' };
    const grown = setValue(text, ['clusters', 0, 'nodes', 3], node);
    expect(read(grown).clusters[0].nodes[3]).toMatchObject(node);
    expect(deleteValue(grown, ['clusters', 0, 'nodes', 3])).toBe(text);
  });
});

test.each([
  ['a: "x" # why\n', ['a'], 'y', 'a: "y" # why\n'],
  ['a: # why\nb: 1\n', ['a'], 'y', 'a: y # why\nb: 1\n'],
  ['a: {}\n', ['a', 'b'], '*.x', 'a: { b: "*.x" }\n'],
  ['a: { b: 1 }\n', ['a', 'b'], 'x, y', 'a: { b: "x, y" }\n'],
  ['a: 1\n# end\n', ['b', 'c'], [1], 'a: 1\nb:\n  c: [ 1 ]\n# end\n'],
  ['a: |\n  x\nb: 1\n', ['a'], 'y', 'a: y\nb: 1\n'],
  ['a:\n  - b: 1\n    c: 2\n', ['a', 0, 'b'], undefined, 'a:\n  - c: 2\n'],
  ['a:\n  - 1 # one\n  # two\n  - 2\n', ['a', 0], undefined, 'a:\n  # two\n  - 2\n'],
  ['a:\n  - 1\nb: 2\n', ['a', 0], undefined, 'a: []\nb: 2\n'],
  ['a: &x 1\nb: *x\n', ['a'], 2, 'a: &x 2\nb: "1"\n'],
  ['a: &x { k: v }\nb: *x\n', ['b', 'l'], 'w', 'a: &x { k: v }\nb: { <<: *x, l: w }\n'],
  ['a: &x { k: v }\nb: *x\n', ['a'], undefined, 'b: { k: v }\n'],
  ['a: &x { k: v }\nb: { <<: *x }\n', ['b', 'k'], undefined, 'a: &x { k: v }\nb: { <<: *x, k: null }\n'],
])('in %j, %j becomes %j', (text, path, value, expected) => {
  expect(setValue(text, path, value)).toBe(expected);
});

test('draining a node that others merge drains it alone', () => {
  const text = compact
    .replace('{ name: ocp1', '&cp $&')
    .replace(/(7[23]), role: control-plane/g, '$1, <<: *cp');
  const edited = setDrained(text, 'ocp', 'ocp1', true);
  expect(drained(edited)).toEqual([true, false, false]);
  expect(drained(setDrained(edited, 'ocp', 'ocp3', true))).toEqual([true, false, true]);
  expect(read(setDrained(edited, 'ocp', 'ocp1', false))).toEqual(read(text));
});

test('any edit changes just that value, as another reader sees it', () => {
  const shared =
    'x: &x\n  a: &a [p, q]\n  m: &m\n    k: v # why\ny:\n  <<: *x\n  z: *m\nl:\n- *a\n- &n { <<: *m, j: w }\n- - *n\n  - r\n';
  const load = (text) =>
    JSON.parse(JSON.stringify(parse(text, { merge: true })), (_, item) =>
      item === null ? undefined : typeof item === 'object' ? item : String(item),
    );
  const pathsOf = (value, path = []) =>
    Object.entries(typeof value === 'object' ? value : {}).flatMap(([key, item]) => {
      const at = [...path, Array.isArray(value) ? Number(key) : key];
      return [at, ...pathsOf(item, at)];
    });
  const value = fc.constantFrom(undefined, 'new', 'a: #b', 'two\nlines', ['one'], { key: { deep: 'er' } });
  for (const text of [shared, example('pair'), stringify(parse(compact))]) {
    const property = fc.property(fc.constantFrom(...pathsOf(load(text))), value, (path, fresh) => {
      const expected = load(text);
      const parent = path.slice(0, -1).reduce((item, step) => item[step], expected);
      if (fresh === undefined && Array.isArray(parent)) parent.splice(path.at(-1), 1);
      else parent[path.at(-1)] = fresh;
      expect(load(setValue(text, path, fresh))).toEqual(expected);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  }
});

describe('a file', () => {
  const drain = (text) => setDrained(text, 'ocp', 'ocp1', true);

  test('is not edited if that would destroy a character', () => {
    const path = scratch()('i.yaml');
    fs.writeFileSync(path, `# Zürich\n${compact}`, 'latin1');
    expect(() => editInventory(path, drain)).toThrow(/line 1 .* not UTF-8/);
  });

  test('is saved as UTF-8, keeps its mode and its link, and can be put back', () => {
    const bytes = (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16();
    const at = scratch();
    fs.writeFileSync(at('real'), bytes(compact), { mode: 0o640 });
    fs.symlinkSync('real', at('link'));
    const edit = editInventory(at('link'), drain);
    expect(fs.readFileSync(at('real'))).toEqual(bytes(compact));
    edit.save();
    expect(fs.readFileSync(at('real'))).toEqual(Buffer.from(drain(compact)));
    expect(fs.statSync(at('real')).mode & 0o777).toBe(0o640);
    edit.undo();
    expect(fs.readFileSync(at('real'))).toEqual(bytes(compact));
    expect(fs.readdirSync(at('.'))).toEqual(['link', 'real']);
  });

  test("is not given a bad edit, nor written over somebody else's", () => {
    const path = scratch()('i.yaml');
    fs.writeFileSync(path, compact);
    expect(() => editInventory(path, (text) => setBootstrap(text, 'ocp', '192.0.2.71'))).toThrow(/node ocp1/);
    const edit = editInventory(path, drain);
    fs.appendFileSync(path, '# mine\n');
    expect(() => edit.save()).toThrow(/changed by someone else/);
    expect(fs.readFileSync(path, 'utf8')).toBe(`${compact}# mine\n`);
  });

  test('is made behind a dangling link, and not in a missing folder', () => {
    const at = scratch();
    fs.symlinkSync('real', at('link'));
    writeAtomically(at('link'), 'x', 0o600);
    expect(fs.statSync(at('real')).mode & 0o777).toBe(0o600);
    expect(() => writeAtomically(at('no/file'), 'x')).toThrow(/cannot write the file: no such file/);
  });
});
