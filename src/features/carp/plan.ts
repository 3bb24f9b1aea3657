// Adds to a plan what no role can know: which gateway must lead, and which CARP settings the owner needs.
import { isDeepStrictEqual } from 'node:util';
import type { Lead } from '../../engine/modules/lead.ts';
import { resourceId, type Task } from '../../engine/modules/task.ts';
import { type GatewayPlan, planGateway, plannedChange, type PlanRequest } from '../../engine/plan/plan.ts';
import type { Session } from '../../engine/plan/session.ts';
import type { Goal } from '../../engine/plan/tasks.ts';
import type { Inventory } from '../../inventory/schema.ts';
import { PREEMPT } from '../../openbsd/carp.ts';
import { carpDemotion, interfaces } from '../../openbsd/ifconfig.ts';
import { sysctlValue } from '../../openbsd/sysctl.ts';
import { endFailover, failedOver } from './demotion.ts';
import { isLeadTask, isPreemptTask, leadOf, leadTasks, takeLead, usualTimings } from './lead.ts';
import { carpTasks } from './variables.ts';

/**
 * `apply` runs all of the inventory's roles, and `part` only some roles or tags.
 * `return` goes to an earlier manifest, or the empty one.
 * `inspect` only looks for drift, and a lead is none.
 */
export type Purpose = 'apply' | 'part' | 'return' | 'inspect';

/** The first release recorded pfsync and preemption without `keepIf`. It set preemption only if the owner had no CARP. */
function withKeepIf(tasks: Task[]): Task[] {
  const isPfsync = ({ module, params }: Task) =>
    module === 'pfsync' || (params as { path?: string }).path === '/etc/hostname.pfsync0';
  return tasks.map((task) => {
    if (task.keepIf !== undefined) return task;
    if (isPreemptTask(task)) return { ...task, keepIf: 'relies.preempt' };
    return isPfsync(task) ? { ...task, keepIf: 'relies.carp', reliedOn: !tasks.some(isPreemptTask) } : task;
  });
}

/** The request with this lead, or with none. A lead that ends gives each interface the timing that the goal has for it. */
function withLead({ facts }: Session, request: PlanRequest, lead: Lead | undefined): PlanRequest {
  const { goal } = request;
  const led = lead !== undefined || leadOf(goal.previous) !== undefined;
  const own = goal.tasks
    .filter((task) => !isLeadTask(task))
    .map((task) =>
      led && task.module === 'carp' ? { ...task, params: { ...(task.params as object), led } } : task,
    );
  const previous = withKeepIf(goal.previous).map((task) => {
    if (task.module !== 'lead') return task;
    const old = task.params as Lead;
    const wanted = usualTimings({ tasks: goal.previous, interfaces: facts.get(interfaces) }, own);
    const usual = old.usual.map((timing) => wanted.find(({ name }) => name === timing.name) ?? timing);
    return { ...task, params: { ...old, usual } };
  });
  const removes = (task: Task) => isLeadTask(task) || goal.removes(task);
  return {
    ...request,
    goal: { ...goal, tasks: [...own, ...(lead ? leadTasks(lead) : [])], previous, removes },
  };
}

/** Whether the gateway will be configured otherwise than it was. Repairing its drift does not put it ahead of its peer. */
function bringsNews(
  { state }: Session,
  { manifest, tasks: planned }: GatewayPlan,
  { goal, context }: PlanRequest,
): boolean {
  const settings = (tasks: Task[]) =>
    new Map(
      tasks
        .filter((task) => resourceId(task) && !isLeadTask(task))
        .map((task) => [resourceId(task), JSON.parse(JSON.stringify(task.params)) as unknown]),
    );
  return (
    planned.some(({ changes }) => changes.length > 0) &&
    (!isDeepStrictEqual(settings(manifest.tasks), settings(goal.previous)) ||
      !isDeepStrictEqual(context.secrets, state.secrets))
  );
}

async function planLeading(
  session: Session,
  request: PlanRequest,
  without: GatewayPlan,
): Promise<GatewayPlan> {
  const { gateway, facts, state } = session;
  await session.gather([carpDemotion, sysctlValue(PREEMPT), failedOver]);
  const [first, second] = (request.manifest.inventory as Inventory).gateways.map(({ name }) => name);
  const peer = (first === gateway ? second : first) ?? 'its peer';
  const lead = takeLead(
    {
      tasks: request.goal.previous,
      interfaces: facts.get(interfaces),
      preempts: facts.get(sysctlValue(PREEMPT)) === '1',
      demoted: facts.get(carpDemotion) > 0,
      preferred: first === gateway,
      lastRun: state.manifest.history.at(-1),
    },
    without.manifest.tasks,
  );
  const plan = lead ? await planGateway(session, withLead(session, request, lead)) : without;
  const when = facts.get(failedOver) ? ' after "ocpgw-provision failover --restore",' : '';
  plan.warnings.push(
    lead
      ? `${gateway}: ${peer} is left behind, so ${gateway} will hold the VIPs, and any carp address of your own,${when} until an apply reaches both`
      : `${gateway}: with advbase 0 it cannot advertise faster than ${peer}, which may hold the VIPs with its older configuration; demote ${peer} with "ifconfig -g carp carpdemote"`,
  );
  return plan;
}

const removesAny = (goal: Goal) => goal.previous.some((task) => goal.removes(task));

/** The lead that the gateway has afterwards, unless the run puts it further ahead. */
function standingLead({ goal, context }: PlanRequest, purpose: Purpose): Lead | undefined {
  const { tasks, previous } = goal;
  // If a rollback leaves this gateway alone, it keeps its lead.
  if (purpose === 'return') return leadOf(removesAny(goal) ? tasks : previous);
  const keepsCarp = carpTasks([...tasks, ...previous.filter((task) => !goal.removes(task))]).length > 0;
  const reunites = context.peer !== undefined && purpose === 'apply';
  return keepsCarp && !reunites ? leadOf(previous) : undefined;
}

export async function planPaired(
  session: Session,
  purpose: Purpose,
  request: PlanRequest,
): Promise<GatewayPlan> {
  const { goal, context, manifest } = request;
  const plan = await planGateway(session, withLead(session, request, standingLead(request, purpose)));
  if (carpTasks(plan.manifest.tasks).length === 0) {
    // The demotion belongs to the whole carp group, so it would outlast our interfaces.
    const last = plan.tasks.findLast(({ task, removal }) => removal && task.module === 'carp');
    if (last && session.facts.get(failedOver)) last.changes.push(plannedChange(session, endFailover));
    return plan;
  }
  const lead = leadOf(goal.previous);
  const backInStep = purpose === 'return' && lead !== undefined && manifest.history.at(-1) === lead.since;
  const ahead = !context.peer && purpose !== 'inspect' && !backInStep && bringsNews(session, plan, request);
  return ahead ? planLeading(session, request, plan) : plan;
}
