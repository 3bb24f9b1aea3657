import { nodeList, showAddresses, words } from '../../inventory/shorthand.ts';
import * as values from '../../inventory/values.ts';
import { moveToNetwork } from './networks.ts';
import { contains, isIpv6 } from '../../lib/address.ts';
import { addressesOf, type Group, regroup, rename } from './nodes.ts';
import { askChoice, askText, type TextQuestion } from './questions.ts';
import type { WizardSession, Shape, Step } from './session.ts';
import { linksOf } from './suggest.ts';

const section = 'Cluster';

function textStep(session: WizardSession, answer: string | undefined, question: TextQuestion): Step {
  return {
    section,
    label: question.message,
    answer,
    ask: () => askText(session.draft, { ...question, initial: answer || question.initial }),
  };
}

/** Settles which cluster the next questions are about. */
export async function chooseCluster(session: WizardSession): Promise<void> {
  const choices = session.draft.data.clusters.map(({ name }, value) => ({ label: name!, value }));
  if (choices.length > 1)
    session.clusterIndex = await askChoice('Which cluster?', choices, session.clusterIndex);
  session.shape = undefined;
}

function identitySteps(session: WizardSession): Step[] {
  const { cluster, draft } = session;
  const [{ address } = {}] = draft.data.gateways;
  const onGateway = linksOf(session.interfaces).find((link) => link.address === address)?.network;
  const [first, ...others] = draft.data.clusters;
  const name = cluster.name ?? (others.length > 0 ? `ocp${others.length + 1}` : 'ocp');
  // The gateway's usual address must lie in the network of a cluster that is alone.
  const alone = others.length === 0 && !cluster.gatewayAddresses;
  return [
    textStep(session, cluster.name, {
      message: 'Cluster name',
      help: 'metadata.name in install-config.yaml.',
      initial: name,
      changes: (answer) => [[session.inCluster('name'), values.label(answer)]],
    }),
    textStep(session, cluster.baseDomain, {
      message: 'Base domain',
      help: `baseDomain in install-config.yaml. With example.com, the API is api.${name}.example.com.`,
      initial: first?.baseDomain,
      changes: (answer) => [[session.inCluster('baseDomain'), values.domain(answer)]],
    }),
    textStep(session, cluster.network, {
      message: 'Network',
      help: 'The network of the nodes, the VIPs and the gateway.',
      initial: first?.network ?? onGateway ?? (address && values.network(`${address}/24`)),
      changes: (answer) => moveToNetwork(session, values.network(answer)),
      only: [session.inCluster('network'), ...(alone ? [['gateways', 0, 'address']] : [])],
    }),
  ];
}

function subnetStep(session: WizardSession): Step {
  const { subnets = [] } = session.cluster;
  const step = textStep(session, subnets.map(({ network }) => network).join(', '), {
    message: 'Further subnets',
    help: 'Other networks that hold nodes, like 198.51.100.0/24; or "none".',
    optional: true,
    changes(answer) {
      const wanted = words(answer)
        .map(values.network)
        .map((network) => subnets.find((subnet) => subnet.network === network) ?? { network });
      return [[session.inCluster('subnets'), wanted.length > 0 ? wanted : undefined]];
    },
  });
  return { ...step, quiet: true };
}

/** The nodes of an IPv6-only cluster ask for names at each gateway's IPv6 address. */
function gatewayIpv6Steps(session: WizardSession): Step[] {
  const { network, gatewayAddresses } = session.cluster;
  if (!network || !isIpv6(network) || gatewayAddresses) return [];
  return session.draft.data.gateways.flatMap(({ name, address = '', address6 }, index) => {
    if (isIpv6(address)) return [];
    const held = session.surveys.get(index)?.interfaces.flatMap(({ addresses }) => addresses) ?? [];
    return textStep(session, address6, {
      message: `IPv6 address of ${name}`,
      help: `Its own address in ${network}.`,
      initial: held.find((one) => one.prefix < 128 && contains(network, one.address))?.address,
      changes: (answer) => [[['gateways', index, 'address6'], values.address(answer)]],
    });
  });
}

