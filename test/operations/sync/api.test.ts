// What a real API server does too seldom to test with, played by a stand-in on loopback.
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Api } from '../../../src/operations/sync/api.ts';
import { readCluster } from '../../../src/operations/sync/reading.ts';
import { keepWatch } from '../../../src/operations/sync/watch.ts';
import { node } from '../../cluster/objects.js';
import { skips } from './fixtures.ts';

function kubeconfig(text) {
  const folder = mkdtempSync(`${tmpdir()}/ocpgw-kubeconfig-`);
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(`${folder}/config`, text);
  return `${folder}/config`;
}

async function serve(answer) {
  const server = createServer((request, response) =>
    answer(new URL(request.url, 'http://localhost'), response),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const cluster = { server: `http://127.0.0.1:${server.address().port}`, 'insecure-skip-tls-verify': true };
  const config = {
    clusters: [{ name: 'c', cluster }],
    contexts: [{ name: 'c', context: { cluster: 'c' } }],
    'current-context': 'c',
  };
  return new Api(kubeconfig(JSON.stringify(config)), undefined);
}

const page = (items, next = '') =>
  JSON.stringify({ metadata: { resourceVersion: '7', continue: next }, items });
const [a, b] = [node('a', '192.0.2.81'), node('b', '192.0.2.82')];
const readNodes = (api, skip = skips()) => readCluster(api, { nodes: { selector: 'x in (y)' } }, skip);

test('a list follows its pages, empty ones too, and skips a malformed object', async () => {
  const pages = {
    null: page([a], 'two'),
    two: page([], 'three'),
    three: page([b, node('C"', '192.0.2.83')]),
  };
  const api = await serve(({ searchParams: query }, response) =>
    response.end(query.get('labelSelector') === 'x in (y)' ? pages[query.get('continue')] : ''),
  );
  const skip = skips();
  expect((await readNodes(api, skip)).members.map(({ source }) => source)).toEqual(['Node a', 'Node b']);
  expect(skip.all).toEqual(['Node C": metadata.name: is not a valid name']);
});

test.each([
  ['has expired', (response) => response.writeHead(410).end('{"message":"too old"}'), '410 too old'],
  ['is cut off', (response) => response.write('{"items":[', () => response.destroy()), 'aborted'],
  ['is no list', (response) => response.end('{"kind":"Status"}'), 'not a list'],
  ['falls silent', (response) => response.write('{"items":['), 'no answer for 10 s'],
])('a list whose second page %s gives nothing', async (_, fail, why) => {
  const api = await serve(({ searchParams }, response) =>
    searchParams.has('continue') ? fail(response) : response.end(page([a], 'two')),
  );
  await expect(readNodes(api)).rejects.toThrow(why);
});

test('only Routes may be unknown to the API', async () => {
  let missing = 'routes';
  const api = await serve(({ pathname }, response) =>
    pathname.endsWith(missing) ? response.writeHead(404).end() : response.end(page([])),
  );
  expect(await readCluster(api, { dns: {} }, skips())).toMatchObject({ ingresses: [], routes: undefined });
  missing = 'ingresses';
  await expect(readCluster(api, { dns: {} }, skips())).rejects.toThrow('404');
});

test('a broken kubeconfig is named, and not quoted', () => {
  const file = kubeconfig('users:\n- user: {token: hunter2\n');
  expect(() => new Api(file, undefined)).toThrow(file);
  expect(() => new Api(file, undefined)).not.toThrow('hunter2');
  expect(() => new Api(kubeconfig('clusters: []'), 'other')).toThrow('has no context "other"');
});

/** Runs the loop against a cluster of one node. `onWatch` gets each watch's response. */
async function watching(onWatch, timing = {}) {
  const api = await serve(({ searchParams }, response) =>
    searchParams.has('watch') ? onWatch(response) : response.end(page([a])),
  );
  const seen = { rounds: [], problems: [] };
  const watcher = {
    async round() {
      seen.rounds.push(performance.now());
      return { ...(await readNodes(api)), complete: true };
    },
    failed: (error) => seen.problems.push(error),
    lostWatch: (problems) => seen.problems.push(...problems),
  };
  const stop = new AbortController();
  const ended = keepWatch(
    watcher,
    { interval: 60, quiet: 0.4, patience: 20, longest: 20, ...timing },
    stop.signal,
  );
  onTestFinished(() => (stop.abort(), ended));
  const rounds = (count) =>
    vi.waitFor(() => expect(seen.rounds.length).toBeGreaterThanOrEqual(count), 20_000);
  return { seen, rounds };
}

const event = (type, object) => `${JSON.stringify({ type, object })}\n`;

test('a burst is one round, and a heartbeat none', async () => {
  const bursts = [
    Array.from({ length: 100 }, (_, n) => event('ADDED', node(`n${n}`, '192.0.2.90'))).join(''),
  ];
  const heartbeat = event('MODIFIED', { ...a, status: { ...a.status, conditions: [{ type: 'Ready' }] } });
  const { seen, rounds } = await watching((response) => response.write(bursts.pop() ?? heartbeat));
  await rounds(2);
  await sleep(1200);
  expect(seen).toMatchObject({ rounds: { length: 2 }, problems: [] });
});

test('changes that never let up get a round all the same, ever more seldom', async () => {
  let n = 0;
  const churn = (response) => {
    const timer = setInterval(() => response.write(event('ADDED', node(`n${n++}`, '192.0.2.90'))), 20);
    response.on('close', () => clearInterval(timer));
  };
  const { seen, rounds } = await watching(churn, { patience: 0.5 });
  await rounds(4);
  expect(seen.rounds[3] - seen.rounds[2]).toBeGreaterThan(1900);
});

test('a silent watch is given up after the interval', async () => {
  const { seen, rounds } = await watching(() => {}, { interval: 0.2 });
  await rounds(3);
  expect(seen.problems).toEqual([]);
});

test('an expired watch leads to a new list, and is no error', async () => {
  const { seen, rounds } = await watching((response) =>
    response.write(event('ERROR', { code: 410, message: 'too old' })),
  );
  await rounds(2);
  expect(seen.problems).toEqual([]);
});

test.each([
  ['is refused', (response) => response.writeHead(403).end()],
  ['is reset', (response) => response.write('{', () => response.destroy())],
])('a watch that %s is told, and tried again with back-off', async (_, fail) => {
  const { seen, rounds } = await watching(fail);
  await rounds(4);
  expect(seen.problems).toMatchObject([{ cause: expect.stringContaining('cannot watch') }]);
  expect(seen.rounds[3] - seen.rounds[2]).toBeGreaterThan(750);
});
