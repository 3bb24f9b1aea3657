// What a real API server does too seldom to test with, played by a stand-in on loopback.
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { announce } from '../../../src/operations/sync/announce.ts';
import { Api } from '../../../src/operations/sync/api.ts';
import { credentialOf } from '../../../src/operations/sync/exec-plugin.ts';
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

/** `user` gets the kubeconfig's folder, and gives the user's entry. */
async function serve(answer, user = () => ({})) {
  const server = createServer((request, response) =>
    answer(new URL(request.url, 'http://localhost'), response, request),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const cluster = { server: `http://127.0.0.1:${server.address().port}`, 'insecure-skip-tls-verify': true };
  const config = {
    clusters: [{ name: 'c', cluster }],
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
    'current-context': 'c',
  };
  const path = kubeconfig('');
  writeFileSync(path, JSON.stringify({ ...config, users: [{ name: 'u', user: user(dirname(path)) }] }));
  return new Api(path, undefined);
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
  ['is cut off', (response) => response.write('{"items":[', () => response.destroy()), 'aborted'],
  ['is no list', (response) => response.end('{"kind":"Status"}'), 'not a list'],
  ['falls silent', (response) => response.write('{"items":['), 'no answer for 10 s'],
])('a list whose second page %s gives nothing', async (_, fail, why) => {
  const api = await serve(({ searchParams }, response) =>
    searchParams.has('continue') ? fail(response) : response.end(page([a], 'two')),
  );
  await expect(readNodes(api)).rejects.toThrow(why);
});

test('a list that expires between two pages is read again, and the first try is dropped', async () => {
  const api = await serve(({ searchParams: query }, response) => {
    if (query.has('continue')) return response.writeHead(410).end('{"message":"too old"}');
    response.end(query.has('limit') ? page([a], 'two') : page([b]));
  });
  expect((await readNodes(api)).members.map(({ source }) => source)).toEqual(['Node b']);
});

test("a 429's Retry-After is waited out, and one without it fails", async () => {
  const times = [];
  const api = await serve((_, response) => {
    if (times.push(performance.now()) === 2) return response.end(page([a]));
    response.writeHead(429, times.length === 1 ? { 'Retry-After': '1' } : {}).end();
  });
  expect((await readNodes(api)).members).toHaveLength(1);
  expect(times[1] - times[0]).toBeGreaterThan(990);
  await expect(readNodes(api)).rejects.toThrow('429');
});

test.each([
  ['a stale uid', 'Service "web" is invalid: metadata.uid: Invalid value: "1": field is immutable', 0],
  ['another invalid value', 'Service "web" is invalid: status.loadBalancer.ingress[0].ip', 1],
])('a status that is refused for %s', async (_, message, problems) => {
  const api = await serve((_, response) => response.writeHead(422).end(JSON.stringify({ message })));
  const service = { source: 'Service shop/web', metadata: { name: 'web', namespace: 'shop', uid: '1' } };
  expect(await announce([{ api, manager: 'm', service, address: undefined }], () => {})).toHaveLength(
    problems,
  );
});

const needsToken = (wanted) => (_, response, request) =>
  request.headers.authorization === `Bearer ${wanted()}`
    ? response.end(page([]))
    : response.writeHead(401).end();

test('tokenFile is read beside the kubeconfig, and outranks token', async () => {
  const api = await serve(
    needsToken(() => 'fresh'),
    (folder) => {
      writeFileSync(`${folder}/token`, 'fresh\n');
      return { token: 'stale', tokenFile: 'token' };
    },
  );
  expect((await readNodes(api)).members).toEqual([]);
});

const VERSION = 'client.authentication.k8s.io/v1';
const plugin = (script, more) => (folder) => {
  writeFileSync(`${folder}/plugin`, `#!/bin/sh\ncd ${folder}\n${script}\n`, { mode: 0o755 });
  return { exec: { apiVersion: VERSION, command: './plugin', args: ['hunter2'], ...more } };
};

test('an exec plugin is told what is wanted, and runs once until its token is refused', async () => {
  const script = `echo "$KUBERNETES_EXEC_INFO" >>runs
echo '{"apiVersion":"${VERSION}","status":{"token":"run'$(grep -c . runs)'"}}'`;
  let [token, runs] = ['run1'];
  const api = await serve(
    needsToken(() => token),
    (folder) => {
      runs = () =>
        readFileSync(`${folder}/runs`, 'utf8')
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line));
      return plugin(script, { provideClusterInfo: true })(folder);
    },
  );
  await readCluster(api, { nodes: {}, dns: {} }, skips());
  expect(runs()).toMatchObject([
    {
      kind: 'ExecCredential',
      apiVersion: VERSION,
      spec: { interactive: false, cluster: { server: api.server } },
    },
  ]);
  token = 'run2';
  await expect(readNodes(api)).rejects.toThrow('401');
  await readNodes(api);
  expect(runs()).toHaveLength(2);
});

test.each([
  ['fails', 'echo "log in first" >&2; exit 1', {}, 'failed: log in first'],
  ['prints something else', 'echo hunter2', {}, 'printed no ExecCredential'],
  ['is missing', '', { command: './nosuch', installHint: 'Get it.' }, 'was not found. Get it.'],
  ['needs a terminal', '', { interactiveMode: 'Always' }, 'needs a terminal'],
])('an exec plugin that %s is named, without its secrets', async (_, script, more, why) => {
  const { message } = await readNodes(await serve(() => {}, plugin(script, more))).catch((error) => error);
  expect(message).toContain(why);
  expect(message).not.toContain('hunter2');
});

test('an exec plugin that hangs is ended', async () => {
  const exec = { apiVersion: VERSION, command: 'sleep', args: ['100'] };
  await expect(credentialOf(exec, {}, { seconds: 0.2 })).rejects.toThrow('gave no answer in 0.2 s');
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
