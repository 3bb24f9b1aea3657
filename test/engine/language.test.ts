import { describe, expect, test } from 'vitest';
import { parseCondition } from '../../src/engine/language/condition.ts';
import { moduleOf } from '../../src/engine/modules/index.ts';
import { fillSecrets, hideSecrets } from '../../src/engine/modules/secrets.ts';
import { hostWith } from './modules/host.ts';
import { tasksOf } from './playbook.ts';

const builtIn = { relayd: { enabled: false }, relies: { relayd: false }, gateway: { name: 'gw1' } };
const render = (task, files = {}, vars = {}) =>
  tasksOf({ a: `tasks:\n  - { name: t, ${task} }` }, builtIn, files, { vars });
const params = (...args) => render(...args).map((task) => task.params);
const defaults = (text) => ({ 'roles/a/defaults.yaml': text });

describe('when', () => {
  const variables = {
    a: 'x',
    port: '22',
    off: 'no',
    list: ['x', 7],
    map: { x: 1 },
    order: 1,
    notes: '',
    index: 1,
  };
  test.each([
    [`a == 'x'`, true],
    [`a != "x"`, false],
    ['port == 22', true],
    [`not a == 'y'`, true],
    [`not a == 'x' or port`, true],
    ['not (off or port)', false],
    ['port or off and off', true],
    ['(port or off) and off', false],
    ['off == false', true],
    [`a in list and '7' in list and a in map`, true],
    [`a not in ['x', 'y']`, false],
    ['order and index and not notes', true],
    ['map.y', false],
    ['map.constructor', false],
  ])('%s is %s', (text, expected) => expect(parseCondition([text]).holds(variables)).toBe(expected));

  test.each([
    ['a && b', 'no operator &&'],
    ['!a', 'no operator !'],
    [`a = 'x'`, 'Unexpected "="'],
    ['a | bool', 'no operator |'],
    ['a is defined', 'empty default'],
    ['f(a)', 'takes only variables'],
    ['a b', 'takes only variables'],
    ['{{a}}', 'without {{'],
  ])('%s is refused', (text, message) => expect(() => parseCondition([text])).toThrow(message));

  test('a template agrees with it on what is false', () => {
    const task = `file: { path: /f, content: '{{#if x}}on{{else}}{{x}}{{/if}}' }`;
    expect(params(task, defaults('x: no'))[0].content).toBe('no');
  });
});

describe('loops and variables', () => {
  test.each([
    ['[east, west]', '{{item}}', ['/east', '/west']],
    [`['{{gateway.name}}', 007]`, '{{item}}', ['/gw1', '/007']],
    ['{ a: 1, b: 1.10 }', '{{item.key}}{{item.value}}', ['/a1', '/b1.10']],
    ['peers', '{{item.key}}{{item.value.port}}', ['/east1']],
    [`'{{peers}}'`, '{{item.key}}', ['/east']],
    ['none', '{{item}}', []],
  ])('loop: %s', (loop, name, paths) => {
    const files = defaults('peers: { east: { port: 1 } }\nnone:');
    const found = params(`loop: ${loop}, file: { path: '/${name}', content: x }`, files);
    expect(found.map(({ path }) => path)).toEqual(paths);
  });

  test("the user's variable outranks a default, and takes the type of its parameter", () => {
    const task = `check: { run: '{{run}}', within: '{{seconds}}' }`;
    expect(params(task, defaults('run: true\nseconds: 1'), { seconds: '5' })).toEqual([
      { run: 'true', within: 5 },
    ]);
  });

  test('a variable that is declared and unset is never printed as nothing', () => {
    expect(() => render(`file: { path: /f, content: 'key {{x}}' }`, defaults('x:'))).toThrow(
      '"x" not defined',
    );
    expect(() => render(`file: { path: /f, content: '{{x}}' }`, defaults('x:'))).toThrow('give x a value');
  });

  test('a built-in name cannot be taken', () => {
    expect(() => render('check: { run: x }', {}, { relayd: 'x' })).toThrow('relayd is a built-in variable');
  });
});

describe('files', () => {
  test.each(['640', '0640', '0o640', `'640'`, `'0640'`, `'0o640'`, '00640', `'{{m}}'`])(
    'mode: %s',
    (mode) => {
      expect(params(`file: { path: /f, content: x, mode: ${mode} }`, defaults('m: 0o640'))[0].mode).toBe(
        '0640',
      );
    },
  );

  test.each(['0x1a0', '6.4e2', '640.0', '64', '0648', '4755', '+640', 'u=rw', 'true'])(
    'mode: %s is refused',
    (mode) => {
      expect(() => render(`file: { path: /f, content: x, mode: ${mode} }`)).toThrow(
        /tasks.yaml:2:\d+: file: mode/,
      );
    },
  );

  const bytes = Buffer.concat([Buffer.from('\ufeff{{x}} <secret:x>\r\n'), Buffer.from([0, 0xff, 0xc3])]);

  test('a source is copied byte for byte, also from a manifest', () => {
    const [task] = render('file: { path: /f, source: img/logo.bin }', {
      'roles/a/files/img/logo.bin': bytes,
    });
    const stored = moduleOf(task).params.parse(JSON.parse(JSON.stringify(task.params)));
    expect(moduleOf(task).apply(stored, hostWith())[0].file.after.content).toEqual(bytes);
  });

  test('a template that is not text is refused', () => {
    expect(() => render('file: { path: /f, template: x }', { 'roles/a/templates/x': bytes })).toThrow(
      '`source`',
    );
  });

  test.each([
    'block: { path: /f, content: x }',
    'line: { path: /f, line: x }',
    'link: { path: /f, target: x }',
  ])('a file and a %s are refused', (other) => {
    const tasks = `tasks:
  - { name: a, file: { path: /f, content: x } }
  - { name: b, ${other} }`;
    expect(() => tasksOf({ a: tasks })).toThrow(/tasks.yaml:3:5: \/f cannot have both.*tasks.yaml:2:5/);
  });
});

