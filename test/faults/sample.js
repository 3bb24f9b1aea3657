import fc from 'fast-check';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { inject, prepare } from './sweep.js';

const SEED = Number(process.env.FAULT_SEED ?? 2026);

/** Each of these faults at a point that the seed chooses. "npm run test:faults" tries them all. */
export function sample(name, pair, faults) {
  describe(`${name} on ${pair ? 'a pair' : 'one gateway'} ends wholly old or wholly new`, () => {
    let bench;
    beforeAll(async () => (bench = await prepare(name, pair)));
    afterAll(() => bench?.lab.stop());

    test.each(faults)('when %s', async (fault) => {
      const seed = SEED + name.length + fault.length;
      const [where] = fc.sample(fc.constantFrom(...bench.points), { seed, numRuns: 1, unbiased: true });
      await inject(bench, { ...where, fault });
    });
  });
}
