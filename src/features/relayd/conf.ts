import { canonical } from '../../lib/address.ts';
import { portRange, type PortRange } from '../../lib/ports.ts';
import type { Sources, Span } from '../../openbsd/config/sources.ts';
import { readStatements, type Statement } from '../../openbsd/config/statements.ts';

export const RELAYD_CONF = '/etc/relayd.conf';

export interface Listener {
  /** An address, or the name of a host, an interface or a group. */
  host: string;
  protocol: string;
  ports: PortRange;
}

export interface Service extends Span {
  type: string;
  name: string;
  listeners: Listener[];
  tables: string[];
}

export interface Table extends Span {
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
