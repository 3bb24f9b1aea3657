import { expect, test } from 'vitest';
import { freshLab } from '../e2e/owner.js';

// "ssh -tt" and "docker run -t" make such a terminal when a script starts them.
test('a terminal with no size gets whole lines', async () => {
  const lab = await freshLab();
  const screen = await lab.sh(
    'operator',
    "TERM=xterm script -qec 'stty size; ocpgw-provision apply --yes' /dev/null </dev/null",
  );
  expect(screen).toMatch(/^0 0\r\n/);
  expect(screen).toContain('gw1  relayd: Run relayd');
});
