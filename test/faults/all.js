// The whole sweep, a few labs at a time. See scripts/test-faults.js.
import { createHash } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { casesOf } from './cases.js';
import { converge, inject, prepare, SCENARIOS } from './sweep.js';

/** Seconds. It is longer than in the sample, because many labs share the machine. */
const TIMER = 21;
/** The most cases in a row before an undisturbed run. */
const BATCH = 28;
/** Seconds between relayd's checks, which many labs would otherwise spend much of the machine on. */
const INTERVAL = 9;
/** With fewer cases than this for each lab, preparing another takes longer than it saves. */
const WORTH_A_LAB = 6;

const { values } = parseArgs({
  options: {
    scenario: { type: 'string', default: '' },
    only: { type: 'string', default: '' },
    part: { type: 'string', default: '' },
    record: { type: 'string' },
  },
});
const labs = Number(process.env.LABS ?? 5 * availableParallelism());
const recorded = existsSync(values.record ?? '') ? readFileSync(values.record, 'utf8') : '';
const tally = { passed: 0, failed: 0, 'passed earlier': 0 };

const labelOf = ({ title }, { gateway, point, fault }) => `${title}: ${gateway} ${point}: ${fault}`;
const hashOf = (job, one) => createHash('sha1').update(labelOf(job, one)).digest('hex');

function report(line) {
  console.log(line);
  if (values.record) appendFileSync(values.record, `${line}\n`);
}

/** The cases that are left. They are shuffled, so that a sweep cut short is a fair sample. */
function queueOf(job, points) {
  const chosen = casesOf(points)
    .filter(({ gateway, point, fault }) => new RegExp(values.only).test(`${gateway} ${point}: ${fault}`))
    .filter((one) => new RegExp(`^(${values.part})`).test(hashOf(job, one)));
  const left = chosen
    .filter((one) => !recorded.includes(`ok      ${labelOf(job, one)}: `))
    .sort((a, b) => hashOf(job, a).localeCompare(hashOf(job, b)));
  tally['passed earlier'] += chosen.length - left.length;
  report(`${job.title}: ${points.length} points, ${chosen.length} cases, ${left.length} to run`);
  return left;
}

/**
 * Each case starts from what the last one left, until an undisturbed run has converged. Only then have they passed.
 * After a failure the cases before it are tried again. Returns whether the lab is fit for more.
 */
async function runBatch(job, bench) {
  const lines = [];
  const taken = [];
  try {
    do {
      const one = job.queue.shift();
      taken.push(one);
      const { outcome, end } = await inject(bench, one);
      lines.push(
        `ok      ${labelOf(job, one)}: ended with ${outcome}, ${end}${one.systemSsh ? ', over ssh' : ''}`,
      );
    } while (!bench.converged && lines.length < BATCH && job.queue.length > 0);
    if (!bench.converged) await converge(bench);
  } catch (error) {
    tally.failed++;
    report(`FAILED  ${labelOf(job, taken.at(-1))}\n${error.message}`);
    job.queue.push(...taken.slice(0, -1));
    return false;
  }
  tally.passed += lines.length;
  lines.forEach(report);
  return true;
}

async function sweep(job) {
  const bench = await prepare(job.name, job.pair, {
    timer: TIMER,
    interval: INTERVAL,
    restorePoints: !job.queue,
  });
  job.queue ??= queueOf(job, bench.points);
  while (job.queue.length > 0 && (await runBatch(job, bench)));
  await bench.lab.stop();
}

const jobs = [true, false]
  .flatMap((pair) => Object.keys(SCENARIOS).map((name) => ({ name, pair, labs: 0 })))
  .map((job) => ({ ...job, title: `${job.pair ? 'pair' : 'single'}, ${job.name}` }))
  .filter(({ title }) => new RegExp(values.scenario).test(title));

/** A lab takes a scenario that has none yet, or else helps with the one that has most left to do. */
async function work() {
  function need({ queue, labs }) {
    if (!queue) return labs === 0 ? Infinity : 1 / labs;
    const share = queue.length / (labs + 1);
    return labs > 0 && share < WORTH_A_LAB ? 0 : share;
  }
  for (;;) {
    const [job] = jobs.toSorted((a, b) => need(b) - need(a) || 0);
    if (!job || need(job) === 0) return;
    job.labs++;
    await sweep(job).catch((error) => {
      tally.failed++;
      report(`FAILED  ${job.title}: its lab could not be prepared\n${error.message}`);
      job.queue = [];
    });
    job.labs--;
  }
}

await Promise.all(Array.from({ length: labs }, work));
console.log(
  Object.entries(tally)
    .map(([what, count]) => `${count} ${what}`)
    .join(', '),
);
process.exitCode = tally.failed > 0 || tally.passed + tally['passed earlier'] === 0 ? 1 : 0;
