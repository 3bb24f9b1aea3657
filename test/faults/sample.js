import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { converge, inject, prepare } from './sweep.js';
import { isInRestore } from './trap.js';

// Each commit tries other points, and a failure can be repeated from the seed in the test's name.
const commit = spawnSync('git', ['rev-parse', 'HEAD'], { encoding: 'utf8' }).stdout?.slice(0, 7);
const SEED = Number(process.env.FAULT_SEED ?? parseInt(commit || '0', 16));

/**
 * Each of these faults at a point that the seed chooses: in the run, or with `inRestore` in its restore.
 * "npm run test:faults" tries them all.
 */
export function sample(name, pair, faults, { systemSsh = false, inRestore = false } = {}) {
  const what = `${inRestore ? 'the restore of ' : ''}${name} on ${pair ? 'a pair' : 'one gateway'}`;
  describe(`${what} ends wholly old or wholly new${systemSsh ? ', over ssh' : ''} (FAULT_SEED=${SEED})`, () => {
    let bench;
    beforeAll(async () => {
      console.log(`FAULT_SEED=${SEED}`);
      bench = await prepare(name, pair, { restorePoints: inRestore });
    });
    afterAll(() => bench?.lab.stop());

    test.each(faults)('when %s', async (fault) => {
      const seed = SEED + name.length + fault.length;
      const points = bench.points.filter(({ point }) => isInRestore(point) === inRestore);
      const [where] = fc.sample(fc.constantFrom(...points), { seed, numRuns: 1, unbiased: true });
      await inject(bench, { ...where, fault, systemSsh });
      if (!bench.converged) await converge(bench);
    });
  });
}
