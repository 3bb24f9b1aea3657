// What can be added from the review. Each asks its own questions; the steps that it opens are asked afterwards.
import { namesOf, nodeList, takeName } from '../../inventory/shorthand.ts';
import * as values from '../../inventory/values.ts';
import type { Role } from '../../inventory/schema.ts';
import { chooseCluster } from './cluster.ts';
import { addGateway } from './pair.ts';
import { askChoice, askText, type Choice } from './questions.ts';
import type { Step, WizardSession } from './session.ts';

/** It returns the labels of the steps that need no new answer. `steps` gives the steps as they are at that moment. */
export type Addition = (session: WizardSession, steps: () => Step[]) => Promise<Set<string>>;

export const labelsOf = (steps: Step[]) => new Set(steps.map(({ label }) => label));

const addNode: Addition = async (session, steps) => {
  await chooseCluster(session);
  const settled = labelsOf(steps());
  const { cluster, draft } = session;
  const at = session.inCluster('nodes', cluster.nodes.length);
  const role = await askChoice<Role>('Role', [
    { label: 'Worker', value: 'worker' },
    { label: 'Control plane', value: 'control-plane' },
    { label: 'Infra', value: 'infra' },
  ]);
  const name = takeName(cluster.name!, role, new Set(cluster.nodes.map((node) => node.name)));
  await askText(draft, {
    message: "The node's address",
    help: `An address in ${cluster.network}.`,
    changes(answer) {
      const [node, ...more] = nodeList(answer);
      if (!node || more.length > 0) throw new values.BadValue('that is not one node', 'give one address');
      return [[at, { name: node.name ?? name, address: node.address, role }]];
    },
  });
  await askText(draft, {
    message: "The node's name",
    help: "Its host name, with its domain if that is not the cluster's.",
    initial: cluster.nodes.at(-1)!.name,
    changes(answer) {
      const [called] = namesOf([values.domain(answer)], `${cluster.name}.${cluster.baseDomain}`);
      return (['name', 'hostname'] as const).map((key) => [[...at, key], called![key]]);
    },
  });
  return settled;
};

/** The plan finds free vhids for its VIPs, so the questions about CARP are not asked again. */
const addCluster: Addition = (session, steps) => {
  session.clusterIndex = session.draft.data.clusters.length;
  session.shape = undefined;
  session.draft.commit([[session.inCluster(), { nodes: [] }]]);
  const shared = steps().filter(({ section }) => section !== 'Cluster' && section !== 'Virtual addresses');
  return Promise.resolve(labelsOf(shared));
};

const addSecondGateway: Addition = (session, steps) => {
  const settled = labelsOf(steps());
  addGateway(session);
  return Promise.resolve(settled);
};

export function additions({ draft }: WizardSession): Choice<Addition>[] {
  const gateway = { label: 'Add a second gateway', hint: 'makes a CARP pair', value: addSecondGateway };
  return [
    { label: 'Add a node', value: addNode },
    { label: 'Add a cluster', hint: 'on the same network, or another', value: addCluster },
    ...(draft.data.gateways.length === 1 ? [gateway] : []),
  ];
}
