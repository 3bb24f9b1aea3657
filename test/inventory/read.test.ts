import { writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { put } from '../../src/inventory/edit.ts';
import { checkInventory, parseInventory, readInventory } from '../../src/inventory/read.ts';
import { Refusal } from '../../src/lib/errors.ts';
import { example, problemsOf, scratch } from './examples.ts';

const compact = example('compact');
const clean = parseInventory(compact, 'i.yaml');
const refused = (text) => problemsOf(() => parseInventory(text, 'i.yaml'));

test('fills in the defaults', () => {
  expect(clean).toMatchObject({
    healthChecks: { interval: 5, timeout: 2000, retry: 2 },
    dns: { enabled: true, records: [] },
    services: [],
    clusters: [{ loadBalancer: true, sourceNat: 'on-link', idleTimeout: 86400, ingress: { publish: false } }],
  });
});

test.each(['compact', 'pair', 'single-node', 'full'])(
  '%s.yaml is plain JSON that checks to itself',
  (name) => {
    const inventory = parseInventory(example(name), name);
    expect(checkInventory(JSON.parse(JSON.stringify(inventory)))).toStrictEqual(inventory);
  },
);

test('the names of a single node without VIPs point at it', () => {
  const [cluster] = parseInventory(example('single-node'), 'i.yaml').clusters;
  expect(cluster).toMatchObject({ loadBalancer: false, apiVip: '192.0.2.71', ingressVip: '192.0.2.71' });
});

test('a name that looks like a number keeps its spelling', () => {
  expect(parseInventory(compact.replace('ocp1', '007'), 'i.yaml').clusters[0].nodes[0].name).toBe('007');
});

describe('as people type it', () => {
  const utf16 = (text) => Buffer.from(text, 'utf16le');
  test.each([
    ['a byte order mark', `\ufeff${compact}`],
    ['CRLF', compact.replaceAll('\n', '\r\n')],
    ['CR', compact.replaceAll('\n', '\r')],
    ['UTF-16LE', utf16(`\ufeff${compact}`)],
    ['UTF-16BE', utf16(`\ufeff${compact}`).swap16()],
    ['Latin-1', Buffer.from(`# Zürich\n${compact}`, 'latin1')],
    ['no-break spaces', compact.replaceAll(' ', '\u00a0')],
    ['document markers', `%YAML 1.1\n---\n${compact}...\n---\n`],
    ['JSON with tabs', JSON.stringify({ $schema: 'schema.json', ...parse(compact) }, null, '\t')],
    ['an upper-case domain with a final dot', compact.replace('example.com', 'Example.COM.')],
    ['stray spaces', compact.replace('192.0.2.70', '" 192.0.2.70 "').replace('igc1', 'igc1  ')],
    ['quoted numbers', `${compact.replace('version: 1', 'version: "1"')}healthChecks: { retry: '2' }`],
    ['master', compact.replaceAll('control-plane', 'Master')],
    ['a full node name', compact.replace('ocp1', 'OCP1.ocp.example.com.')],
    ['host bits', compact.replace('192.0.2.0/24', '192.0.2.1/24')],
    ['a netmask', compact.replace('/24', '/255.255.255.0')],
    ['yes and no', `${compact}dns: { enabled: yes }`],
    ['empty keys', `${compact}    bootstrap:\nservices:\n`],
    ['no version', compact.replace('version: 1', '')],
    [
      'merge keys',
      `x-cp: &cp { role: control-plane }\n${compact.replaceAll('role: control-plane', '<<: *cp')}`,
    ],
    ['an alias', compact.replace('host: ', 'host: &ip ').replace('address: 192.0.2.1 ', 'address: *ip ')],
  ])('%s', (_, content) => {
    const path = scratch()('inventory.yaml');
    writeFileSync(path, content);
    expect(readInventory(path)).toEqual(clean);
  });
});

describe('what is ambiguous or not an inventory', () => {
  const bomb = Array.from({ length: 12 }, (_, n) => `x-${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
  test.each([
    ['a tab', compact.replace('    host', '\thost'), 'i.yaml:5:1', /tab/],
    [
      'a repeated key',
      compact.replace('    user', '    host: b\n    user'),
      'i.yaml:6:5',
      /"host" is repeated.*line 5/,
    ],
    ['a leading zero', compact.replace('2.71', '2.071'), 'i.yaml:16:32', /leading zero/],
    ['INI', '# hosts\n[masters]\nocp1 ansible_host=192.0.2.71\n', 'i.yaml:2:1', /Ansible INI/],
    ['INI with no group', 'ocp1 ansible_host=192.0.2.71\n', 'i.yaml:1:1', /Ansible INI/],
    ["Ansible's YAML", 'all:\n  hosts:\n    ocp1:\n', 'i.yaml:1:1', /Ansible/],
    ['install-config.yaml', 'apiVersion: v1\npullSecret: x\n', 'i.yaml:1:1', /OpenShift file/],
    ['nothing', '# to do\n', 'i.yaml:1:1', /empty/],
    ['a list', '- a\n', 'i.yaml:1:1', /must be a mapping/],
    ['two documents', `${compact}---\n${compact}`, 'i.yaml:21:1', /second YAML document/],
    ['a later version', 'version: 2\nclusters: 7\nnew: 1', 'i.yaml:1:10', /of version 2/],
    ['a bare wildcard', `${compact}x: *.example.org`, 'i.yaml:19:4', /alias/],
    ['a tag', compact.replace('admin', '!vault admin'), 'i.yaml:6:11', /tag/],
    ['a code fence', `\`\`\`yaml\n${compact}\`\`\`\n`, 'i.yaml:1:1', /Markdown code fence/],
    ['a comment in JSON', '// mine\n{"clusters": [],\n"version": 1}', 'i.yaml:1:1', /style of C/],
    ['a stray bracket', `]\n${compact}`, 'i.yaml:1:1', /not valid YAML/],
    ['a stray bracket at the end', `${compact}...\n%YAML 1.2\n]`, /^i.yaml:2[01]:/, /not valid YAML/],
    ['a template', compact.replace('admin', '{{ user }}'), 'i.yaml:6:12', /used as a key/],
    ['an empty allow list', `${compact}dns:\n  allowFrom:\n`, 'i.yaml:20:3', /must be a list/],
    ['too much', `#${' '.repeat(1 << 20)}`, 'i.yaml', /limit of 1 MiB/],
    ['a dense file', `a: [${'1,'.repeat(500_000)}]`, /^i.yaml:1:/, /limit of 300000 words and signs/],
    ['deep nesting', `a: ${'['.repeat(500_000)}`, /^i.yaml:1:/, /limit of 64 levels/],
    ['an alias inside its anchor', 'a: &a [*a]', /^i.yaml:1:/, /limit of 64 levels/],
    ['a merge of itself', 'a: &a { <<: *a }', /^i.yaml:1:/, /limit of 64 levels/],
    ['an alias bomb', `x-0: &a0 x\n${bomb.join('\n')}`, /^i.yaml:7:/, /limit of 200000 values/],
  ])('%s', (_, text, place, cause) => {
    const expected = typeof place === 'string' ? place : expect.stringMatching(place);
    expect(refused(text)).toEqual([
      { place: expected, cause: expect.stringMatching(cause), fix: expect.any(String) },
    ]);
  });

  test('a missing file, a folder, an endless file', () => {
    expect(() => readInventory(scratch()('none.yaml'))).toThrow(/no such file.*wizard/s);
    expect(() => readInventory(scratch()('.'))).toThrow(/directory/);
    expect(() => readInventory('/dev/zero')).toThrow(/limit of 1 MiB/);
  });
});

