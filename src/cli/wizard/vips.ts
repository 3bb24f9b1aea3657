import * as values from '../../inventory/values.ts';
import type { DraftEdit, Data } from './draft.ts';
import { surveyOf } from './gateway.ts';
import { askChoice, askText } from './questions.ts';
import { meanwhile } from './screen.ts';
import type { WizardSession, Step } from './session.ts';
import { nearbyAddresses } from './suggest.ts';

const section = 'Virtual addresses';
const CANDIDATES = 12;

const VIPS = {
  apiVip: { message: 'API VIP', names: 'api and api-int' },
  ingressVip: { message: 'Ingress VIP', names: '*.apps; it may be the API VIP again' },
};

/** Every address that the inventory mentions, wherever it does. */
function mentioned(data: Data): string[] {
  return JSON.stringify(data).match(/\d+\.\d+\.\d+\.\d+|[\da-f]+:[\da-f:]+/g) ?? [];
}

function onGateways(session: WizardSession): string[] {
  return session.interfaces.flatMap(({ addresses }) => addresses.map(({ address }) => address));
}

async function freeAddress(session: WizardSession): Promise<string | undefined> {
  const { cluster, draft } = session;
  const survey = await surveyOf(session, 0);
  const taken = new Set([...mentioned(draft.data), ...onGateways(session)]);
  const nearby = nearbyAddresses(
    cluster.network!,
    cluster.nodes[0]?.address ?? cluster.apiVip!,
    taken,
    CANDIDATES,
  );
  const busy = survey ? await meanwhile('Looking for a free address', survey.answering(nearby)) : {};
  return nearby.find((address) => !busy[address]);
}

/** Objects to an address that another host has. `trusted` ones are not asked about. */
export function inUse(session: WizardSession, ...trusted: (string | undefined)[]) {
  return async (answer: string): Promise<string | undefined> => {
    if (answer === '' || [...trusted, ...onGateways(session)].includes(answer)) return undefined;
    const mac = (await session.surveys.get(0)?.answering([answer]))?.[answer];
    return mac && `another host (${mac}) answers for ${answer}: choose an unused address`;
  };
}

/** A VIP's vhid follows it to its new address, and goes when the VIP does. */
export function followVhid({ carp }: Data, from: string | undefined, to: string | undefined): DraftEdit[] {
  const pinned = carp?.vips?.map(({ address }) => address) ?? [];
  if (!from || from === to || !pinned.includes(from)) return [];
  const path = ['carp', 'vips', pinned.indexOf(from)];
  return [to && !pinned.includes(to) ? [[...path, 'address'], to] : [path, undefined]];
}

async function askVip(session: WizardSession, key: keyof typeof VIPS): Promise<void> {
  const { cluster, draft } = session;
  const current = cluster[key];
  const ours = cluster.loadBalancer !== false;
  if (ours) await surveyOf(session, 0);
  const initial = current ?? (await freeAddress(session));
  const shared = cluster.apiVip === cluster.ingressVip;
  const checked = !current && initial && session.surveys.get(0) ? ` Nothing answers on ${initial} now.` : '';
  await askText(draft, {
    message: VIPS[key].message,
    help: `${ours ? 'An unused address, outside any DHCP range,' : "Your load balancer's address"} for ${VIPS[key].names}.${checked}`,
    initial,
    changes(answer) {
      const vip = values.address(answer);
      return [[session.inCluster(key), vip], ...(shared ? [] : followVhid(draft.data, current, vip))];
    },
    ...(ours ? { onEnter: inUse(session, initial, cluster.apiVip) } : {}),
  });
}

async function askDirect(session: WizardSession): Promise<void> {
  const { cluster, draft } = session;
  const direct = await askChoice(
    'The names point at',
    [
      { label: 'The node itself', hint: 'DNS only; enough for a single node', value: true },
      { label: 'VIPs on the gateway', hint: 'they stay the same when the cluster grows', value: false },
    ],
    cluster.nodes.length === 1 && !cluster.apiVip,
  );
  draft.commit([[session.inCluster('loadBalancer'), direct ? false : undefined]]);
  for (const key of direct ? (['apiVip', 'ingressVip', 'apiVip6', 'ingressVip6'] as const) : []) {
    draft.commit([...followVhid(draft.data, cluster[key], undefined), [session.inCluster(key), undefined]]);
  }
}

export function vipSteps(session: WizardSession): Step[] {
  const { cluster } = session;
  const direct = cluster.loadBalancer === false && !cluster.apiVip;
  const choice: Step = {
    section,
    // Changing the label makes the wizard ask again, as a single node that has grown needs VIPs.
    label: cluster.nodes.length === 1 ? 'The names point at' : 'The names of several nodes point at',
    answer: direct ? 'the node itself' : cluster.apiVip && 'VIPs',
    ask: () => askDirect(session),
  };
  const vips = (['apiVip', 'ingressVip'] as const).map((key) => ({
    section,
    label: VIPS[key].message,
    answer: cluster[key],
    ask: () => askVip(session, key),
  }));
  return direct ? [choice] : cluster.nodes.length === 1 ? [choice, ...vips] : vips;
}
