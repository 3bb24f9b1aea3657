import { expect, test } from 'vitest';
import { bootCommands } from '../../../src/engine/modules/lead.ts';
import { leadTasks, takeLead } from '../../../src/features/carp/lead.ts';

const carpTask = (advskew, advbase = 1) => ({ module: 'carp', params: { name: 'carp70', advbase, advskew } });
const live = (name, state, advbase, advskew, vhids = [1]) => ({
  name,
  carp: { state, advbase, advskew, vhids },
});
const interval = ({ usual, advskew }) => usual[0].advbase - 1 + advskew / 256;

function standing(preferred, state, lead, more = {}) {
  const tasks = [carpTask(preferred ? 0 : 100), ...(lead ? leadTasks(lead) : [])];
  const interfaces = [live('carp70', state, 1, 0)];
  return { tasks, interfaces, preempts: true, demoted: false, preferred, lastRun: 'r1', ...more };
}

test.each(['1', '2', '12', '21', '112', '221', '1212121', '2122112'])(
  'with both up, the gateway changed last advertises faster after each of the runs on %s',
  (runs) => {
    const leads = {};
    const speed = (gateway) =>
      leads[gateway] ? interval(leads[gateway]) : gateway === '1' ? 1 : 1 + 100 / 256;
    for (const own of runs) {
      const peer = own === '1' ? '2' : '1';
      const now = standing(own === '1', speed(own) < speed(peer) ? 'MASTER' : 'BACKUP', leads[own]);
      leads[own] = takeLead(now, now.tasks);
      expect(speed(own)).toBeLessThan(speed(peer));
    }
  },
);

test('one that led while its peer was down is passed by that peer', () => {
  const [second, first] = [standing(false, 'MASTER'), standing(true, 'BACKUP')];
  expect(interval(takeLead(first, first.tasks))).toBeLessThan(interval(takeLead(second, second.tasks)));
});

test('however often it is beaten, as backup it outwaits the slowest peer', () => {
  let lead;
  for (let run = 0; run < 200; run++) lead = takeLead(standing(true, 'BACKUP', lead), [carpTask(0)]);
  expect(3 * interval(lead)).toBeGreaterThan(1 + 254 / 256);
});

test('a demotion is not taken for a faster peer', () => {
  const lead = takeLead(standing(true, 'MASTER'), [carpTask(0)]);
  expect(takeLead(standing(true, 'BACKUP', lead, { demoted: true }), [carpTask(0)])).toEqual(lead);
});

test("the owner's interfaces go along, and their own timing and preemption are remembered", () => {
  const after = [carpTask(90, 2)];
  const balancing = live('carp5', 'MASTER', 1, 0, [5, 6]);
  const interfaces = [live('carp1', 'BACKUP', 3, 90), balancing];
  const lead = takeLead(standing(false, '', undefined, { interfaces, preempts: false }), after);
  expect(bootCommands(lead)).toEqual([
    'ifconfig carp70 advbase 1 advskew 239',
    'ifconfig carp1 advbase 2 advskew 239',
    'sysctl -q net.inet.carp.preempt=1',
  ]);
  const leading = { interfaces: [live('carp1', 'MASTER', 2, 239), balancing], lastRun: 'r2' };
  expect(takeLead(standing(false, '', lead, leading), after)).toEqual(lead);
});

test.each([
  ['no CARP', []],
  ['advbase 0', [carpTask(50, 0)]],
])('there is no lead with %s', (_, after) => {
  expect(takeLead(standing(true, 'MASTER'), after)).toBeUndefined();
});
