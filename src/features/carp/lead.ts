// A gateway that is changed without its peer leads: it wins the elections until a run reaches both again.
import { bootCommands, type Lead } from '../../engine/modules/lead.ts';
import type { Task } from '../../engine/modules/task.ts';
import { PREEMPT, type Timing } from '../../openbsd/carp.ts';
import type { Interface } from '../../openbsd/ifconfig.ts';

const MARKER = 'lead';
const FIRST_ADVSKEW = 240;
/** With advbase 0 a backup waits for three of its own intervals. That must outlast a peer's, of up to 2 s. */
const LOWEST_ADVSKEW = 180;

/** A gateway as the run finds it. */
export interface Standing {
  /** From its manifest. */
  tasks: Task[];
  interfaces: Interface[];
  preempts: boolean;
  demoted: boolean;
  /** Whether it is the first in the inventory. */
  preferred: boolean;
  lastRun: string | undefined;
}

export const leadOf = (tasks: Task[]) =>
  tasks.find(({ module }) => module === 'lead')?.params as Lead | undefined;

export const isLeadTask = ({ module, params }: Task) =>
  module === 'lead' || (module === 'block' && (params as { marker?: string }).marker === MARKER);

export const isPreemptTask = ({ module, params }: Task) =>
  module === 'sysctl' && (params as { name: string }).name === PREEMPT;

export function leadTasks(lead: Lead): Task[] {
  const task = { role: 'carp', handler: false, notify: [], tags: ['carp'] };
  const content = [
    '# This gateway was changed without its peer, and stays master until an apply reaches both.',
    ...bootCommands(lead),
  ].join('\n');
  const block = { path: '/etc/rc.local', marker: MARKER, position: 'top', mode: '0644', content };
  return [
    { ...task, name: 'Stay ahead of the peer after a reboot', module: 'block', params: block },
    { ...task, name: 'Stay ahead of the peer that is left behind', module: 'lead', params: lead },
  ];
}

const ourTimings = (tasks: Task[]) =>
  tasks.flatMap(({ module, params }) => (module === 'carp' ? [params as Timing] : []));

/** The timing of each carp interface that there will be, were the gateway not leading. */
export function usualTimings(now: Pick<Standing, 'tasks' | 'interfaces'>, after: Task[]): Timing[] {
  const ours = [...ourTimings(now.tasks), ...ourTimings(after)].map(({ name }) => name);
  const noted = leadOf(now.tasks)?.usual ?? [];
  // An interface that balances load is left out, because it is meant to have two masters.
  const owners = now.interfaces.flatMap(({ name, carp }) =>
    carp?.vhids.length === 1 && !ours.includes(name)
      ? (noted.find((timing) => timing.name === name) ?? { ...carp, name })
      : [],
  );
  return [...ourTimings(after), ...owners].map(({ name, advbase, advskew }) => ({ name, advbase, advskew }));
}

/**
 * The peer may lead already, from an earlier run of its own. So the first gateway takes even advskews and the
 * second odd ones, and one that finds itself beaten goes to its next.
 */
function nextAdvskew({ tasks, interfaces, preferred, demoted }: Standing): number {
  const ours = ourTimings(tasks).map(({ name }) => name);
  const backup = interfaces.some(({ name, carp }) => ours.includes(name) && carp?.state === 'BACKUP');
  const current = leadOf(tasks)?.advskew;
  if (current === undefined) return FIRST_ADVSKEW - (!preferred ? 1 : backup ? 2 : 0);
  return backup && !demoted && current - 2 >= LOWEST_ADVSKEW ? current - 2 : current;
}

/** The lead for a gateway that is to have the tasks `after`. Undefined if it has no CARP, or none can be faster. */
export function takeLead(now: Standing, after: Task[]): Lead | undefined {
  const usual = usualTimings(now, after);
  if (ourTimings(after).length === 0 || usual.some(({ advbase }) => advbase === 0)) return undefined;
  const current = leadOf(now.tasks);
  return {
    advskew: nextAdvskew(now),
    usual,
    preempts: after.some(isPreemptTask) || (current?.preempts ?? now.preempts),
    since: current ? current.since : now.lastRun,
  };
}
