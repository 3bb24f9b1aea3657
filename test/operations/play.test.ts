import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { builtInRoles } from '../../src/engine/language/playbook.ts';
import { findTypos } from '../../src/engine/language/typos.ts';
import { readInventory } from '../../src/inventory/read.ts';
import { buildTopology } from '../../src/inventory/topology/topology.ts';
import { plainVars, withFlagVars } from '../../src/inventory/vars.ts';
import { keepVariables } from '../../src/operations/apply/keep-variables.ts';
import { ownershipOf, refuseDroppedBuiltIn } from '../../src/operations/apply/ownership.ts';
import { digestOfPlay, loadPlay, tasksFor } from '../../src/operations/apply/play.ts';
import { readAllSecrets, secretsFor } from '../../src/operations/apply/secrets.ts';
import { stockSurvey } from '../../src/operations/apply/survey.ts';
import { unusedVars } from '../../src/operations/apply/unused-vars.ts';
import { optionalFields } from '../../src/operations/apply/variables.ts';
import { example } from '../inventory/examples.ts';

/** The path of an inventory, in a folder with a playbook and the roles motd and extra. */
function site({ inventory = 'compact', head = 'playbook: site.yaml', files = {} } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'site-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const all = {
    'inventory.yaml': `${head}\n${example(inventory)}`,
    'site.yaml': 'roles: [gateway, motd]',
    'once.yaml': 'roles: [extra]',
    'roles/motd/defaults.yaml': 'greeting: hello',
    'roles/motd/tasks.yaml': `tasks: [{ name: Greet, file: { path: /etc/motd, content: '{{greeting}}' } }]`,
    'roles/extra/tasks.yaml': 'tasks: []',
    ...files,
  };
  for (const [name, text] of Object.entries(all)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return join(folder, 'inventory.yaml');
}

function rendered(path) {
  const inventory = readInventory(path);
  const self = { topology: buildTopology(inventory, 'gw1'), interfaces: [], tasks: [] };
  return tasksFor(loadPlay(path, {}), inventory, self, [self], stockSurvey);
}

test('"gateway" stands for the built-in roles, and verification comes last', () => {
  const names = loadPlay(site(), {}).roles.map(({ name }) => name);
  expect(names).toEqual(['recovery', ...builtInRoles().slice(0, -1), 'motd', 'verify']);
});

test('the digest of a play follows its files, and not their folder', () => {
  const digest = (files) => digestOfPlay(loadPlay(site({ files }), {}));
  expect(digest()).toBe(digest());
  expect(digest({ 'roles/motd/files/x': '' })).not.toBe(digest());
});

// A field that this reports, and that is only absent where it does not apply, belongs in `optionalFields`.
test.each(['compact', 'pair', 'single-node', 'full'])(
  'the built-in roles have no typos with %s.yaml',
  (inventory) => {
    const path = site({ inventory });
    const { variables } = rendered(path);
    expect(loadPlay(path, {}).roles.flatMap((role) => findTypos(role, variables, optionalFields()))).toEqual(
      [],
    );
  },
);

describe('ownership', () => {
  const made = (role, path = `/${role}`) => ({ role, module: 'file', params: { path }, tags: [role] });
  const manifest = {
    tasks: ['pf', 'motd', 'deleted', 'extra'].map((role) => made(role)),
    playbookRoles: ['pf', 'motd', 'deleted'],
  };
  function ownership({ playbook, ...options }, skipped = []) {
    const path = site();
    const play = loadPlay(path, { ...options, playbook: playbook && join(dirname(path), playbook) });
    const found = ownershipOf(play, manifest, skipped);
    return { ...found, removable: manifest.tasks.filter(found.removes).map(({ role }) => role) };
  }

  test.each([
    [{}, ['pf', 'motd', 'deleted'], false],
    [{ playbook: 'site.yaml' }, ['pf', 'motd', 'deleted'], false],
    [{ playbook: 'once.yaml' }, ['extra'], true],
    [{ tags: 'motd' }, ['motd'], true],
  ])('a run with %j may remove the work of %j', (options, removable, partial) => {
    expect(ownership(options)).toMatchObject({ removable, partial });
  });

  test('a deleted role is remembered until a whole run undoes it', () => {
    expect(ownership({ tags: 'motd' }).playbookRoles).toContain('deleted');
    expect(ownership({ playbook: 'once.yaml' }).playbookRoles).toEqual(manifest.playbookRoles);
    expect(ownership({}).playbookRoles).not.toContain('deleted');
  });

  test('--tags does not remove what moves to a task that it skips', () => {
    expect(ownership({ tags: 'motd' }, [made('pf', '/motd')]).removable).toEqual([]);
  });

  test('a playbook that forgets the built-in roles is refused', () => {
    const play = loadPlay(site({ files: { 'site.yaml': 'roles: [motd]' } }), {});
    expect(() => refuseDroppedBuiltIn('gw1', play, manifest.tasks, ownershipOf(play, manifest, []))).toThrow(
      'would undo their work: pf',
    );
  });
});

