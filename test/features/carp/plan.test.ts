// Plans for one gateway of a pair, from facts that are given as ifconfig and sysctl print them.
import { expect, test } from 'vitest';
import { Session } from '../../../src/engine/plan/session.ts';
import { leadOf, leadTasks } from '../../../src/features/carp/lead.ts';
import { planPaired } from '../../../src/features/carp/plan.ts';
import { demotedFor } from '../../../src/openbsd/carp.ts';

const task = (role, module, params, origin = null) => ({
  role,
  name: module,
  module,
  params,
  origin,
  notify: [],
  tags: [],
});
const carp = task('carp', 'carp', {
  ...{ name: 'carp70', device: 'igc1', vhid: 70, advbase: 1, advskew: 100, pass: 'x', address: '192.0.2.70' },
});
// As the first release recorded them: without keepIf.
const preempt = task('interfaces', 'sysctl', { name: 'net.inet.carp.preempt', value: '1' }, '0');
const pfsync = task('carp', 'pfsync', { device: 'igc2' }, { existed: false });
const pools = (content) =>
  task('relayd', 'file', { path: '/etc/pools', content, mode: '0644', owner: 'root', group: 'wheel' });
const applied = [preempt, pfsync, carp, pools('old')];
const edited = [preempt, pfsync, carp, pools('new')];
const usual = [{ name: 'carp70', advbase: 1, advskew: 100 }];
const leading = [
  ...applied,
  ...leadTasks({ advskew: 239, usual, preempts: true, since: 'r1' }).map((one) => ({
    ...one,
    origin: { existed: true },
  })),
];

function plan(
  purpose,
  previous,
  tasks,
  { both = false, partial = false, failover = false, relies = {}, history = [] },
) {
  const timing = leadOf(previous) ? 'advbase 0 advskew 239' : 'advbase 1 advskew 100';
  const printed = {
    'ifconfig -A': `carp70: flags=8843<UP> mtu 1500
\tcarp: MASTER carpdev igc1 vhid 70 ${timing}
\tinet 192.0.2.70 netmask 0xffffffff
pfsync0: flags=41<UP> mtu 1500
\tpfsync: syncdev: igc2 maxupd: 128 defer: off
`,
    'ifconfig -g carp': 'carp: carp demote count 0\n',
    'sysctl -n net.inet.carp.preempt': '1\n',
  };
  const files = { '/etc/hostname.carp70': { content: Buffer.from('pass x') } };
  function get({ command, parse }) {
    if (command === demotedFor('failover').command) return failover;
    if (command in printed) return parse({ status: 0, stdout: Buffer.from(printed[command]), stderr: '' });
    return Object.entries(files).find(([path]) => command.includes(path))?.[1];
  }
  const session = Object.assign(new Session('gw2', { shell() {} }), {
    facts: { get },
    gather: async () => {},
  });
  return planPaired(session, purpose, {
    goal: { tasks, previous, removes: () => !partial, variables: { relies } },
    context: { secrets: {}, addresses: [], peer: both ? { standby: false, interfaces: [] } : undefined },
    manifest: { history, inventory: { gateways: [{ name: 'gw1' }, { name: 'gw2' }] } },
    record: false,
  });
}
const summaries = ({ tasks }) => tasks.flatMap(({ changes }) => changes.map(({ summary }) => summary));

test.each([
  ['a change made alone', true, 'apply', applied, edited, {}],
  ['a change of some tags made alone', true, 'part', applied, [pools('new')], { partial: true }],
  ['a rollback, alone, of a run that reached both', true, 'return', edited, applied, {}],
  ['mending drift alone', false, 'apply', applied, applied, {}],
  ['looking for drift alone', false, 'inspect', applied, edited, {}],
  ['a change of both', false, 'apply', applied, edited, { both: true }],
  ['a later apply to both', false, 'apply', leading, applied, { both: true }],
  ['a later playbook of every role on both', false, 'apply', leading, applied, { both: true, partial: true }],
  [
    'a later playbook of one role on both',
    true,
    'part',
    leading,
    [pools('new')],
    { both: true, partial: true },
  ],
  ['later tags on both', true, 'part', leading, [pools('new')], { both: true, partial: true }],
  ['a later look at both', true, 'inspect', leading, applied, { both: true }],
  ['a rollback of the run made alone', false, 'return', leading, edited, { history: ['r1'] }],
  ['a rollback that passes it over', true, 'return', leading, [], { both: true, partial: true }],
  ['destroy', false, 'return', leading, [], {}],
])('after %s, whether it leads is %s', async (_, leads, purpose, previous, tasks, options) => {
  const planned = await plan(purpose, previous, tasks, options);
  expect(leadOf(planned.manifest.tasks) !== undefined).toBe(leads);
  const retimed = summaries(planned).filter((summary) => summary.includes('advskew'));
  const timing = leads ? 'advbase 0 advskew 239' : 'advbase 1 advskew 100';
  expect(retimed).toEqual(leads === (previous === leading) ? [] : [`set ${timing} on carp70`]);
});

const [STOP, UNSET] = ['stop syncing states', 'set net.inet.carp.preempt from 1 to 0'];
const PROMOTE = 'end the demotion that "failover" left';
const relies = { carp: true, preempt: true };

test.each([
  ['as it was', applied, {}, [STOP, UNSET]],
  ['after a failover', applied, { failover: true }, [PROMOTE, STOP, UNSET]],
  ['whose owner has added CARP', applied, { relies }, []],
  ['whose owner had CARP without pfsync before', [pfsync, carp], { relies }, [STOP]],
])('destroying a pair of the first release %s', async (_, previous, options, expected) => {
  const planned = await plan('return', previous, [], { both: true, ...options });
  expect(summaries(planned)).toEqual(['destroy carp70', ...expected]);
});

test('a failover outlasts a run that leaves CARP in place', async () => {
  expect(summaries(await plan('apply', applied, edited, { both: true, failover: true }))).not.toContain(
    PROMOTE,
  );
});
