import { words } from '../../inventory/shorthand.ts';
import * as values from '../../inventory/values.ts';
import { fromNumber, rangeOf } from '../../lib/address.ts';
import type { Interface } from '../../openbsd/ifconfig.ts';
import type { DraftEdit } from './draft.ts';
import { surveyOf } from './gateway.ts';
import { askChoice, askText } from './questions.ts';
import { remark } from './screen.ts';
import type { WizardSession, Step } from './session.ts';
import { linksOf, syncCandidates, takeVhid } from './suggest.ts';
import { followVhid, inUse } from './vips.ts';

const section = 'CARP';
const PASSWORD_FILE = 'carp.secret';

function vipsOf({ draft }: WizardSession): string[] {
  const own = draft.data.clusters.flatMap(({ loadBalancer, apiVip, ingressVip }) =>
    loadBalancer === false ? [] : [apiVip, ingressVip],
  );
  return [...new Set([...own, draft.data.carp?.routerVip].flatMap((vip) => vip ?? []))];
}

/** The carp interfaces that hold none of our VIPs. */
function ownersCarp(session: WizardSession): Interface[] {
  const ours = vipsOf(session);
  return session.interfaces.filter(
    ({ carp, addresses }) => carp && !addresses.some(({ address }) => ours.includes(address)),
  );
}

async function surveyBoth(session: WizardSession) {
  return [await surveyOf(session, 0), await surveyOf(session, 1)].flatMap((survey) => survey ?? []);
}

export function addGateway({ draft }: WizardSession): void {
  draft.commit([
    [['gateways', 1], {}],
    [['carp', 'password'], draft.data.carp?.password ?? { file: PASSWORD_FILE }],
  ]);
}

async function askPair(session: WizardSession): Promise<void> {
  const { draft } = session;
  const paired = draft.data.gateways.length === 2;
  const running = ownersCarp(session).map(({ name, carp }) => `${name} (vhid ${carp!.vhid})`);
  if (running.length > 0)
    remark(`It already runs CARP, which stays as it is: ${[...new Set(running)].join(', ')}.`);

  const wanted = await askChoice(
    'Number of gateways',
    [
      { label: 'One', value: false },
      { label: 'Two', hint: 'a CARP pair, which survives the loss of either', value: true },
    ],
    paired || running.length > 0,
  );
  if (wanted && !paired) addGateway(session);
  else if (paired && !wanted) {
    const { name } = draft.data.gateways[1]!;
    remark(
      `If the pair is already set up, run "ocpgw-provision destroy --limit ${name}" before you save this.`,
    );
    const addresses = draft.data.clusters.map((_, index): DraftEdit => [
      ['clusters', index, 'gatewayAddresses', name!],
      undefined,
    ]);
    draft.commit([[['gateways', 1], undefined], [['carp'], undefined], ...addresses]);
    session.forget(1);
  }
}

export function pairStep(session: WizardSession): Step {
  const { gateways } = session.draft.data;
  const known = gateways[0]?.host !== undefined;
  const answer = gateways.length === 2 ? 'two' : 'one';
  return {
    section: 'Gateway',
    label: 'Number of gateways',
    answer: known ? answer : undefined,
    ask: () => askPair(session),
  };
}

async function askSync(session: WizardSession): Promise<void> {
  const { draft } = session;
  const path = ['carp', 'syncInterface'];
  const current = draft.data.carp?.syncInterface;
  const surveys = await surveyBoth(session);
  const running = session.interfaces.find(({ syncDevice }) => syncDevice)?.syncDevice;
  if (running && !current) return remark(`pfsync already runs on ${running}, and stays as it is.`);

  const links = syncCandidates(
    surveys.map(({ interfaces }) => linksOf(interfaces)),
    draft.data.gateways[0]?.interface,
  );
  if (links.length === 0) {
    return askText(draft, {
      message: 'Sync interface',
      help: 'A direct link between the gateways, for pfsync. With "none", a failover cuts open connections.',
      initial: current ?? 'none',
      optional: true,
      changes: (name) => [[path, name || undefined]],
    });
  }
  const choices = links.map((link) => ({
    label: `${link.interface} ${link.network}`,
    hint: link.description ?? 'pfsync has no authentication: use a direct link',
    value: link.interface,
  }));
  const none = { label: 'none', hint: 'a failover cuts open connections', value: '' };
  draft.commit([[path, (await askChoice('Sync interface', [...choices, none], current)) || undefined]]);
}

