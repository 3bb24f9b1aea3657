// The whole sweep, a few labs at a time. See scripts/test-faults.js.
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { casesOf, inject, prepare, SCENARIOS } from './sweep.js';

const { values } = parseArgs({
  options: {
    scenario: { type: 'string', default: '' },
    only: { type: 'string', default: '' },
    every: { type: 'string', default: '1' },
  },
});
const only = new RegExp(values.only);
const labs = Number(process.env.LABS ?? 3 * availableParallelism());
const tally = { passed: 0, failed: 0 };
const statuses = {};

async function work(name, pair, title, queue, bench) {
  while (queue.length > 0) {
    const one = queue.shift();
    const label = `${title}: ${one.gateway} ${one.point}: ${one.fault}`;
    try {
      bench ??= await prepare(name, pair);
      const { status, end } = await inject(bench, one);
      statuses[status] = (statuses[status] ?? 0) + 1;
      tally.passed++;
      console.log(`ok      ${label}: exit ${status}, ${end}`);
    } catch (error) {
      tally.failed++;
      console.log(`FAILED  ${label}\n${error.message}`);
      await bench?.lab.stop();
      bench = undefined;
    }
  }
  await bench?.lab.stop();
}

for (const pair of [false, true]) {
  for (const name of Object.keys(SCENARIOS)) {
    const title = `${pair ? 'pair' : 'single'}, ${name}`;
    if (!new RegExp(values.scenario).test(title)) continue;
    const bench = await prepare(name, pair);
    const queue = casesOf(bench.points)
      .filter(({ gateway, point, fault }) => only.test(`${gateway} ${point}: ${fault}`))
      .filter((_, index) => index % Number(values.every) === 0);
    console.log(`${title}: ${bench.points.length} points, ${queue.length} cases`);
    await Promise.all(
      Array.from({ length: labs }, (_, index) =>
        work(name, pair, title, queue, index === 0 ? bench : undefined),
      ),
    );
  }
}
console.log(`exit statuses: ${JSON.stringify(statuses)}`);
console.log(`${tally.passed} passed, ${tally.failed} failed`);
process.exitCode = tally.failed > 0 || tally.passed === 0 ? 1 : 0;
