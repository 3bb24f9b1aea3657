import { afterAll, beforeAll, expect, test } from 'vitest';
import { CHECKOUT, startLab, WORK } from '../lab/harness.js';

let lab;
const accept = () => lab.on('operator', `node '${CHECKOUT}/scripts/test-gateway.js' ${WORK}/inventory.yaml`);

beforeAll(async () => (lab = await startLab()));
afterAll(() => lab?.stop());

test('the acceptance run passes on a stock gateway', async () => {
  expect(await accept()).toMatchObject({ status: 0, stdout: expect.stringContaining('7 passed, 0 failed') });
});

test('it will not touch a gateway that is in use', async () => {
  await lab.sh('gw1', 'mkdir /var/db/ocpgw');
  expect(await accept()).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('has been provisioned'),
  });
});
