import { readFileSync } from 'node:fs';
import { asset } from '../../lib/assets.ts';
import { once } from '../../lib/once.ts';
import type { OwnerConfig } from '../../openbsd/config/owner.ts';
import type { Settings } from '../../openbsd/config/rc-conf.ts';
import { configFiles, type Sources, type Span } from '../../openbsd/config/sources.ts';

export const DHCPD_CONF = '/etc/dhcpd.conf';

export interface DhcpdConf {
  /** The interfaces that its flags name. With none, it serves every one that has a subnet. */
  interfaces: string[];
  ranges: (Span & { low: string; high: string })[];
  /** An address may be a host name. */
  fixed: (Span & { host: string; address: string })[];
  /** From the options domain-name and domain-search, in lower case and without the final dot. */
  searchDomains: (Span & { name: string })[];
}

interface Statement extends Span {
  /** Without quotes and commas. */
  words: string[];
  /** The heading of the block that it stands in, such as `host printer`. */
  block: string[];
}

const TOKEN = /"[^"]*"|#.*|[{};\n]|[^\s{};,"#]+/g;

export function readDhcpdConf(sources: Sources, rc: Settings): DhcpdConf {
  const { path, interfaces } = readFlags(rc.get('dhcpd_flags')?.value ?? '');
  const statements = readStatements(path, sources.files.get(path) ?? '');
  // Keywords are the same in either case.
  const all = (...keywords: string[]) =>
    statements
      .filter(({ words }) => keywords.every((keyword, index) => words[index]?.toLowerCase() === keyword))
      .map(({ words, block, ...span }) => ({ span, block, values: words.slice(keywords.length) }));
  return {
    interfaces,
    ranges: all('range').map(({ span, values }) => {
      const [low = '', high = low] = values.filter((word) => !/^dynamic-bootp$/i.test(word)).map(decimal);
      return { ...span, low, high };
    }),
    fixed: all('fixed-address').flatMap(({ span, block, values }) =>
      values.map((address) => ({ ...span, host: block[1] ?? '', address: decimal(address) })),
    ),
    // Clients take a domain-name with spaces in it for a list.
    searchDomains: [...all('option', 'domain-name'), ...all('option', 'domain-search')].flatMap(
      ({ span, values }) =>
        (values.join(' ').match(/[^\s,]+/g) ?? []).map((name) => ({
          ...span,
          name: name.toLowerCase().replace(/\.$/, ''),
        })),
    ),
  };
}

/** dhcpd reads 192.0.2.070 as 192.0.2.70, and not as octal. */
function decimal(word: string): string {
  return /^[\d.]+$/.test(word) ? word.split('.').map(Number).join('.') : word;
}

/** The options of dhcpd(8) that take a value are -A, -C, -c, -L, -l, -Y and -y. */
function readFlags(flags: string): { path: string; interfaces: string[] } {
  const words = flags === 'NO' ? [] : (flags.match(/[^\s"']+/g) ?? []);
  const found = { path: DHCPD_CONF, interfaces: [] as string[] };
  for (let word; (word = words.shift());) {
    const [, option, attached] = /^-[dfnv]*([ACcLlYy])(.*)/.exec(word) ?? [];
    const value = option && (attached || words.shift());
    if (option === 'c' && value) found.path = value.replace(/^(?!\/)/, '/');
    if (!word.startsWith('-')) found.interfaces.push(word);
  }
  return found;
}

/** dhcpd pays no heed to line ends: a statement runs up to its semicolon. */
function readStatements(path: string, text: string): Statement[] {
  const statements: Statement[] = [];
  const blocks: string[][] = [];
  let words: string[] = [];
  let [line, first] = [1, 1];
  for (const token of text.match(TOKEN) ?? []) {
    if (token === ';') statements.push({ path, line: first, last: line, words, block: blocks.at(-1) ?? [] });
    if (token === '{') blocks.push(words);
    if (token === '}') blocks.pop();
    if (/^[{};]/.test(token)) {
      words = [];
    } else if (!/^[#\n]/.test(token)) {
      if (words.length === 0) first = line;
      words.push(token.replaceAll('"', ''));
    }
    line += token.split('\n').length - 1;
  }
  return statements;
}

export const dhcpdFiles = configFiles(readFileSync(asset('src/features/dhcpd/read-config.pl'), 'utf8'));

export const dhcpdConf = once(({ sources, rc }: OwnerConfig) => readDhcpdConf(sources, rc));
