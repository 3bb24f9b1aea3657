import ipaddr from 'ipaddr.js';
import { canonical } from './net.ts';
import type { Sources, Span } from './sources.ts';

export const UNBOUND_CONF = '/var/unbound/etc/unbound.conf';

export interface Option extends Span {
  /** The clause that it stands in: `server`, `forward-zone` and so on. */
  clause: string;
  name: string;
  values: string[];
}

export interface LocalData extends Span {
  name: string;
  type: string;
  value: string;
}

export interface UnboundConf {
  /** Every option and clause heading, in order. */
  options: Option[];
  /** Local zones, and the `name:` lines of forward, stub and authority zones, whose type is their clause. */
  zones: (Span & { name: string; type: string })[];
  data: LocalData[];
  /** Addresses that have a PTR record. */
  pointers: string[];
}

const TOKEN = /"(?:\\.|[^"\\])*"|'[^']*'|#.*|[a-z][a-z0-9-]*:(?![0-9a-f]*:)|[^ \t\r"']+/g;
const CLAUSE = /^(server|view|rpz|remote-control|python|dynlib|dnstap|dnscrypt|cachedb|ipset|\w+-zone)$/;

export function readUnboundConf(sources: Sources): UnboundConf {
  let clause = 'server';
  const options = readOptions(sources, UNBOUND_CONF, []).map((option) => {
    if (option.values.length === 0 && CLAUSE.test(option.name)) clause = option.name;
    return { ...option, clause };
  });
  const data = serverOptions({ options }, 'local-data').map(dataOf);
  return {
    options,
    zones: options.flatMap((option) => {
      const [name = '', type = option.clause] = option.values;
      const keyword = option.clause === 'server' ? 'local-zone' : option.clause.endsWith('-zone') && 'name';
      return option.name === keyword ? { ...option, name: domain(name), type } : [];
    }),
    data,
    pointers: [
      ...serverOptions({ options }, 'local-data-ptr').map(({ values }) => canonical(fields(values)[0] ?? '')),
      ...data.filter(({ type }) => type === 'PTR').flatMap(({ name }) => addressOf(name) ?? []),
    ],
  };
}

export function serverOptions({ options }: Pick<UnboundConf, 'options'>, ...names: string[]): Option[] {
  return options.filter(({ clause, name }) => clause === 'server' && names.includes(name));
}

/** unbound pays no heed to line ends: an option runs up to the next keyword. */
function readOptions(sources: Sources, path: string, callers: string[]): Omit<Option, 'clause'>[] {
  if (callers.includes(path)) return [];
  const options: Omit<Option, 'clause'>[] = [];
  for (const [index, text] of (sources.files.get(path) ?? '').split('\n').entries()) {
    for (const token of text.match(TOKEN) ?? []) {
      const open = options.at(-1);
      if (/^[a-z][a-z0-9-]*:$/.test(token)) {
        options.push({ path, line: index + 1, last: index + 1, name: token.slice(0, -1), values: [] });
      } else if (open && !token.startsWith('#')) {
        open.values.push(token.replace(/^(["'])(.*)\1$/, '$2'));
        open.last = index + 1;
      }
    }
  }
  return options.flatMap((option) => {
    if (option.name !== 'include' && option.name !== 'include-toplevel') return option;
    const pattern = (option.values[0] ?? '').replace(/^(?!\/)/, '/var/unbound/etc/');
    const paths = sources.globs.get(pattern) ?? [pattern];
    return paths.flatMap((included) => readOptions(sources, included, [...callers, path]));
  });
}

const fields = (values: string[]) => (values[0] ?? '').trim().split(/\s+/);

const domain = (name: string) => name.toLowerCase().replace(/\.$/, '');

function dataOf(option: Omit<Option, 'clause'>): LocalData {
  const [name = '', ...rest] = fields(option.values);
  const [type = '', value = ''] = rest.filter((field) => !/^(IN|\d\w*)$/i.test(field));
  return { ...option, name: domain(name), type: type.toUpperCase(), value: canonical(value) };
}

function addressOf(reverseName: string): string | undefined {
  const labels = reverseName.split('.').slice(0, -2).reverse();
  const address = reverseName.endsWith('.ip6.arpa')
    ? labels.join('').replace(/.{4}(?!$)/g, '$&:')
    : labels.join('.');
  return ipaddr.isValid(address) ? canonical(address) : undefined;
}

/** Whether a name is a zone's own or lies below it. */
export const within = (name: string, zone: string) => name === zone || name.endsWith(`.${zone}`);
