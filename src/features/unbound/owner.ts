// What the owner's unbound listens on, whom it answers, and which names it has.
import ipaddr from 'ipaddr.js';
import { canonical } from '../../lib/address.ts';
import type { OwnerConfig } from '../../openbsd/config/owner.ts';
import { linesOf, readable } from '../../openbsd/config/sources.ts';
import {
  domain,
  type Local,
  type LocalData,
  serverOptions,
  unboundConf,
  type UnboundConf,
  type View,
} from './conf.ts';

/** The names that the server has, or one view. */
export interface Names {
  /** The type of each local zone. It is `by-client` where tags or overrides make it depend on who asks. */
  zones: ReadonlyMap<string, string>;
  /** Those that have records. */
  names: string[];
  /** The reverse names that have a PTR record. */
  pointers: string[];
}

export interface OwnersView extends Names {
  name: string;
  first: boolean;
  /** The file, and a line of the view's clause above which a block can go. Unset if it has no such line. */
  hook: { path: string; before: string } | undefined;
}

/** A line such as `interface-view: igc1 lan`, for one address. */
export interface InterfaceSetting {
  address: string;
  /** `action`, `view`, `tag`, `tag-action` or `tag-data`. */
  setting: string;
  values: string[];
}

export interface OwnersUnbound extends Names {
  /** The `interface:` addresses on port 53. Empty means unbound's default, loopback. */
  interfaces: string[];
  /** The netblocks of the access list, with their actions. */
  access: Record<string, string>;
  /** The view of each netblock that has one. */
  accessViews: Record<string, string>;
  interfaceSettings: InterfaceSetting[];
  /** The server's own records, at which an alias may point. */
  data: LocalData[];
  /** The names of forward, stub and authority zones. */
  delegations: string[];
  views: OwnersView[];
}

/** Those of unbound's built-in zones that a site's names may lie in. */
const DEFAULT_ZONES: [string, string][] = [
  ['home.arpa', 'static'],
  ['invalid', 'static'],
  ['localhost', 'redirect'],
  ['test', 'static'],
];

const SETTINGS = ['view', 'tag', 'tag-action', 'tag-data'];

export const stockUnbound: OwnersUnbound = {
  interfaces: ['127.0.0.1', '::1'],
  access: { '0.0.0.0/0': 'refuse', '127.0.0.0/8': 'allow', '::0/0': 'refuse', '::1': 'allow' },
  accessViews: {},
  interfaceSettings: [],
  zones: new Map(DEFAULT_ZONES),
  names: [],
  pointers: [],
  data: [],
  delegations: [],
  views: [],
};

export function ownersUnbound(owner: OwnerConfig): OwnersUnbound {
  const unbound = unboundConf(owner);
  const byClient = serverOptions(unbound, 'local-zone-tag', 'local-zone-override');
  return {
    interfaces: unboundAddresses(owner),
    ...accessOf(unbound),
    interfaceSettings: serverOptions(
      unbound,
      ...['action', ...SETTINGS].map((setting) => `interface-${setting}`),
    ).flatMap(({ name, values: [where = '', ...values] }) =>
      addressesOf(owner, where).map((address) => ({
        address,
        setting: name.replace('interface-', ''),
        values,
      })),
    ),
    ...namesOf(unbound, DEFAULT_ZONES, new Set(byClient.map(({ values }) => domain(values[0] ?? '')))),
    data: unbound.data,
    delegations: unbound.delegations.map(({ name }) => name),
    views: unbound.views.map((view) => ({
      name: view.name,
      first: view.first,
      hook: hookIn(owner, view),
      ...namesOf(view, view.first ? [] : DEFAULT_ZONES),
      // A view with no names of its own leaves everything to the server's.
      ...(view.data.length === 0 && view.zones.every(({ type }) => type === 'nodefault')
        ? { first: true, zones: new Map() }
        : {}),
    })),
  };
}

/** Where the owner's unbound listens on port 53. */
export function unboundAddresses(owner: OwnerConfig): string[] {
  const unbound = unboundConf(owner);
  // With this, unbound ignores its `interface:` lines and binds every address.
  if (serverOptions(unbound, 'interface-automatic').at(-1)?.values[0] === 'yes') return ['0.0.0.0', '::'];
  return serverOptions(unbound, 'interface', 'ip-address').flatMap(({ values }) =>
    addressesOf(owner, values[0] ?? ''),
  );
}

/** Of `ADDRESS[@PORT]`, on port 53. The name of an interface stands for its addresses. */
function addressesOf({ interfaces }: OwnerConfig, word: string): string[] {
  const [host = '', port = '53'] = word.split('@');
  if (port !== '53') return [];
  const named = interfaces.find(({ name }) => name === host);
  return named?.addresses.map(({ address }) => address) ?? [canonical(host)];
}

function accessOf(unbound: UnboundConf): Pick<OwnersUnbound, 'access' | 'accessViews'> {
  const entries = (...names: string[]) =>
    serverOptions(unbound, ...names)
      .map(({ values: [block = '', value = ''] }): [string, string] => [block, value])
      .filter(([block]) => ipaddr.isValid(block) || ipaddr.isValidCIDR(block));
  // Giving a netblock a view or a tag allows it, unless it has an action.
  const implied = entries(...SETTINGS.map((setting) => `access-control-${setting}`));
  return {
    access: {
      ...Object.fromEntries(implied.map(([block]) => [block, 'allow'])),
      ...Object.fromEntries(entries('access-control')),
    },
    accessViews: Object.fromEntries(entries('access-control-view')),
  };
}

function namesOf({ zones, data }: Local, defaults: [string, string][], byClient = new Set<string>()): Names {
  const types = new Map(defaults);
  for (const { name, type } of zones) {
    if (type === 'nodefault') types.delete(name);
    else types.set(name, byClient.has(name) ? 'by-client' : type);
  }
  return {
    zones: types,
    names: data.map(({ name }) => name),
    pointers: data.filter(({ type }) => type === 'PTR').map(({ name }) => name),
  };
}

/** A block goes above the first line of a file that has a given text, so no earlier line may have the same. */
function hookIn({ sources }: OwnerConfig, { options }: View): OwnersView['hook'] {
  const candidates = options.filter(
    (option, index) =>
      index > 0 && (options[index - 1]!.path !== option.path || options[index - 1]!.last < option.line),
  );
  for (const { path, line } of candidates.slice(0, 10)) {
    const lines = linesOf(sources, { path, line: 1, last: line }).map((text) => text.trim());
    const before = lines.at(-1) ?? '';
    if (lines.indexOf(before) === line - 1 && readable(before) === before)
      return { path: readable(path), before };
  }
  return undefined;
}
