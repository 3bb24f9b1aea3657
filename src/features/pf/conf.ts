// pf.conf as its owner wrote it: where each statement is, and how it spells its hosts. What it means is pfctl's to say.
import { once } from '../../lib/once.ts';
import type { OwnerConfig } from '../../openbsd/config/owner.ts';
import { configFiles, type Sources } from '../../openbsd/config/sources.ts';
import { joinBraces, readStatements, type Statement, wordAfter } from '../../openbsd/config/statements.ts';
import { type Expansion, pfExpansion } from './expansion.ts';
import type { PrintedRule } from './printed.ts';

export const PF_CONF = '/etc/pf.conf';

export interface PfRule extends Statement {
  action: string;
  /** The name of the anchor that it calls. */
  anchor?: string | undefined;
  /** The anchor rule that leads to it. */
  caller?: PfRule | undefined;
  /** The rules that pfctl makes of it. */
  expanded: PrintedRule[];
  natTo: string[];
  rdrTo: string[];
}

export interface PfConf {
  /** In the order of evaluation: the rules of an anchor follow the rule that calls it. */
  rules: PfRule[];
  /** The `table` statements. */
  tables: Statement[];
  entries: Expansion['tables'];
  /** The `set skip` statements. */
  skips: Statement[];
}

/** One item of a list of hosts or interfaces. */
export interface Item {
  statement: Statement;
  /** The place of `word` among the statement's words. */
  index: number;
  /** Without its brackets. */
  word: string;
  not: boolean;
  /** `(` for an interface whose addresses the kernel follows, `<` for a table. */
  bracket?: string | undefined;
}

export function readPfConf(sources: Sources, expansion: Expansion): PfConf {
  const conf: PfConf = { rules: [], tables: [], entries: expansion.tables, skips: [] };
  const main = readStatements(sources, PF_CONF);
  const loads = new Set(main.filter(({ words }) => words[0] === 'load'));

  function loadedInto({ anchor }: PfRule): Statement[] {
    const name = anchor?.replace(/^\//, '');
    return [...loads].flatMap((load) => {
      const [, , loaded = '', , path = ''] = load.words;
      if (name !== loaded && name !== loaded.replace(/[^/]*$/, '*')) return [];
      loads.delete(load);
      return readStatements(sources, path);
    });
  }

  function add(statement: Statement, caller?: PfRule): void {
    const [keyword = '', option] = statement.words;
    if (keyword === 'table') conf.tables.push(statement);
    if (keyword === 'set' && option === 'skip' && !caller) conf.skips.push(statement);
    if (!/^(pass|block|match|anchor|antispoof)$/.test(keyword)) return;

    const { words, body } = statement;
    const firstLine = words.slice(0, words.length - body.flatMap((line) => line.words).length);
    const inline = keyword === 'anchor' && firstLine.at(-1) === '{';
    const rule = ruleOf(
      inline ? { ...statement, words: firstLine.slice(0, -1) } : statement,
      expansion,
      caller,
    );
    conf.rules.push(rule);
    for (const inner of inline ? joinBraces(body) : loadedInto(rule)) add(inner, rule);
  }

  for (const statement of main) add(statement);
  return conf;
}

export const callsRelayd = (rule: PfRule) => /^\/?relayd\/\*$/.test(rule.anchor ?? '');

function ruleOf(statement: Statement, expansion: Expansion, caller?: PfRule): PfRule {
  const [action = '', second = 'all'] = statement.words;
  const named = action === 'anchor' && !/^(in|out|quick|on|inet6?|proto|from|to|all)$/.test(second);
  const after = (keyword: string) => listAfter(statement, keyword).items.map(({ word }) => word);
  const own = expansion.rules.get(`${statement.path}:${statement.line}`) ?? [];
  return {
    ...statement,
    top: caller?.top ?? statement.top,
    action,
    anchor: named ? second : undefined,
    caller,
    expanded: caller?.expanded.flatMap((call) => own.map((rule) => narrowed(rule, call))) ?? own,
    natTo: [...after('nat-to'), ...after('binat-to')],
    rdrTo: after('rdr-to'),
  };
}

/** A rule in an anchor sees only the packets that the call lets in. */
function narrowed(rule: PrintedRule, call: PrintedRule): PrintedRule {
  return {
    ...rule,
    direction: rule.direction ?? call.direction,
    on: rule.on ?? call.on,
    family: rule.family ?? call.family,
    protocol: rule.protocol ?? call.protocol,
    from: rule.from.name === 'any' ? call.from : rule.from,
    to: rule.to.name === 'any' ? call.to : rule.to,
    ports: rule.ports ?? call.ports,
    conditions: [...call.conditions, ...rule.conditions],
  };
}

/** Where a keyword stands among the words, or -1. The `to` of `log (to pflog1)` does not count. */
export function indexOf({ words }: Statement, keyword: string): number {
  const logOptionsEnd = wordAfter(words, 'log') === '(' ? words.indexOf(')') : 0;
  return words.indexOf(keyword, keyword === 'to' ? logOptionsEnd : 0);
}

export function listAfter(statement: Statement, keyword: string): { items: Item[]; end: number } {
  const at = indexOf(statement, keyword);
  return at < 0 ? { items: [], end: -1 } : listAt(statement, at + 1);
}

/** The item that starts at a word, or the items between its braces. `end` is the first word after them. */
export function listAt(statement: Statement, start: number): { items: Item[]; end: number } {
  const { words } = statement;
  const items: Item[] = [];
  let end = start;
  for (let depth = 0; end < words.length && words[end] !== 'port';) {
    const not = words[end] === '!';
    if (not) end++;
    const word = words[end] ?? '';
    if (word === '{' || word === '}') {
      depth += word === '{' ? 1 : -1;
    } else if (word === '(' || word === '<') {
      items.push({ statement, index: end + 1, word: words[end + 1] ?? '', not, bracket: word });
      end += 2;
    } else {
      items.push({ statement, index: end, word, not });
    }
    end++;
    // A range of addresses, and the mask after a bracket, are part of the item.
    if (words[end] === '-') end += 2;
    if (words[end]?.startsWith('/')) end++;
    if (depth === 0) break;
  }
  return { items, end };
}

export const pfFiles = configFiles(String.raw`show("${PF_CONF}", "pf", \&follow_pf);`);

export const pfConf = once(({ sources, facts }: OwnerConfig) =>
  readPfConf(
    sources,
    facts.has(pfExpansion) ? facts.get(pfExpansion) : { rules: new Map(), tables: new Map() },
  ),
);
