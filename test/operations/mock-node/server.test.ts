import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { healthAnswer, listenersOf } from '../../../src/operations/mock-node/answers.ts';
import { startMockNode } from '../../../src/operations/mock-node/server.ts';

const ports = (...args) => listenersOf(...args).map(({ port }) => port);

test("each role has its ports, and a shard's router its own", () => {
  expect(ports('control-plane', {})).toEqual([6443, 22623, 22624, 80, 443, 1936]);
  expect(ports('bootstrap', {})).toEqual([6443, 22623, 22624]);
  expect(ports('infra', { httpPort: 8080, statsPort: 1937, extraPort: 30080 })).toEqual([
    8080, 443, 1937, 30080,
  ]);
});

test.each([
  ['API', 'GET', '/readyz', true, 200],
  ['API', 'HEAD', '/readyz', true, 403],
  ['API', 'GET', '/readyz', false, 500],
  ['API', 'GET', '/healthz', false, 200],
  ['machine config', 'HEAD', '/healthz', true, 200],
  ['router health', 'GET', '/healthz/ready', false, 500],
  ['router', 'GET', '/healthz/ready', false, undefined],
])('%s: %s %s while ready is %s gets %s', (service, method, path, ready, status) => {
  expect(healthAnswer(service, method, path, ready)?.[0]).toBe(status);
});

test('a port that is taken is named', async () => {
  const other = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void other.close());
  await once(other, 'listening');
  const { port } = other.address();
  const listeners = [0, port].map((port) => ({ port, tls: true, service: 'API' }));
  await expect(startMockNode({ name: 'n', address: '127.0.0.1', listeners })).rejects.toThrow(
    `cannot listen on port ${port} of 127.0.0.1: another program listens there`,
  );
});
