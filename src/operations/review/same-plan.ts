// Plans again, and refuses unless the result is the plan that was saved.
import type { GatewayPlan } from '../../engine/plan/plan.ts';
import type { Session } from '../../engine/plan/session.ts';
import { snapshots } from '../../engine/plan/store.ts';
import { lacking, listOf } from '../../features/effects.ts';
import { type Problem, Refusal } from '../../lib/errors.ts';
import { type ApplyOptions, type Desired, planApply } from '../apply/apply.ts';
import { forEachGateway } from '../gateways/sessions.ts';
import { digestsOf, inputDigests, type Sign, signerOf } from './digests.ts';
import { documentOf } from './document.ts';
import { PLAN_AGAIN, type SavedPlan, sealOf } from './saved-plan.ts';

const SINCE = 'since the plan was made';

const partOf = (saved: SavedPlan, gateway: string) => saved.gateways.find(({ name }) => name === gateway);

function inputProblems(saved: SavedPlan, { gateway }: Session, desired: Desired, sign: Sign): Problem[] {
  const then = partOf(saved, gateway)?.digests;
  const now = inputDigests(desired, sign);
  if (then && then.gateway !== now.gateway)
    return [
      { place: gateway, cause: `the gateway is another machine, or its host keys have changed ${SINCE}` },
    ];
  if (then && saved.seals[gateway] !== sealOf(saved, sign))
    return [{ cause: 'the saved plan has been edited or damaged since it was made' }];
  const detail = saved.commit && `the plan was made at commit ${saved.commit}`;
  return [
    ...(then?.inventory !== now.inventory ? [{ cause: `the inventory has changed ${SINCE}`, detail }] : []),
    ...(then && then.roles !== now.roles
      ? [{ cause: `the roles or their templates have changed ${SINCE}`, detail }]
      : []),
  ];
}

async function lastRun(session: Session): Promise<string> {
  await session.gather([snapshots]);
  const last = session.facts.get(snapshots).findLast(({ state }) => state === 'confirmed');
  return last
    ? `; its last run is ${last.id}, ${last.command} by ${last.operator ?? last.who} at ${last.when}`
    : '';
}

async function planProblems(
  saved: SavedPlan,
  session: Session,
  plan: GatewayPlan,
  desired: Desired,
  sign: Sign,
) {
  const { digests: then, changes: reviewed } = partOf(saved, plan.gateway)!;
  const now = digestsOf(session, plan, desired, sign);
  const differing = (kind: 'files' | 'secrets') =>
    Object.keys(then[kind]).filter((name) => name in now[kind] && now[kind][name] !== then[kind][name]);
  const moved = (how: string, detail?: string): Problem[] => [
    { place: plan.gateway, cause: `the gateway has changed ${SINCE}${how}`, detail },
  ];

  if (then.manifest !== now.manifest) return moved(await lastRun(session));
  if (differing('files').length > 0) return moved(`, in ${listOf(differing('files'))}`);
  if (differing('secrets').length > 0)
    return [
      { cause: `the secret ${listOf(differing('secrets'))} has another value than when the plan was made` },
    ];
  if (then.steps === now.steps) return [];
  const [before = [], after = []] = [reviewed, documentOf(plan).changes].map((changes) =>
    changes.map(({ summary }) => summary),
  );
  const steps = [
    ...lacking(after, before).map((summary) => `not in the plan: ${summary}`),
    ...lacking(before, after).map((summary) => `no longer needed: ${summary}`),
  ];
  return moved(', and needs other steps', steps.join('\n') || undefined);
}

function refuseAny(problems: Problem[]): void {
  const distinct = new Map(problems.map((problem) => [JSON.stringify(problem), problem]));
  if (distinct.size > 0)
    throw new Refusal([...distinct.values()].map((one) => ({ ...one, fix: PLAN_AGAIN })));
}

export async function planAsSaved(
  saved: SavedPlan,
  sessions: Session[],
  desired: Desired,
  options: ApplyOptions,
): Promise<GatewayPlan[]> {
  const signers = await forEachGateway(sessions, (session) => signerOf(session, saved.salt));
  refuseAny(sessions.flatMap((session, index) => inputProblems(saved, session, desired, signers[index]!)));
  const plans = await planApply(sessions, desired, options);
  const problems = plans.map((plan, index) =>
    planProblems(saved, sessions[index]!, plan, desired, signers[index]!),
  );
  refuseAny((await Promise.all(problems)).flat());
  return plans;
}
