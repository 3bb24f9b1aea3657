// The whole sweep, a few labs at a time. See scripts/test-faults.js.
import { createHash } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { casesOf } from './cases.js';
import { converge, inject, prepare, SCENARIOS } from './sweep.js';

/** Seconds. It is longer than in the sample, because many labs share the machine. */
const TIMER = 15;

const { values } = parseArgs({
  options: {
    scenario: { type: 'string', default: '' },
    only: { type: 'string', default: '' },
    every: { type: 'string', default: '1' },
    record: { type: 'string' },
  },
});
const labs = Number(process.env.LABS ?? 3 * availableParallelism());
const recorded = existsSync(values.record ?? '') ? readFileSync(values.record, 'utf8') : '';
const tally = { passed: 0, failed: 0, 'passed earlier': 0 };

const labelOf = ({ title }, { gateway, point, fault }) => `${title}: ${gateway} ${point}: ${fault}`;
const hash = (text) => createHash('sha1').update(text).digest('hex');

function report(line) {
  console.log(line);
  if (values.record) appendFileSync(values.record, `${line}\n`);
}

/** The cases that are left, point by point. The points are shuffled, so that a sweep cut short is a fair sample. */
function queueOf(job, points) {
  const all = casesOf(points);
  const chosen = all
    .flat()
    .filter(({ gateway, point, fault }) => new RegExp(values.only).test(`${gateway} ${point}: ${fault}`))
    .filter((_, index) => index % Number(values.every) === 0);
  const left = chosen.filter((one) => !recorded.includes(`ok      ${labelOf(job, one)}: `));
  tally['passed earlier'] += chosen.length - left.length;
  report(`${job.title}: ${points.length} points, ${chosen.length} cases, ${left.length} to run`);
  return all
    .map((cases) => cases.filter((one) => left.includes(one)))
    .filter((cases) => cases.length > 0)
    .sort(([a], [b]) => hash(a.gateway + a.point).localeCompare(hash(b.gateway + b.point)));
}

/** Each case starts from what the last one left. None has passed until an undisturbed run has converged. */
async function sweepPoint(job, bench, cases) {
  const lines = [];
  let label;
  try {
    while (cases.length > 0) {
      label = labelOf(job, cases[0]);
      const { outcome, end } = await inject(bench, cases[0]);
      lines.push(`ok      ${label}: ended with ${outcome}, ${end}${cases[0].systemSsh ? ', over ssh' : ''}`);
      cases.shift();
    }
    if (!bench.converged) await converge(bench);
  } catch (error) {
    tally.failed++;
    report(`FAILED  ${label}\n${error.message}`);
    return false;
  }
  tally.passed += lines.length;
  lines.forEach(report);
  return true;
}

async function sweep(job) {
  let bench;
  job.labs++;
  do {
    bench ??= await prepare(job.name, job.pair, { timer: TIMER, restorePoints: !job.queue });
    job.queue ??= queueOf(job, bench.points);
    const cases = job.queue.shift();
    if (!cases || (await sweepPoint(job, bench, [...cases]))) continue;
    await bench.lab.stop();
    bench = undefined;
  } while (job.queue.length > 0);
  await bench?.lab.stop();
  job.labs--;
}

const jobs = [true, false]
  .flatMap((pair) => Object.keys(SCENARIOS).map((name) => ({ name, pair, labs: 0 })))
  .map((job) => ({ ...job, title: `${job.pair ? 'pair' : 'single'}, ${job.name}` }))
  .filter(({ title }) => new RegExp(values.scenario).test(title));

/** A lab takes a scenario that has none yet, or else helps with the one that has most left to do. */
async function work() {
  const need = ({ queue, labs }) => (queue ? queue.length / (labs + 1) : labs === 0 ? Infinity : 1);
  for (;;) {
    const [job] = jobs.toSorted((a, b) => need(b) - need(a) || 0);
    if (!job || need(job) === 0) return;
    await sweep(job);
  }
}

await Promise.all(Array.from({ length: labs }, work));
console.log(
  Object.entries(tally)
    .map(([what, count]) => `${count} ${what}`)
    .join(', '),
);
process.exitCode = tally.failed > 0 || tally.passed + tally['passed earlier'] === 0 ? 1 : 0;
