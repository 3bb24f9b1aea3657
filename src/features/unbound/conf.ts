// Reads unbound.conf and what it includes. A block list can make that hundreds of thousands of lines.
import { readFileSync } from 'node:fs';
import ipaddr from 'ipaddr.js';
import { canonical } from '../../lib/address.ts';
import { asset } from '../../lib/assets.ts';
import { once } from '../../lib/once.ts';
import type { OwnerConfig } from '../../openbsd/config/owner.ts';
import { configFiles, type Sources, type Span } from '../../openbsd/config/sources.ts';

export const UNBOUND_CONF = '/var/unbound/etc/unbound.conf';

/** A view's name that can be part of a file's name, and a word for unbound-control. */
export const PLAIN_VIEW_NAME = /^[\w.-]+$/;

export interface Option extends Span {
  /** The clause that it stands in: `server`, `forward-zone` and so on. */
  clause: string;
  name: string;
  values: string[];
}

export interface LocalZone extends Span {
  name: string;
  type: string;
}

export interface LocalData extends Span {
  name: string;
  type: string;
  value: string;
  /** The whole record, as unbound-control takes it. */
  record: string;
}

/** The local zones and records of the server, or of one view. */
export interface Local {
  zones: LocalZone[];
  data: LocalData[];
}

export interface View extends Local {
  name: string;
  /** `view-first`: what the view does not answer is looked up among the server's names. */
  first: boolean;
  /** From its heading on. */
  options: Option[];
}

export interface UnboundConf extends Local {
  /** Every option and clause heading, in order. */
  options: Option[];
  /** The `name:` lines of forward, stub and authority zones. The type is the clause. */
  delegations: LocalZone[];
  views: View[];
}

const TOKEN = /"(?:\\.|[^"\\])*"|'[^']*'|#.*|[a-z][a-z0-9-]*:(?![0-9a-f]*:)|[^ \t\r"']+/g;
const KEYWORD = /^[a-z][a-z0-9-]*:$/;
const CLAUSE = /^(server|view|rpz|remote-control|python|dynlib|dnstap|dnscrypt|cachedb|ipset|\w+-zone)$/;

export function readUnboundConf(sources: Sources): UnboundConf {
  const options = withIncludes(sources, UNBOUND_CONF, []);
  const views: Option[][] = [];
  let clause = 'server';
  for (const option of options) {
    if (option.values.length === 0 && CLAUSE.test(option.name)) clause = option.name;
    option.clause = clause;
    if (option.name === 'view') views.push([]);
    if (clause === 'view') views.at(-1)?.push(option);
  }
  return {
    options,
    ...localOf(options.filter((option) => option.clause === 'server')),
    delegations: options
      .filter((option) => option.name === 'name' && option.clause.endsWith('-zone'))
      .map(zoneOf),
    views: views.map(viewOf),
  };
}

function viewOf(options: Option[]): View {
  const value = (keyword: string) => options.findLast(({ name }) => name === keyword)?.values[0];
  return { name: value('name') ?? '', first: value('view-first') === 'yes', options, ...localOf(options) };
}

export function localOf(options: Option[]): Local {
  return {
    zones: options.filter(({ name }) => name === 'local-zone').map(zoneOf),
    data: options.filter(({ name }) => name === 'local-data' || name === 'local-data-ptr').map(dataOf),
  };
}

export function serverOptions({ options }: Pick<UnboundConf, 'options'>, ...names: string[]): Option[] {
  return options.filter(({ clause, name }) => clause === 'server' && names.includes(name));
}

/** unbound pays no heed to line ends: an option runs up to the next keyword. */
export function optionsIn(path: string, lines: string[]): Option[] {
  const options: Option[] = [];
  let line = 0;
  for (const text of lines) {
    line++;
    for (const token of text.match(TOKEN) ?? []) {
      const open = options.at(-1);
      if (KEYWORD.test(token)) {
        options.push({ path, line, last: line, clause: 'server', name: token.slice(0, -1), values: [] });
      } else if (open && !token.startsWith('#')) {
        open.values.push(/^["']/.test(token) ? token.slice(1, -1) : token);
        open.last = line;
      }
    }
  }
  return options;
}

function withIncludes(sources: Sources, path: string, callers: string[]): Option[] {
  if (callers.includes(path)) return [];
  return optionsIn(path, (sources.files.get(path) ?? '').split('\n')).flatMap((option) => {
    if (option.name !== 'include' && option.name !== 'include-toplevel') return option;
    const pattern = (option.values[0] ?? '').replace(/^(?!\/)/, '/var/unbound/etc/');
    const paths = sources.globs.get(pattern) ?? [pattern];
    return paths.flatMap((included) => withIncludes(sources, included, [...callers, path]));
  });
}

/** In lower case and without the final dot, so the root is the empty name. */
export const domain = (name: string) => name.toLowerCase().replace(/\.$/, '');

function zoneOf({ path, line, last, clause, values: [name = '', type = clause] }: Option): LocalZone {
  return { path, line, last, name: domain(name), type };
}

function dataOf({ path, line, last, name: keyword, values: [text = ''] }: Option): LocalData {
  const record = keyword === 'local-data-ptr' ? pointerRecord(text) : text.trim();
  const [name = '', ...rest] = record.split(/\s+/);
  const at = rest.findIndex((field) => !/^(IN|\d\w*)$/i.test(field));
  const [type = '', value = ''] = rest.slice(at);
  return {
    path,
    line,
    last,
    record,
    name: domain(name),
    type: type.toUpperCase(),
    value: value.includes(':') ? canonical(value) : value,
  };
}

/** `ADDRESS [TTL] NAME`, as the record that it stands for. */
function pointerRecord(text: string): string {
  const [address = '', ...rest] = text.trim().split(/\s+/);
  const name = ipaddr.isValid(address) ? `${reverseName(address)}.` : address;
  return [name, ...rest.slice(0, -1), 'PTR', ...rest.slice(-1)].join(' ');
}

export function reverseName(address: string): string {
  const bytes = ipaddr.parse(address).toByteArray();
  if (bytes.length === 4) return `${bytes.reverse().join('.')}.in-addr.arpa`;
  return `${[...Buffer.from(bytes).toString('hex')].reverse().join('.')}.ip6.arpa`;
}

/** The closest of these zones that holds the name. */
export function enclosing(zones: { has(name: string): boolean }, name: string): string | undefined {
  if (zones.has(name)) return name;
  if (name === '') return undefined;
  const dot = name.indexOf('.');
  return enclosing(zones, dot < 0 ? '' : name.slice(dot + 1));
}

export const unboundFiles = configFiles(readFileSync(asset('src/features/unbound/read-config.pl'), 'utf8'));

export const unboundConf = once(({ sources }: OwnerConfig) => readUnboundConf(sources));