test("reports the schema's and the rules' problems together, once each, in the file's order", () => {
  const text = compact
    .replace('igc1', 'igc1;reboot')
    .replace('baseDomain', 'base_domain')
    .replace('192.0.2.75', '192.0.2.72')
    .replace('name: ocp3', 'name: ocp1')
    .replace('control-plane', 'control-plain');
  expect(refused(text).map(({ place, cause, fix }) => `${place} ${cause}; ${fix}`)).toEqual([
    expect.stringMatching(/^i.yaml:7:16 .*not an interface name/),
    expect.stringMatching(/^i.yaml:11:5 unknown key "base_domain".*did you mean "baseDomain"/),
    expect.stringMatching(/^i.yaml:14:17 .*already the address of node ocp2/),
    expect.stringMatching(/^i.yaml:16:50 .*did you mean "control-plane"/),
    expect.stringMatching(/^i.yaml:18:17 duplicate name/),
  ]);
});

test.each(['hunter2', '{ env: hunter2! }', '{ hunter2 }', '{ env: A, file: hunter2 }', '[hunter2]'])(
  'never echoes a password written as %s',
  (written) => {
    const problems = refused(example('pair').replace('{ env: OCPGW_CARP_PASSWORD }', written));
    expect(problems).toMatchObject([{ cause: expect.stringContaining('password must name') }]);
    expect(JSON.stringify(problems)).not.toContain('hunter2');
  },
);

describe('any value, anywhere', () => {
  const full = JSON.parse(JSON.stringify(parseInventory(example('full'), 'full')));
  const entries = (value, path = []) =>
    typeof value === 'object'
      ? Object.entries(value).flatMap(([key, item]) => {
          const at = [...path, Array.isArray(value) ? Number(key) : key];
          return [[at, item], ...entries(item, at)];
        })
      : [];
  const withValue = (...changes) => {
    const data = structuredClone(full);
    for (const [path, value] of changes) put(data, path, value);
    return data;
  };

  test('cannot break out of a config line or a shell word', () => {
    const texts = entries(full).filter(
      ([path, value]) => typeof value === 'string' && path.at(-1) !== 'kubeconfig',
    );
    const kinds = new Map(texts.map((entry) => [entry[0].join().replace(/,\d+/g, ''), entry]));
    for (const [path, value] of kinds.values()) {
      for (const tail of ['\npass', '"', "'", ';id', '$(id)', '`id`', '}', '#', '\\', '\0', ' x']) {
        expect(() => checkInventory(withValue([path, value + tail])), `${path} ${tail}`).toThrow(Refusal);
      }
    }
  });

  test('is refused or checks to itself, and never crashes', () => {
    const known = entries(full);
    const value = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.constantFrom(undefined, ...known.map(([, item]) => item)),
    );
    const change = fc.tuple(
      fc.constantFrom(...known.map(([path]) => path)),
      value.map((item) => structuredClone(item)),
    );
    const property = fc.property(fc.array(change, { minLength: 1, maxLength: 3 }), (changes) => {
      let inventory;
      try {
        inventory = checkInventory(withValue(...changes));
      } catch (error) {
        expect(error).toBeInstanceOf(Refusal);
        expect(error.message).not.toMatch(/undefined|\[object/);
        return;
      }
      expect(checkInventory(JSON.parse(JSON.stringify(inventory)))).toEqual(inventory);
    });
    fc.assert(property, { seed: 1, numRuns: 400 });
  });
});
