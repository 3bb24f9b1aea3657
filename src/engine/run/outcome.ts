// Describes a run that did not succeed. The class of the error becomes the exit status, so it must be true.
import {
  Failure,
  Interrupted,
  messageOf,
  OutcomeUnknown,
  type Problem,
  Refusal,
  RolledBack,
} from '../../lib/errors.ts';
import type { GatewayPlan } from '../plan/plan.ts';
import { stuckProblem } from './recovery.ts';
import type { Run } from './run.ts';
import type { Outcome } from './types.ts';

function unknownProblem({ gateway, id, timer, directory }: Run): Problem {
  return {
    place: gateway,
    cause: `cannot be reached, so what became of run ${id} is not known`,
    fix: [
      `unless the run was confirmed, the gateway restores its snapshot by itself within ${timer.seconds} s, or when it boots`,
      'when it answers again, run "ocpgw-provision snapshots" to see which, and "ocpgw-provision apply" to go on',
      `from its console: sh ${directory}/transaction.sh settle`,
    ].join('\n'),
  };
}

function outcomeProblems(run: Run, outcome: Outcome): Problem[] {
  const place = run.gateway;
  const edits = run.edits.map((cause) => ({ place, cause }));
  const but = edits.length > 0 ? ', but for what was edited meanwhile' : '';
  const problems = {
    untouched: [],
    restored: [{ place, cause: `rolled back: it is as it was before run ${run.id}${but}` }],
    confirmed: [{ place, cause: `has kept run ${run.id}`, fix: 'run this again, to be sure of the rest' }],
    stuck: [stuckProblem(place, run.id)],
    unknown: [unknownProblem(run)],
  };
  return [...problems[outcome], ...edits];
}

function irreversibleProblems(plans: GatewayPlan[]): Problem[] {
  return plans.flatMap(({ gateway, tasks }) =>
    tasks
      .filter(({ changes }) => changes.some(({ irreversible }) => irreversible))
      .map(({ task }) => ({
        place: gateway,
        cause: `if "${task.name}" ran, it has not been undone`,
      })),
  );
}

export function describeFailure(
  error: unknown,
  outcomes: { run: Run; outcome: Outcome }[],
  plans: GatewayPlan[],
) {
  const causes = error instanceof Failure ? error.problems : [{ cause: messageOf(error) }];
  const some = (...wanted: Outcome[]) => outcomes.some(({ outcome }) => wanted.includes(outcome));
  const problems = [
    ...causes,
    ...outcomes.flatMap(({ run, outcome }) => outcomeProblems(run, outcome)),
    ...(some('restored') ? irreversibleProblems(plans) : []),
  ];
  if (some('unknown', 'stuck', 'confirmed')) return new OutcomeUnknown(problems);
  if (error instanceof Interrupted) return new Interrupted(problems);
  return some('restored') ? new RolledBack(problems) : new Refusal(problems);
}

export function divided(master: Run, standby: Run, outcome: Outcome = 'unknown'): OutcomeUnknown {
  return new OutcomeUnknown([
    {
      cause: `the confirmation of run ${master.id} reached ${master.gateway} and not ${standby.gateway}`,
      fix: [
        `${master.gateway} keeps the change; ${standby.gateway} reverts alone, and keeps down any carp interface that would be a second master`,
        'run the same command again to bring them together',
      ].join('\n'),
    },
    ...outcomeProblems(standby, outcome),
  ]);
}
