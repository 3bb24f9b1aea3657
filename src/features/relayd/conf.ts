import { canonical } from '../../lib/address.ts';
import { once } from '../../lib/once.ts';
import { portRange, type PortRange } from '../../lib/ports.ts';
import type { OwnerConfig } from '../../openbsd/config/owner.ts';
import { configFiles, type Sources, type Span } from '../../openbsd/config/sources.ts';
import { readStatements, type Statement } from '../../openbsd/config/statements.ts';

export const RELAYD_CONF = '/etc/relayd.conf';

export interface Listener {
  /** An address, or the name of a host, an interface or a group. */
  host: string;
  protocol: string;
  ports: PortRange;
}

export interface Service extends Statement {
  type: string;
  name: string;
  listeners: Listener[];
  tables: string[];
}

export interface Table extends Statement {
  name: string;
  /** The lines that hold a `parent` id. */
  parents: Span[];
}

export interface RelaydConf {
  services: Service[];
  tables: Table[];
  /** The global settings, in seconds and in milliseconds. */
  interval?: (Span & { value: number }) | undefined;
  timeout?: (Span & { value: number }) | undefined;
}

export function readRelaydConf(sources: Sources): RelaydConf {
  const statements = readStatements(sources, RELAYD_CONF);
  const all = (...keywords: string[]) => statements.filter(({ words }) => keywords.includes(words[0] ?? ''));
  const setting = (keyword: string) =>
    all(keyword)
      .map((statement) => ({ ...statement, value: Number(statement.words[1]) }))
      .at(-1);
  return {
    services: all('redirect', 'relay', 'router').map(serviceOf),
    tables: all('table').map(tableOf),
    interval: setting('interval'),
    timeout: setting('timeout'),
  };
}

function serviceOf(statement: Statement): Service {
  const [type = '', name = ''] = statement.words;
  const text = statement.words.join(' ');
  const listeners = text.matchAll(/ listen on (\S+) (?:(tcp|udp) )?port (?:= )?(\S+)/g);
  return {
    ...statement,
    type,
    name,
    listeners: [...listeners].map(([, host = '', protocol = 'tcp', ports = '']) => ({
      host: canonical(host),
      protocol,
      ports: portRange(ports),
    })),
    tables: text.match(/(?<= to < )\S+/g) ?? [],
  };
}

function tableOf(statement: Statement): Table {
  const hasParent = ({ words }: Statement) => words.includes('parent');
  const lines = statement.body.filter(hasParent);
  return {
    ...statement,
    name: statement.words[2] ?? '',
    parents: lines.length === 0 && hasParent(statement) ? [statement] : lines,
  };
}

export const relaydFiles = configFiles(String.raw`show("${RELAYD_CONF}", "relayd", \&follow_pf);`);

export const relaydConf = once(({ sources }: OwnerConfig) => readRelaydConf(sources));

/** relayd's own settings, from relayd.conf(5), in seconds and milliseconds. */
export const RELAYD_DEFAULTS = { interval: 10, timeout: 200 };

export interface OwnersRelayd {
  /** The global interval in seconds that the owner's part of the file sets or, with tables of its own, relies on. */
  interval?: number | undefined;
  /** Names of the owner's redirects and relays. */
  services: string[];
}

export function ownersRelayd(owner: OwnerConfig): OwnersRelayd {
  const { tables, timeout, interval, services } = relaydConf(owner);
  const hasChecks = tables.length > 0 || timeout !== undefined;
  return {
    interval: interval?.value ?? (hasChecks ? RELAYD_DEFAULTS.interval : undefined),
    services: services.filter(({ type }) => type !== 'router').map(({ name }) => name),
  };
}
