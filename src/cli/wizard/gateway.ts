import { isIP } from 'node:net';
import { besideInventory } from '../../inventory/read.ts';
import type { Gateway } from '../../inventory/schema.ts';
import { destination } from '../../inventory/shorthand.ts';
import * as values from '../../inventory/values.ts';
import { contains } from '../../lib/address.ts';
import { describeProblem, messageOf, Refusal } from '../../lib/errors.ts';
import type { Interface } from '../../openbsd/ifconfig.ts';
import { resolveTarget } from '../../ssh/settings.ts';
import { ConnectionLost } from '../../ssh/types.ts';
import { printable } from '../output.ts';
import type { DraftEdit } from './draft.ts';
import { askChoice, askText } from './questions.ts';
import { dropTypeAhead, paint, remark, say } from './screen.ts';
import type { WizardSession, Step } from './session.ts';
import { likelyLan, linksOf } from './suggest.ts';
import { Survey } from './survey.ts';

async function configuredUser(host: string): Promise<string | undefined> {
  try {
    return (await resolveTarget({ host })).user;
  } catch (error) {
    // Connecting comes next, and reports it.
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

function showLogin({ host, user, port }: Partial<Gateway>): string | undefined {
  const address = port && host?.includes(':') ? `[${host}]` : host;
  return host && `${user ? `${user}@` : ''}${address}${port ? `:${port}` : ''}`;
}

async function askLogin(session: WizardSession, index: number): Promise<void> {
  const { draft } = session;
  const gateway = draft.data.gateways[index]!;
  const at = (key: string) => ['gateways', index, key];
  await askText(draft, {
    message: index === 0 ? 'Gateway' : 'Second gateway',
    help: 'The OpenBSD router, as you would give it to ssh: admin@192.0.2.1, a host name or an alias.',
    initial: showLogin(gateway),
    changes(answer) {
      const { host, user, port } = destination(answer);
      return [
        [at('host'), host],
        [at('user'), user],
        [at('port'), port],
      ];
    },
  });
  if (!gateway.user) {
    await askText(draft, {
      message: 'Log in as',
      help: 'root, or a user whom doas lets be root without a password.',
      initial: draft.data.gateways[0]?.user ?? (await configuredUser(gateway.host!)),
      changes: (user) => [[at('user'), user]],
    });
  }
  session.forget(index);
}

/** Connects when first needed. Gives nothing if the person would rather go on offline. */
export async function surveyOf(session: WizardSession, index: number): Promise<Survey | undefined> {
  while (!session.surveys.has(index)) {
    const { host, user, port, identityFile } = session.draft.data.gateways[index]!;
    remark(`Connecting to ${host}...`);
    try {
      const key = identityFile && besideInventory(session.path, identityFile);
      const survey = await Survey.of({ host: host!, user, port, identityFile: key });
      session.surveys.set(index, survey);
      await dropTypeAhead();
      const rights = survey.connection.user === 'root' ? 'logged in as root' : 'doas works';
      say(`  ${paint('green', '✔')} ${printable(`${survey.hostname} runs ${survey.system}`)}; ${rights}`);
    } catch (error) {
      if (!(error instanceof Refusal || error instanceof ConnectionLost)) throw error;
      const problems = error instanceof Refusal ? error.problems : [{ cause: messageOf(error) }];
      say(paint('yellow', printable(problems.map(describeProblem).join('\n')).replace(/^/gm, '  ')));
      const next = await askChoice(`Cannot read ${host}`, [
        { label: 'Go on offline', hint: 'type what it would have told', value: 'offline' },
        { label: 'Try again', value: 'again' },
        { label: 'Change the host or user', value: 'change' },
      ]);
      if (next === 'offline') session.surveys.set(index, null);
      if (next === 'change') await askLogin(session, index);
    }
  }
  return session.surveys.get(index) ?? undefined;
}

function renaming(session: WizardSession, index: number, name: string): DraftEdit[] {
  const { gateways, clusters } = session.draft.data;
  const old = gateways[index]!.name ?? name;
  const moves = clusters.flatMap(({ gatewayAddresses: addresses }, cluster): DraftEdit[] => {
    const at = (key: string) => ['clusters', cluster, 'gatewayAddresses', key];
    return addresses?.[old] && old !== name
      ? [
          [at(name), addresses[old]],
          [at(old), undefined],
        ]
      : [];
  });
  return [[['gateways', index, 'name'], name], ...moves];
}

/** The name is only for display, so we do not ask for it. It can be changed in the review. */
function nameGateway(session: WizardSession, index: number, survey: Survey | undefined): void {
  const { draft } = session;
  const { name, host = '' } = draft.data.gateways[index]!;
  const names = [survey?.hostname, /^[a-z][^.:]*(?=\.|$)/.exec(host.toLowerCase())?.[0], 'gw1', 'gw2'];
  const free = names.find((one) => one && !draft.objection(renaming(session, index, one)));
  if (!name) draft.commit(renaming(session, index, free!));
}

async function askLink(session: WizardSession, index: number): Promise<void> {
  const { draft, cluster } = session;
  const [first] = draft.data.gateways;
  const gateway = draft.data.gateways[index]!;
  const at = (key: string) => ['gateways', index, key];
  const links = linksOf((await surveyOf(session, index))?.interfaces ?? []);

  // An interface with IPv6 alone is not among the links, so it is typed.
  const isBare = ({ addresses }: Interface) =>
    addresses.every(({ family }) => family === 'inet6') &&
    addresses.some(({ address }) => cluster.network && contains(cluster.network, address));
  if (links.length > 0 && !session.surveys.get(index)?.interfaces.some(isBare)) {
    const onCluster = gateway.address ?? first?.address ?? cluster.network?.split('/')[0];
    const choices = links.map((link) => ({
      label: `${link.interface} ${link.address}/${link.network.split('/')[1]}`,
      hint: [link.description, link.wan && 'default route'].filter(Boolean).join(', '),
      value: link,
    }));
    const link = await askChoice(
      'Interface that faces the cluster',
      choices,
      likelyLan(links, onCluster, gateway.host),
    );
    return draft.commit([
      [at('interface'), link.interface],
      [at('address'), link.address],
    ]);
  }
  await askText(draft, {
    message: 'Interface that faces the cluster',
    help: 'As ifconfig names it, like igc1 or vlan20.',
    initial: gateway.interface ?? first?.interface,
    changes: (name) => [[at('interface'), name]],
    only: [at('interface')],
  });
  await askText(draft, {
    message: `Address on ${gateway.interface}`,
    help: "The gateway's own address on the cluster's network.",
    initial: gateway.address ?? (isIP(gateway.host ?? '') ? gateway.host : undefined),
    changes: (address) => [[at('address'), values.address(address)]],
    // The first gateway may move to another network, which then has to follow.
    only: index === 0 ? [] : [at('address')],
  });
}

export function gatewaySteps(session: WizardSession, index: number): Step[] {
  const gateway = session.draft.data.gateways[index]!;
  const section = 'Gateway';
  const title = index === 0 ? 'Gateway' : 'Second gateway';
  return [
    {
      section,
      label: title,
      answer: showLogin(gateway),
      async ask() {
        await askLogin(session, index);
        nameGateway(session, index, await surveyOf(session, index));
      },
    },
    {
      section,
      label: `${title}'s name`,
      answer: gateway.name,
      quiet: true,
      ask: () =>
        askText(session.draft, {
          message: `${title}'s name`,
          help: 'What reports and --limit call it.',
          initial: gateway.name,
          changes: (name) => renaming(session, index, values.label(name)),
        }),
    },
    {
      section,
      label: `${title}'s interface`,
      answer: gateway.interface && `${gateway.interface} ${gateway.address}`,
      ask: () => askLink(session, index),
    },
  ];
}
