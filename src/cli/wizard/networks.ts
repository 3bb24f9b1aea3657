// A cluster on another network than the gateways' own addresses needs an interface, and their addresses there.
import type { Path } from '../../inventory/finding.ts';
import * as values from '../../inventory/values.ts';
import { contains } from '../../lib/address.ts';
import type { Data, DraftEdit } from './draft.ts';
import { surveyOf } from './gateway.ts';
import { askText } from './questions.ts';
import { remark } from './screen.ts';
import type { Step, WizardSession } from './session.ts';
import { linksOf } from './suggest.ts';

const section = 'Other networks';

/** A cluster that moves to a network takes the settings of a cluster that is there already, or starts without any. */
export function moveToNetwork(session: WizardSession, network: string): DraftEdit[] {
  const { cluster, draft } = session;
  const move: DraftEdit = [session.inCluster('network'), network];
  if (network === cluster.network || draft.data.clusters.length === 1) return [move];
  const neighbour = draft.data.clusters.find((other) => other.network === network);
  const keys = ['interface', 'gatewayAddresses'] as const;
  return [move, ...keys.map((key): DraftEdit => [session.inCluster(key), neighbour?.[key]])];
}

function otherNetworks({ gateways: [first], clusters }: Data): string[] {
  const networks = clusters.flatMap(({ network, gatewayAddresses, loadBalancer }) => {
    if (!network || !first?.address) return [];
    const away = clusters.length > 1 && loadBalancer !== false && !contains(network, first.address);
    return gatewayAddresses || away ? network : [];
  });
  return [...new Set(networks)];
}

async function linkOn(session: WizardSession, gateway: number, network: string) {
  const survey = await surveyOf(session, gateway);
  const link = linksOf(survey?.interfaces ?? []).find(({ address }) => contains(network, address));
  if (survey && !link)
    remark(`${survey.hostname} has no address in ${network} yet. Give it one before you apply.`);
  return link;
}

/** One answer goes to every cluster on the network. */
export function networkSteps(session: WizardSession): Step[] {
  const { draft } = session;
  const { clusters, gateways } = draft.data;
  return otherNetworks(draft.data).flatMap((network) => {
    const cluster = clusters.find((one) => one.network === network)!;
    const paths = (...keys: Path) =>
      clusters.flatMap((one, index) => (one.network === network ? [['clusters', index, ...keys]] : []));

    const device: Step = {
      section,
      label: `Interface on ${network}`,
      answer: cluster.interface,
      ask: async () =>
        askText(draft, {
          message: device.label,
          help: 'As ifconfig names it, like vlan20. On a pair it has the same name on both gateways.',
          initial: cluster.interface ?? (await linkOn(session, 0, network))?.interface,
          changes: (name) => paths('interface').map((path) => [path, name]),
          only: paths('interface'),
        }),
    };
    const addresses = gateways.flatMap(({ name }, index): Step[] => {
      if (!name) return [];
      const label = `Address of ${name} on ${network}`;
      const [answer, places] = [cluster.gatewayAddresses?.[name], paths('gatewayAddresses', name)];
      const ask = async () =>
        askText(draft, {
          message: label,
          help: "The gateway's own address on that network.",
          initial: answer ?? (await linkOn(session, index, network))?.address,
          changes: (address) => places.map((path) => [path, values.ofFamily(4, values.address)(address)]),
          only: places,
        });
      return [{ section, label, answer, ask }];
    });
    return [device, ...addresses];
  });
}
