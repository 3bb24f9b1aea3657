import { checkUnbound } from '../../../src/features/unbound/checks.ts';
import { handMadeDns } from '../../../src/features/unbound/hand-made.ts';
import { buildTopology } from '../../../src/inventory/topology/topology.ts';
import { describeProblem } from '../../../src/lib/errors.ts';
import { ownerOf } from '../../../src/operations/apply/survey.ts';
import { compact } from '../../inventory/topology/inventories.ts';
import { render } from '../../roles/render.ts';
import { gateway, surveyOf, UNBOUND } from '../gateway.ts';

export const OURS = '/var/unbound/etc/ocpgw.conf';

/** What becomes of an inventory on a gateway whose unbound.conf has these lines after `server:`. */
export function router(lines, inventory = compact()) {
  const facts = gateway({ [UNBOUND]: ['server:', ...lines, ''].join('\n') });
  const subject = { topology: buildTopology(inventory, 'gw1'), facts, owner: ownerOf(facts), tasks: [] };
  const { tasks, text } = render(inventory, surveyOf(facts));
  return {
    tasks,
    problems: checkUnbound(subject).map(describeProblem),
    handMade: handMadeDns(subject).map(({ line }) => line),
    /** What follows a keyword in a file of ours, less its quotes. */
    values: (keyword, path = OURS) =>
      (text(path)?.match(new RegExp(`(?<=\\t${keyword}: ).*`, 'g')) ?? []).map((line) =>
        line.replaceAll('"', ''),
      ),
  };
}
