import type { Fact, Output } from '../../openbsd/fact.ts';
import { stdoutOf } from '../../openbsd/unreadable.ts';
import { PARKING } from './parking.ts';

export interface RelaydHost {
  id: number;
  address: string;
  /** The id of the host whose check stands for this one's. */
  parent?: number | undefined;
  status: 'up' | 'down' | 'unknown' | 'disabled';
  /** Percent; unset until a check has been counted. */
  availability?: number | undefined;
  /** Why it is down. Only `show hosts` says. */
  error?: string | undefined;
}

export interface RelaydTable {
  id: number;
  name: string;
  port?: number | undefined;
  status: 'active' | 'empty' | 'disabled';
  hosts: RelaydHost[];
}

export interface RelaydService {
  id: number;
  type: 'redirect' | 'relay' | 'router';
  name: string;
  /** A relay is active even with no host up. */
  status: 'active' | 'down' | 'disabled';
  tables: RelaydTable[];
}

/** Undefined when relayd is not running, and empty for a moment after it starts. It omits where drained members are parked. */
export const relaydSummary: Fact<RelaydService[] | undefined> = {
  command: 'relayctl show summary',
  parse: (output) => readRows(output)?.services.filter(({ name }) => !name.startsWith(PARKING)),
};

/** Tables have the same ids here as in the summary. Undefined when relayd is not running. */
export const relaydHosts: Fact<RelaydTable[] | undefined> = {
  command: 'relayctl show hosts',
  parse: (output) => readRows(output)?.tables,
};

/** What relayctl says when relayd never started, has stopped, or stops while it is being asked. */
const NOT_RUNNING = /connect: .*(No such file or directory|Connection refused)|pipe closed/;

function readRows(output: Output) {
  if (NOT_RUNNING.test(output.stderr)) return undefined;
  return parseRows(stdoutOf("relayd's state", 'relayctl show summary', output));
}

function parseRows(text: string) {
  const services: RelaydService[] = [];
  const tables: RelaydTable[] = [];
  for (const line of text.split('\n')) {
    const [number, type, label = '', percent, state = ''] = line.split('\t').map((cell) => cell.trim());
    const id = Number(number);
    const [status] = state.split(' ');
    if (type === 'redirect' || type === 'relay' || type === 'router') {
      services.push({ id, type, name: label, status: status as RelaydService['status'], tables: [] });
    } else if (type === 'table') {
      const [, name = label, port] = /^(.*):(\d+)$/.exec(label) ?? [];
      const table = { id, name, port: numberOf(port), status: status as RelaydTable['status'], hosts: [] };
      tables.push(table);
      services.at(-1)?.tables.push(table);
    } else if (type === 'host') {
      const [address = '', parent] = label.split(' parent ');
      tables.at(-1)?.hosts.push({
        id,
        address,
        parent: numberOf(parent),
        status: status as RelaydHost['status'],
        availability: numberOf(percent),
      });
    } else if (label.includes(', error: ')) {
      const host = tables.at(-1)?.hosts.at(-1);
      if (host) host.error = label.split(', error: ')[1];
    }
  }
  return { services, tables };
}

const numberOf = (text?: string) => (text ? parseFloat(text) : undefined);