function shapeStep(session: WizardSession): Step {
  return {
    section,
    label: 'Kind of cluster',
    answer: session.shape,
    async ask() {
      session.shape = await askChoice<Shape>('Kind of cluster', [
        { label: 'Compact', hint: 'three nodes that do everything', value: 'compact' },
        { label: 'With workers', hint: 'a control plane, and workers', value: 'workers' },
        { label: 'Single node', value: 'single' },
      ]);
    },
  };
}

function groupStep(session: WizardSession, group: Group): Step {
  const { cluster, shape } = session;
  const example = (ending: string) => (cluster.network ?? '192.0.2.0/24').replace(/\d*\/\d+$/, ending);
  const single = shape === 'single' && cluster.nodes.length <= 1;
  const known = showAddresses(addressesOf(cluster, group));
  const complete = cluster.nodes.length > 0 && cluster.nodes.every(({ address, role }) => address && role);
  const changes = (answer: string) => regroup(cluster, session.inCluster('nodes'), group, answer);

  if (group === 'worker') {
    const open = cluster.nodes.flatMap(({ role, address }) =>
      role === 'control-plane' ? [] : (address ?? []),
    );
    return textStep(session, complete ? known : undefined, {
      message: 'Workers',
      help: `Addresses and ranges, like ${example('81-84')}; or "none".`,
      initial: showAddresses(open),
      optional: true,
      changes,
    });
  }
  const step = textStep(session, complete ? known : undefined, {
    message: single ? "The node's address" : 'Control plane',
    help: single ? `Like ${example('71')}.` : `Addresses and ranges, like ${example('71-73')}.`,
    initial: known,
    changes(answer) {
      if (single && nodeList(answer).length > 1)
        throw new values.BadValue('that is several nodes', 'give one address');
      return changes(answer);
    },
  });
  return { ...step, label: 'Control plane' };
}

/** Dual stack is set up in the file, but a node that is added here needs its second address. */
function ipv6Steps(session: WizardSession): Step[] {
  const { nodes, apiVip6, ingressVip6, network6 } = session.cluster;
  if (!apiVip6 && !ingressVip6) return [];
  return nodes.flatMap(({ name, address6 }, index) => {
    if (address6) return [];
    return textStep(session, undefined, {
      message: `IPv6 address of ${name}`,
      help: `An address in ${network6}.`,
      changes: (answer) => [[session.inCluster('nodes', index, 'address6'), values.address(answer)]],
    });
  });
}

export function clusterSteps(session: WizardSession): Step[] {
  const { cluster, shape } = session;
  const names = cluster.nodes.map(({ name, hostname }) => hostname ?? name).join(' ');
  const fresh = cluster.nodes.length === 0;
  const addresses = cluster.nodes.flatMap(({ address }) => address ?? []);
  const networkSteps = [...identitySteps(session), subnetStep(session), ...gatewayIpv6Steps(session)];
  // A cluster that holds its own VIPs needs no list of nodes.
  if (fresh && cluster.loadBalancer === false && cluster.apiVip)
    return [...networkSteps, { ...groupStep(session, 'control-plane'), quiet: true }];
  return [
    ...networkSteps,
    ...(fresh ? [shapeStep(session)] : []),
    groupStep(session, 'control-plane'),
    { ...groupStep(session, 'worker'), quiet: shape === 'compact' || shape === 'single' },
    textStep(session, names || undefined, {
      message: 'Node names',
      help: `For DNS, in the order ${showAddresses(addresses)}. Give each node's host name, with its domain if that is not the cluster's.`,
      changes: (answer) => rename(cluster, session.inCluster('nodes'), answer),
    }),
    ...ipv6Steps(session),
    {
      ...textStep(session, cluster.bootstrap, {
        message: 'Bootstrap host',
        help: 'Its address; or "none" for the Agent-based Installer, or a cluster that is installed.',
        initial: 'none',
        optional: true,
        changes(answer) {
          const keys = answer ? ['bootstrap'] : ['bootstrap', 'bootstrap6'];
          return keys.map((key) => [session.inCluster(key), answer ? values.address(answer) : undefined]);
        },
      }),
      // A single node can have a bootstrap host only behind VIPs.
      quiet: cluster.nodes.length === 1 && !cluster.ingressVip,
    },
  ];
}
