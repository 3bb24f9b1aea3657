// One "sync --watch", from its start to its signal. Each test goes on from the one before.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, beforeEach, expect, onTestFailed, test } from 'vitest';
import { addresses, INGRESS, succeed } from '../e2e/serving.js';
import { until } from '../lab/harness.js';
import { startCluster } from './cluster.js';
import { ingress, service } from './objects.js';

const FIRST = '192.0.2.200';
let cluster, lab, sync;

beforeAll(async () => {
  cluster = await startCluster({
    nodes: {},
    services: { range: '192.0.2.200-203' },
    dns: { domains: ['example.org'] },
  });
  lab = cluster.lab;
  sync = lab.spawn('sync', '--watch', '--interval', '15');
  await sync.waitFor('in step with the clusters', 60);
});
beforeEach(() => onTestFailed(() => console.log(sync.stdout, sync.stderr)));
afterAll(() => lab?.stop());

const changes = () => sync.stdout.match(/ run \S+: /g).length;
const serves = async (address) => 'node' in (await lab.get('lan-client', address, 80, { seconds: 0.5 }));
const resolves = (name, seconds = 60) =>
  until(async () => expect(await addresses(lab, name)).toEqual([INGRESS]), seconds);
const absent = async (name) =>
  expect(await lab.read('gw1', '/var/unbound/etc/ocpgw.conf')).not.toContain(name);

/** Waits for an error that has not been logged before this call. */
function nextError(pattern) {
  const from = sync.stderr.length;
  return () => until(() => expect(sync.stderr.slice(from)).toMatch(pattern), 60);
}

test('a new LoadBalancer Service carries traffic within 15 s, and deleting it frees the address', async () => {
  const began = performance.now();
  await cluster.create(service('web'));
  await until(() => serves(FIRST), 60);
  const seconds = (performance.now() - began) / 1000;
  console.log(`The Service carried traffic after ${seconds.toFixed(1)} s.`);
  expect(seconds).toBeLessThan(15);
  await until(async () => expect(await cluster.addressOf(service('web'))).toBe(FIRST));

  await cluster.remove(service('web'));
  await until(async () => expect(await lab.sh('gw1', 'ifconfig -A')).not.toContain(FIRST), 30);
  await cluster.create(service('next'));
  await until(async () => expect(await cluster.addressOf(service('next'))).toBe(FIRST), 30);
});

test('500 Ingresses created at once cause at most three changes', async () => {
  const before = changes();
  const began = performance.now();
  await cluster.create(...Array.from({ length: 500 }, (_, n) => ingress(`site${n}`, `site${n}.example.org`)));
  await until(async () => {
    expect(
      (await lab.read('gw1', '/var/unbound/etc/ocpgw.conf')).match(/site\d+\.example\.org/g),
    ).toHaveLength(500);
    await lab.sh('gw1', 'test ! -e /var/db/ocpgw/pending');
  }, 120);
  const seconds = (performance.now() - began) / 1000;
  await sleep(5000);
  console.log(`500 Ingresses took ${changes() - before} changes and ${seconds.toFixed(1)} s.`);
  expect(changes() - before).toBeGreaterThan(0);
  expect(changes() - before).toBeLessThanOrEqual(3);
  for (const n of [0, 250, 499]) await resolves(`site${n}.example.org`, 1);
});

test('killing the API server removes nothing, and the sync picks up again', async () => {
  const [state, before] = [await lab.read('gw1', '/var/db/ocpgw/manifest.json'), changes()];
  const logged = nextError(/cannot list/);
  await cluster.killApi();
  await logged();
  await sleep(5000);
  expect(await serves(FIRST)).toBe(true);
  await resolves('site499.example.org', 1);
  expect((await lab.run('sync')).status).toBe(1);

  await cluster.startApi();
  await until(() => expect(sync.stdout.match(/in step/g)).toHaveLength(2), 60);
  expect(await lab.read('gw1', '/var/db/ocpgw/manifest.json')).toBe(state);
  await cluster.create(ingress('after', 'after.example.org'));
  await resolves('after.example.org');
  await until(() => expect(changes()).toBe(before + 1));
});

test('it rides out an SSH outage', async () => {
  const logged = nextError(/error: .*(gw1|192\.0\.2\.1\b)/);
  await lab.link('gw1', 'reset');
  await cluster.create(ingress('cut', 'cut.example.org'));
  await logged();
  await lab.link('gw1', 'restore');
  await resolves('cut.example.org');
});

test('a change that fails is rolled back, told to no Service, and tried again', async () => {
  await until(() => lab.sh('gw1', 'test ! -e /var/db/ocpgw/pending'));
  const logged = nextError(/rolled back/);
  const mend = await lab.intercept('gw1', 'dig', 'exit 9');
  const late = service('late', { ports: [{ port: 7, nodePort: 30007 }] });
  await cluster.create(late);
  await logged();
  expect(await cluster.addressOf(late)).toBeUndefined();
  await mend();
  await until(async () => expect(await cluster.addressOf(late)).toBe('192.0.2.201'), 90);
});

test("it waits for another run's lock, and then builds on that run", async () => {
  const logged = nextError(/holds the lock/);
  const hold = 'while [ ! -e "$SCRATCH/go" ]; do sleep 0.2; done';
  const release = await lab.intercept('gw1', 'unbound-checkconf', `: >"$SCRATCH/held"; ${hold}`);
  await lab.changeInventory(
    (inventory) => (inventory.dns = { records: [{ name: 'nas.example.net', address: '192.0.2.20' }] }),
  );
  const apply = lab.spawn('apply');
  await until(() => lab.sh('gw1', 'test -e /lab-node/scratch/held'), 30);
  await cluster.create(ingress('queued', 'queued.example.org'));
  await logged();
  await lab.sh('gw1', ': >/lab-node/scratch/go');
  expect(await apply.done).toMatchObject({ status: 0 });
  await release();
  await resolves('queued.example.org');
  expect(await addresses(lab, 'nas.example.net')).toEqual(['192.0.2.20']);
});

test('a rollback pauses it until it is resumed', async () => {
  await until(() => expect(sync.stdout).toContain('queued.example.org'));
  const logged = nextError(/sync is paused/);
  expect(await succeed(lab, 'rollback')).toContain('sync --resume');
  await logged();
  expect(await succeed(lab, 'sync', '--dry-run')).toMatch(/queued\.example\.org[^]*sync is paused/);
  await succeed(lab, 'apply');
  expect(await lab.run('sync')).toMatchObject({ status: 1, stderr: expect.stringContaining('--resume') });
  await absent('queued.example.org');
  await until(() => succeed(lab, 'sync', '--resume'), 30);
  await resolves('queued.example.org');
  await cluster.create(ingress('resumed', 'resumed.example.org'));
  await resolves('resumed.example.org');
});

test('a signal lets the change in hand finish, and ends it with status 0', async () => {
  await until(() => expect(sync.stdout).toContain('resumed.example.org'));
  await lab.intercept('gw1', 'unbound-checkconf', ': >"$SCRATCH/checking"; sleep 1');
  await cluster.create(ingress('last', 'last.example.org'));
  await until(() => lab.sh('gw1', 'test -e /lab-node/scratch/checking'), 30);
  await sync.kill('SIGTERM');
  expect(await sync.done).toMatchObject({ status: 0, stdout: expect.stringMatching(/stopped\n$/) });
  await resolves('last.example.org', 1);
  await lab.sh('gw1', 'test ! -e /var/db/ocpgw/pending');
});
