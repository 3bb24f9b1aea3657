// What a plan means, in sentences. The features speak for their own roles, and the rest comes from the steps.
import { holdsSecret } from '../../engine/modules/secrets.ts';
import { resourceId, type Task } from '../../engine/modules/task.ts';
import type { Manifest } from '../../engine/plan/manifest.ts';
import type { Effect } from '../../engine/plan/effect.ts';
import type { GatewayPlan } from '../../engine/plan/plan.ts';
import type { Session } from '../../engine/plan/session.ts';
import { isCheck } from '../../engine/plan/tasks.ts';
import {
  accessEffect,
  groupBy,
  lacking,
  listOf,
  serviceEffect,
  type Side,
  subject,
  type Transition,
} from '../../features/effects.ts';
import { features } from '../../features/index.ts';
import type { Inventory } from '../../inventory/schema.ts';
import { buildTopology } from '../../inventory/topology/topology.ts';
import type { Topology } from '../../inventory/topology/types.ts';
import type { OwnerSurvey } from '../apply/survey.ts';
import { inventoryOf, recordedInventory, sameJson } from '../gateways/applied.ts';
import { shownDifferences } from './fields.ts';

type Step = Transition['steps'][number];

const STEPS_SHOWN = 3;
const DAEMON_VERBS: Record<string, [string, string]> = {
  stop: ['stops', 'stop'],
  start: ['starts', 'start'],
  restart: ['restarts', 'restart'],
  reload: ['reloads', 'reload'],
};

/** A gateway with nothing applied has the shape of `other`, with every list empty. */
function emptied<T>(other: T): T {
  if (Array.isArray(other)) return [] as T;
  if (typeof other !== 'object' || other === null) return other;
  return Object.fromEntries(Object.entries(other).map(([key, value]) => [key, emptied(value)])) as T;
}

/** A gateway that was renamed is known by its address. */
function topologyOf(inventory: Inventory | undefined, name: string, address?: string): Topology | undefined {
  const { gateways = [] } = inventory ?? {};
  const gateway =
    gateways.find((one) => one.name === name) ?? gateways.find((one) => one.address === address);
  return inventory && gateway && buildTopology(inventory, gateway.name);
}

function sidesOf({ gateway, previous, manifest }: GatewayPlan, owners: OwnerSurvey, followed?: Inventory) {
  const next = topologyOf(followed ?? inventoryOf(gateway, manifest), gateway);
  const now = topologyOf(inventoryOf(gateway, previous), gateway, next?.gateway.address);
  const either = next ?? now;
  const side = ({ release, tasks }: Manifest, topology: Topology | undefined): Side => ({
    release,
    tasks,
    topology: topology ?? emptied(either!),
    openings: topology
      ? features.flatMap(({ name, ...feature }) => feature.openings?.(topology, owners.features[name]) ?? [])
      : [],
  });
  return either && { before: side(previous, now), after: side(manifest, next) };
}

function vipEffects({ before, after, steps }: Transition): string[] {
  if (!steps.some(({ task }) => task.module === 'address' || task.module === 'carp')) return [];
  const only = (these: Side, those: Side) =>
    lacking(these.topology.vips, those.topology.vips, ({ address }) => address).map(
      ({ address, purpose }) => `${address} (${purpose})`,
    );
  const [removed, added] = [only(before, after), only(after, before)];
  return [
    ...(removed.length > 0 ? [`the gateway gives up ${listOf(removed)}`] : []),
    ...(added.length > 0 ? [`the gateway takes on ${listOf(added)}`] : []),
  ];
}

/** `told` are the sentences so far. A feature may have said more exactly what becomes of its daemon. */
function daemonEffects(steps: Step[], told: Effect[]): string[] {
  return Object.entries(DAEMON_VERBS).flatMap(([action, [one, many]]) => {
    const names = steps
      // A step whose summary starts otherwise does that only if a gentler way fails.
      .flatMap(({ service, summary }) =>
        service?.action === action && summary.startsWith(action) ? service.name : [],
      )
      .filter((name) => !told.some(({ text }) => text.startsWith(`${name} ${one}`)));
    return names.length > 0 ? subject(names, one, many) : [];
  });
}

const summaries = (steps: Step[]) =>
  listOf(
    steps.map(({ summary }) => summary),
    STEPS_SHOWN,
  );

/** The steps that no difference between the two inventories explains. */
function otherEffects(steps: Step[], { previous }: GatewayPlan, newSecrets: string[]): Effect[] {
  const stored = new Map(previous.tasks.map((task) => [resourceId(task), task.params]));
  const asBefore = (task: Task) =>
    resourceId(task) !== undefined &&
    sameJson(task.params, stored.get(resourceId(task))) &&
    !(newSecrets.length > 0 && holdsSecret(JSON.stringify(task.params)));
  const repairs = steps.filter(({ task, removal }) => !removal && asBefore(task));
  const own = steps.filter((step) => !step.task.builtIn && !repairs.includes(step));
  const adopted = steps.filter(({ task }) => task.module === 'comment');
  const unjudged = [
    own.length > 0 && 'your own roles and templates',
    adopted.length > 0 && 'the lines that you made by hand',
    repairs.length > 0 && 'the drift that is repaired',
  ].filter((text) => text !== false);
  return [
    ...(newSecrets.length > 0 ? [`a new value for the secret ${listOf(newSecrets)}`] : []),
    ...(repairs.length > 0 ? [`drift is repaired: ${summaries(repairs)}`] : []),
    ...groupBy(own, ({ task }) => task.role).map((same) => `role ${same[0].task.role}: ${summaries(same)}`),
  ]
    .map(serviceEffect)
    .concat(
      unjudged.length > 0 ? accessEffect(`not judged here, so read the diffs: ${listOf(unjudged)}`) : [],
    );
}

/** `followed` is the inventory that the tasks were made from. After a run with --tags the manifest holds another. */
export function effectsOf(
  session: Session,
  plan: GatewayPlan,
  owners: OwnerSurvey,
  followed?: Inventory,
): Effect[] {
  if (!plan.changed) return [];
  const steps = plan.tasks.flatMap(({ task, removal, changes }) =>
    isCheck(task) ? [] : changes.map((change) => ({ ...change, task, removal })),
  );
  const sides = sidesOf(plan, owners, followed);
  const told = features.flatMap((feature) => {
    const own = steps.filter(({ task }) => task.role === (feature.traces?.role ?? feature.name));
    if (!sides || own.length === 0) return [];
    return feature.effects?.({ ...sides, steps: own }, owners.features[feature.name]) ?? [];
  });
  const secrets = session.payloads.secrets(plan.secrets);
  const newSecrets = Object.entries(session.state.secrets).flatMap(([name, value]) =>
    Object.hasOwn(secrets, name) && secrets[name] !== value ? name : [],
  );
  const [before, after] = [plan.previous, plan.manifest].map(recordedInventory);
  const effects = [
    ...told,
    ...[...(sides ? vipEffects({ ...sides, steps }) : []), ...daemonEffects(steps, told)].map(serviceEffect),
    ...otherEffects(steps, plan, newSecrets),
    ...(before && after ? shownDifferences(before, after) : []).map((text): Effect => ({
      topic: 'inventory',
      text,
    })),
  ];
  const fallback = serviceEffect(summaries(steps) || 'nothing that the gateway does changes');
  return effects.some(({ topic }) => topic === 'service') ? effects : [fallback, ...effects];
}
