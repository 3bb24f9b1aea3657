import { Refusal } from '../../lib/errors.ts';
import { type Addition, additions, labelsOf } from './add.ts';
import { chooseCluster, clusterSteps } from './cluster.ts';
import { type Data, Draft } from './draft.ts';
import { draw } from './drawing.ts';
import { currentText, draftOf, ensurePassword, requireWritable, saveInventory } from './file.ts';
import { gatewaySteps } from './gateway.ts';
import { networkSteps } from './networks.ts';
import { carpSteps, pairStep } from './pair.ts';
import { askChoice, type Choice } from './questions.ts';
import { fold, heading, paint, remark, say } from './screen.ts';
import { WizardSession, type Step } from './session.ts';
import { vipSteps } from './vips.ts';

export type Ending = 'apply' | 'save' | 'quit';

/** The steps that apply to the answers so far, in the order of asking. */
function stepsOf(session: WizardSession): Step[] {
  const second = session.draft.data.gateways.length > 1 ? gatewaySteps(session, 1) : [];
  return [
    ...gatewaySteps(session, 0),
    pairStep(session),
    ...second.slice(0, -1),
    // Until a gateway has its addresses on the other networks, the rules expect its usual address to lie in them.
    ...networkSteps(session),
    ...second.slice(-1),
    ...clusterSteps(session),
    ...vipSteps(session),
    ...carpSteps(session),
  ];
}

/** Asks every open question. An answer can add further steps, or remove some. */
async function askOpenSteps(session: WizardSession, settled: Set<string>): Promise<void> {
  let section: string | undefined;
  for (;;) {
    const steps = stepsOf(session);
    for (const label of settled) if (!steps.some((step) => step.label === label)) settled.delete(label);
    const step = steps.find(({ label, quiet }) => !quiet && !settled.has(label));
    if (!step) return;
    if (step.section !== section) heading((section = step.section));
    await step.ask();
    settled.add(step.label);
  }
}

async function changeAnswer(session: WizardSession): Promise<void> {
  await chooseCluster(session);
  const steps = stepsOf(session);
  const choices = steps.map((step) => ({ label: step.label, hint: step.answer || 'none', value: step }));
  const step = await askChoice<Step | undefined>('Which answer?', [
    ...choices,
    { label: 'Back', value: undefined },
  ]);
  await step?.ask();
  await askOpenSteps(session, labelsOf(steps));
}

async function review(session: WizardSession, editing: boolean): Promise<Ending> {
  for (;;) {
    const { draft, path } = session;
    const { findings } = draft;
    heading('Review');
    say(`${draw(draft.data)}\n`);
    for (const { cause, fix } of findings.slice(0, 8)) say(paint('red', fold(`✖ ${cause}: ${fix}`)));

    const untouched = editing && draft.history.length === 0;
    const offline = [...session.surveys.values()].includes(null);
    const saving: Choice<Ending>[] = [
      {
        label: untouched ? 'Plan and apply' : 'Save, plan and apply',
        hint: 'shows the plan, and asks first',
        value: 'apply',
      },
      ...(untouched ? [] : [{ label: 'Save', hint: `only writes ${path}`, value: 'save' as const }]),
    ];
    const next = await askChoice<Ending | 'change' | Addition>(
      'What next?',
      [
        ...(findings.length === 0 ? saving : []),
        { label: 'Change an answer', value: 'change' },
        ...additions(session),
        { label: untouched ? 'Quit' : 'Quit without saving', value: 'quit' },
      ],
      untouched ? 'change' : offline ? 'save' : 'apply',
    );
    if (next === 'change') await changeAnswer(session);
    else if (typeof next === 'string') return next;
    else await askOpenSteps(session, await next(session, () => stepsOf(session)));
  }
}

/** Nothing is written before the last question is answered. `imported` is a cluster to start from. */
export async function runWizard(path: string, imported?: Data['clusters'][number]): Promise<Ending> {
  requireWritable(path);
  const original = currentText(path);
  if (original !== undefined && imported) {
    throw new Refusal({
      place: path,
      cause: 'the inventory already exists',
      fix: 'leave out --from, or name a new file',
    });
  }
  const blank = { version: 1, gateways: [{}], clusters: [imported ?? { nodes: [] }] };
  const session = new WizardSession(
    path,
    original === undefined ? new Draft(blank) : draftOf(original, path),
  );
  say(paint('bold', original === undefined ? `A new inventory: ${path}` : `Editing ${path}`));
  remark('Enter takes the suggestion. Ctrl-C leaves, and writes nothing.');
  try {
    if (original === undefined) {
      await askOpenSteps(session, labelsOf(stepsOf(session).filter(({ answer }) => answer !== undefined)));
    }
    const ending = await review(session, original !== undefined);
    if (ending === 'quit' || session.draft.history.length === 0) return ending;

    saveInventory(path, session.draft, original);
    say(`\n${paint('green', '✔')} Wrote ${path}`);
    const secret = ensurePassword(path, session.draft.data);
    if (secret?.made)
      say(
        `${paint('green', '✔')} Wrote a new CARP password to ${secret.name}, for your eyes only (mode 0600)`,
      );
    if (secret?.ignored) say(`${paint('green', '✔')} Listed ${secret.name} in the .gitignore beside it`);
    return ending;
  } finally {
    session.close();
  }
}