describe('a typing mistake', () => {
  const files = {
    ...defaults('port: 1\npeers: [{ address: a }]'),
    'roles/a/files/logo.bin': '',
    'roles/a/templates/t.hbs': 'one\n{{#if relayd.enabeld}}{{/if}}',
    'roles/a/templates/each.hbs': '{{#each peers}}\n\n{{#if adress}}{{../port}}{{/if}}{{/each}}',
  };
  const never = 'when: relayd.enabled';
  test.each([
    ['when: relayd.enabeld, check: { run: x }', 'tasks.yaml:2:22', 'enabled'],
    ['keepIf: relies.relyad, directory: { path: /d }', 'tasks.yaml:2:24', 'relayd'],
    [`directory: { path: /d, owner: '{{gateway.nmae}}' }`, 'tasks.yaml:2:46', 'name'],
    [`${never}, check: { run: 'x {{prot}}' }`, 'tasks.yaml:2:52', 'port'],
    [`${never}, check: { run: '{{qoute port}}' }`, 'tasks.yaml:2:52', 'quote'],
    [`${never}, directory: { path: /d, mod: 700 }`, 'tasks.yaml:2:66', 'mode'],
    [`${never}, file: { path: /f, source: logo.bim }`, 'tasks.yaml:2:64', 'logo.bin'],
    [`${never}, file: { path: /f, template: t.hbs }`, 't.hbs:2', 'enabled'],
    [`${never}, file: { path: /f, template: each.hbs }`, 'each.hbs:3', 'address'],
    ['loop: peers, when: item.adress, check: { run: x }', 'tasks.yaml:2:35', 'address'],
    ['loop: pears, check: { run: x }', 'tasks.yaml:2:22', 'peers'],
    ['chekc: { run: x }', 'tasks.yaml:2:16', 'check'],
  ])('%s', (task, place, meant) => {
    expect(() => render(task, files)).toThrow(new RegExp(`${place}: .*\n  fix: did you mean "${meant}"`));
  });

  test('is not a field that no member happens to have', () => {
    expect(render('loop: peers, when: item.keepalive, check: { run: x }', files)).toEqual([]);
  });
});

describe('a task file as people save it', () => {
  const clean = 'tasks:\n  - name: t\n    file:\n      path: /f\n      content: |\n        a\u00a0b\n';

  test.each([
    ['CRLF and a byte order mark', `\ufeff${clean.replaceAll('\n', '\r\n')}`],
    ['CR', clean.replaceAll('\n', '\r')],
    ['UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le')],
  ])('with %s gives the same content', (_, text) => {
    expect(tasksOf({ a: text })[0].params.content).toBe('a\u00a0b\n');
  });

  test.each([
    [clean.replace('name: t', 'name:\u00a0t'), /:2:10: this is a no-break space/],
    [clean.replace('  - ', '\t- '), /:2:1: a tab/],
    [clean.replace('/f', '{{path}}'), /:4:\d+: a value .*starts with \{\{/],
    [clean.replace('/f', '{{folder}}/f'), /:4:\d+: a value .*starts with \{\{/],
    ['- name: as for Ansible', /is a list.*\n.*from-ansible/],
    ['', /the file is empty/],
  ])('%j is refused by its cause', (text, message) => expect(() => tasksOf({ a: text })).toThrow(message));
});

describe('a secret', () => {
  const vars = { key: '<secret:key>' };

  test('stays a placeholder, also through quote, and makes its file private', () => {
    const [{ content, mode }] = params(`file: { path: /f, content: '{{key}} {{quote key}}' }`, {}, vars);
    expect(fillSecrets(content, { key: `a'$&` })).toBe(`a'$& 'a'\\''$&'`);
    expect(mode).toBe('0600');
  });

  test.each([
    `command: { run: 'ifconfig wg0 wgkey {{quote key}}', unless: x, undo: y }`,
    `check: { run: '{{key}}' }`,
    `file: { path: '/{{key}}', content: x }`,
    `file: { path: /f, content: x, validate: 'grep {{key}}' }`,
    `when: key == 'x', check: { run: x }`,
  ])('is refused in %s', (task) =>
    expect(() => render(task, {}, vars)).toThrow(/cannot hold a secret|cannot be compared/),
  );

  test('is hidden whole, line by line, and where it holds another', () => {
    const secrets = ['hunter2', 'hunter2-and-more', 'first line\nsecond line'];
    expect(hideSecrets('hunter2-and-more, near "second line"', secrets)).toBe('<secret>, near "<secret>"');
  });
});
