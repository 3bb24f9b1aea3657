// A cluster on another network than the gateways' own addresses needs an interface, and their addresses there.
import type { Path } from '../../inventory/finding.ts';
import * as values from '../../inventory/values.ts';
import { contains, isIpv6 } from '../../lib/address.ts';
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

/** A network on which the inventory gives the gateways' addresses: a cluster's own, or one of its subnets. */
interface Place {
  path: Path;
  network: string;
  interface?: string | undefined;
  gatewayAddresses?: Record<string, string> | undefined;
}

function placesOf({ gateways: [first], clusters }: Data): Place[] {
  const usual = first?.address;
  const isAway = (network: string) =>
    usual !== undefined && isIpv6(network) === isIpv6(usual) && !contains(network, usual);
  return clusters.flatMap((cluster, index) => {
    const { network, gatewayAddresses, loadBalancer, subnets = [] } = cluster;
    if (!network) return [];
    const path = ['clusters', index];
    const needed = clusters.length > 1 && loadBalancer !== false && isAway(network);
    return [
      ...(gatewayAddresses || needed ? [{ ...cluster, network, path }] : []),
      ...subnets.flatMap((subnet, at) =>
        subnet.gatewayAddresses ? { ...subnet, path: [...path, 'subnets', at] } : [],
      ),
    ];
  });
}

async function linkOn(session: WizardSession, gateway: number, network: string) {
  const survey = await surveyOf(session, gateway);
  const link = linksOf(survey?.interfaces ?? []).find(({ address }) => contains(network, address));
  if (survey && !link && !isIpv6(network))
    remark(`${survey.hostname} has no address in ${network} yet. Give it one before you apply.`);
  return link;
}

/** One answer goes to every cluster on the network. */
export function networkSteps(session: WizardSession): Step[] {
  const { draft } = session;
  const all = placesOf(draft.data);
  return [...new Set(all.map(({ network }) => network))].flatMap((network) => {
    const here = all.filter((one) => one.network === network);
    const place = here[0]!;
    const paths = (...keys: Path) => here.map(({ path }) => [...path, ...keys]);

    const device: Step = {
      section,
      label: `Interface on ${network}`,
      answer: place.interface,
      ask: async () =>
        askText(draft, {
          message: device.label,
          help: 'As ifconfig names it, like vlan20. On a pair it has the same name on both gateways.',
          initial: place.interface ?? (await linkOn(session, 0, network))?.interface,
          changes: (name) => paths('interface').map((path) => [path, name]),
          only: paths('interface'),
        }),
    };
    const addresses = draft.data.gateways.flatMap(({ name }, index): Step[] => {
      if (!name) return [];
      const label = `Address of ${name} on ${network}`;
      const [answer, places] = [place.gatewayAddresses?.[name], paths('gatewayAddresses', name)];
      const ask = async () =>
        askText(draft, {
          message: label,
          help: "The gateway's own address on that network.",
          initial: answer ?? (await linkOn(session, index, network))?.address,
          changes: (address) => places.map((path) => [path, values.address(address)]),
          only: places,
        });
      return [{ section, label, answer, ask }];
    });
    return [device, ...addresses];
  });
}
