// What relayd.conf, as it is on the gateway, says of each redirect and relay. relayctl does not show these settings.
import type { Sources } from '../../openbsd/config/sources.ts';
import { type Statement, wordAfter } from '../../openbsd/config/statements.ts';
import { readRelaydConf, RELAYD_DEFAULTS } from './conf.ts';
import { PARKING } from './parking.ts';

export interface Configured {
  /** `file:line`. */
  place: string;
  type: string;
  address?: string | undefined;
  port: number;
  targetPort: number;
  mode: string;
  sticky: boolean;
  /** The words from `check` to the end of the line, such as `https /readyz digest …`. */
  check: string[];
  /** The names of the redirects whose checks its hosts go by, through `parent`. */
  parents: string[];
  /** The longest that a failed host can stay, in seconds. */
  worstCase: number;
}

const line = ({ body }: Statement, first: string) =>
  body.find(({ words }) => words[0] === first)?.words ?? [];

const numbersAfter = (words: string[], keyword: string) =>
  words.flatMap((word, index) => (word === keyword ? Number(words[index + 1]) : []));

export function readConfigured(sources: Sources): Map<string, Configured> {
  const conf = readRelaydConf(sources);
  const setting = (name: 'interval' | 'timeout') => conf[name]?.value ?? RELAYD_DEFAULTS[name];
  const services = conf.services.filter(({ type }) => type !== 'router');

  // relayd numbers hosts from 1, in the order in which their tables are used.
  const hostOwners: string[] = [];
  const configured = services.map((service) => {
    const { type, name, listeners, tables } = service;
    const forward = line(service, 'forward');
    const hosts = conf.tables.find((table) => table.name === tables[0])?.words ?? [];
    hostOwners.push(...hosts.slice(4).flatMap((word) => (/^[\d.]+\.\d+$|:/.test(word) ? name : [])));

    const port = listeners[0]?.ports.low ?? NaN;
    const interval = Number(wordAfter(forward, 'interval') ?? setting('interval'));
    const timeout = Number(wordAfter(forward, 'timeout') ?? setting('timeout'));
    return {
      name,
      place: `${service.path}:${service.line}`,
      type,
      address: listeners[0]?.host,
      port,
      targetPort: Number(wordAfter(forward, 'port') ?? port),
      mode: wordAfter(forward, 'mode') ?? 'roundrobin',
      sticky: service.words.includes('sticky-address'),
      check: forward.includes('check') ? forward.slice(forward.indexOf('check') + 1) : [],
      parentIds: numbersAfter(hosts, 'parent'),
      worstCase: (Math.max(0, ...numbersAfter(hosts, 'retry')) + 1) * interval + timeout / 1000,
    };
  });
  const ownersOf = (ids: number[]) => [...new Set(ids.map((id) => hostOwners[id - 1] ?? ''))];
  return new Map(
    configured.map(({ name, parentIds, ...rest }) => [
      name,
      { ...rest, parents: ownersOf(parentIds).filter((owner) => !owner.startsWith(PARKING)) },
    ]),
  );
}