describe('variables', () => {
  test("a gateway's outrank the inventory's, and --var outranks both", () => {
    const inventory = {
      vars: { a: '1', b: '1', c: '1' },
      gateways: [{ name: 'gw1', vars: { b: '2', c: '2' } }],
    };
    const given = withFlagVars(inventory, ['c=x=y', 'list=[a, 010]', 'key={ env: KEY }']);
    expect(plainVars(given, 'gw1')).toEqual({
      a: '1',
      b: '2',
      c: 'x=y',
      list: ['a', '010'],
      key: '<secret:key>',
    });
  });

  test('one that no role reads is pointed out', () => {
    const path = site({ head: 'playbook: site.yaml\nvars: { greting: hi }' });
    expect(unusedVars(loadPlay(path, {}), readInventory(path))).toEqual([
      'no role uses the variable greting; did you mean "greeting"?',
    ]);
  });

  test('keepIf sees the same ones on the way back as in an apply', () => {
    const path = site({ head: 'playbook: site.yaml\nvars: { keep: yes }' });
    const manifest = {
      inventory: readInventory(path),
      tasks: [{ keepIf: 'keep', module: 'file', params: {} }],
    };
    const session = { gateway: 'gw1', facts: { get: () => [] }, state: { manifest } };
    expect(keepVariables(session, { tasks: [] }, stockSurvey)).toEqual(rendered(path).variables);
  });
});

describe('secrets', () => {
  function read(vars, options = {}, more = {}) {
    const path = site({ head: `vars: ${vars}`, files: { key: '\ufefffrom file\r\n' }, ...more });
    const inventory = readInventory(path);
    return { inventory, ...readAllSecrets(inventory, path, options) };
  }

  test('come from the environment, a file or a command', () => {
    vi.stubEnv('PLAY_TEST_KEY', 'from env');
    onTestFinished(() => void vi.unstubAllEnvs());
    const { secretVars } = read(
      `{ a: { env: PLAY_TEST_KEY }, b: { file: key }, c: { command: ls site.yaml } }`,
    );
    expect(secretVars).toEqual({ gw1: { a: 'from env', b: 'from file', c: 'site.yaml' } });
  });

  test('what a failing command printed is not shown', () => {
    expect(() => read(`{ a: { command: 'cat key; cat key >&2; exit 3' } }`)).toThrow(
      /^(?![^]*from file)[^]*status 3/,
    );
  });

  test('a plan does without them, and says what it could not compare', () => {
    const vars = '{ a: { env: PLAY_TEST_UNSET }, b: { file: key }, c: { file: key } }';
    expect(() => read(vars)).toThrow('$PLAY_TEST_UNSET is empty or not set');
    vi.stubEnv('OCPGW_CARP_PASSWORD', '');
    onTestFinished(() => void vi.unstubAllEnvs());
    const { inventory, ...atHand } = read(vars, { optional: true }, { inventory: 'pair' });
    const stored = { 'carp-password': 'old', b: 'old', c: 'old' };
    const tasks = [{ params: { content: '<secret:a> <secret:b> <secret:carp-password>' } }];
    const found = secretsFor({ gateway: 'gw1', state: { secrets: stored } }, tasks, inventory, atHand);
    // No task of this run uses c, so the gateway keeps the value that its files hold.
    expect(found.secrets).toMatchObject({ 'carp-password': 'old', b: 'from file', c: 'old' });
    expect(found.uncompared).toEqual([
      expect.stringMatching(/carp-password: \$OCPGW_CARP_PASSWORD .* as last applied/),
      expect.stringMatching(/secret a: \$PLAY_TEST_UNSET .* where it will go/),
    ]);
  });
});
