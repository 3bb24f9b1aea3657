// Which faults strike at which points.
import { GATEWAY_FAULTS, TOOL_FAULTS } from './faults.js';
import { isInRestore } from './trap.js';

const [atGateway, atTool] = [GATEWAY_FAULTS, TOOL_FAULTS].map(Object.keys);
const inTurn = (faults, index) => faults[index % faults.length];

function faultsAt(point, index) {
  if (isInRestore(point)) return [inTurn(atGateway, index), inTurn(atTool, index)];
  // The tool does the same during every step, so its own faults take turns there.
  return [...atGateway, ...(/^(step|validate)/.test(point) ? [inTurn(atTool, index)] : atTool)];
}

/**
 * At every other point a silence outlasts the tool's patience.
 * At two of five the system's ssh carries the run.
 */
export const casesOf = (points) =>
  points.flatMap((where, index) => {
    const how = { lasting: index % 2 === 1, systemSsh: index % 5 < 2 };
    return faultsAt(where.point, index).map((fault) => ({ ...where, ...how, fault }));
  });