async function askRouterVip(session: WizardSession): Promise<void> {
  const { draft } = session;
  const current = draft.data.carp?.routerVip;
  await surveyBoth(session);
  const lan = draft.data.gateways[0]?.interface;
  const existing = ownersCarp(session).find(({ carp }) => carp!.device === lan)?.addresses[0]?.address;
  const usual = fromNumber(rangeOf(draft.data.clusters[0]!.network!).first + 1n);
  const free =
    !existing && !draft.objection([[['carp', 'routerVip'], usual]]) && !(await inUse(session)(usual));
  const holder = draft.data.gateways.find(({ address }) => address === usual);
  if (holder && !existing && !current)
    remark(`${usual} is ${holder.name}'s own address. To share it later, see "Grow" in docs/runbooks.md.`);
  await askText(draft, {
    message: 'Router VIP',
    help: existing
      ? `The pair already shares ${existing}. If the nodes route through that, answer "none".`
      : `A shared address for the nodes' default route and resolver, so that both survive a failover; or "none".`,
    initial: current ?? (free ? usual : 'none'),
    optional: true,
    changes(answer) {
      const vip = answer ? values.address(answer) : undefined;
      return [[['carp', 'routerVip'], vip], ...followVhid(draft.data, current, vip)];
    },
    onEnter: inUse(session, current, free ? usual : undefined),
  });
}

async function askVhids(session: WizardSession): Promise<void> {
  const { draft } = session;
  await surveyBoth(session);
  const vips = vipsOf(session);
  const pinned = draft.data.carp?.vips ?? [];
  const users = new Map(
    ownersCarp(session).flatMap(({ name, carp }) => carp!.vhids.map((vhid) => [vhid, name])),
  );
  const present = (vip: string) =>
    pinned.find(({ address }) => address === vip)?.vhid ??
    session.interfaces.find(({ addresses }) => addresses.some(({ address }) => address === vip))?.carp?.vhid;
  const taken = new Set([...users.keys(), ...pinned.map(({ vhid }) => vhid), ...vips.map(present)]);

  await askText(draft, {
    message: 'vhids',
    help: `For ${vips.join(', ')}, in that order. No other CARP or VRRP group on the network may use them.`,
    initial: vips.map((vip) => present(vip) ?? takeVhid(vip, taken)).join(' '),
    changes(answer) {
      const vhids = words(answer).map((word) =>
        Number(values.matching(/^\d+$/, 'a vhid', 'use 1 to 255')(word)),
      );
      if (vhids.length !== vips.length)
        throw new values.BadValue(`there are ${vips.length} VIPs`, 'give a vhid for each');
      const clash = vhids.find((vhid) => users.has(vhid));
      if (clash) throw new values.BadValue(`${users.get(clash)} already has vhid ${clash}`, 'choose another');
      let end = pinned.length;
      return vips.map((address, position): DraftEdit => {
        const index = pinned.findIndex((entry) => entry.address === address);
        const vhid = vhids[position];
        return index < 0
          ? [['carp', 'vips', end++], { address, vhid }]
          : [['carp', 'vips', index, 'vhid'], vhid];
      });
    },
  });
}

export function carpSteps(session: WizardSession): Step[] {
  const { gateways, carp } = session.draft.data;
  if (gateways.length < 2) return [];
  const vhids = carp?.vips?.flatMap(({ vhid }) => vhid ?? []).join(' ');
  return [
    { section, label: 'Sync interface', answer: carp?.syncInterface, ask: () => askSync(session) },
    { section, label: 'Router VIP', answer: carp?.routerVip, ask: () => askRouterVip(session) },
    ...(vipsOf(session).length > 0
      ? [{ section, label: 'vhids', answer: vhids, ask: () => askVhids(session) }]
      : []),
  ];
}
