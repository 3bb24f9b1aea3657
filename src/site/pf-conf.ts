import { portOf, portRange, type PortRange } from './net.ts';
import type { Sources } from './sources.ts';
import { joinBraces, readStatements, wordAfter, type Statement } from './statements.ts';

export const PF_CONF = '/etc/pf.conf';

/** What the checks need of a rule. An empty list stands for any. A negated host starts with `!`. */
export interface PfRule extends Statement {
  action: string;
  /** The name of the anchor that it calls. */
  anchor?: string | undefined;
  /** Whether it stands between the braces of an anchor. */
  nested: boolean;
  quick: boolean;
  direction?: string | undefined;
  family?: string | undefined;
  /** Nothing narrows it: it matches every packet. */
  matchesAll: boolean;
  on: string[];
  protocols: string[];
  from: string[];
  to: string[];
  ports: PortRange[];
  natTo: string[];
  rdrTo: string[];
}

export interface PfConf {
  rules: PfRule[];
  /** The first line of the statement above which our anchor must be called. */
  hookBefore?: string | undefined;
  /** The number of that line. */
  hookTop?: number | undefined;
}

export function readPfConf(sources: Sources): PfConf {
  const statements = readStatements(sources, PF_CONF);
  const rules = rulesOf(statements, false);
  const first = rules.find((rule) => rule.quick || rule.action === 'anchor');
  if (!first) return { rules };

  // The block goes above the first line with this text, so the text must not occur earlier, inside a statement.
  const lines = (sources.files.get(PF_CONF) ?? '').split('\n').map((line) => line.trim());
  const start = statements.findLast(
    ({ top }) => top <= first.top && lines.indexOf(lines[top - 1] ?? '') === top - 1,
  );
  const hookTop = start?.top ?? 1;
  return { rules, hookBefore: lines[hookTop - 1], hookTop };
}

export const callsRelayd = (rule: PfRule) => /^\/?relayd\/\*$/.test(rule.anchor ?? '');

function rulesOf(statements: Statement[], nested: boolean): PfRule[] {
  return statements.flatMap((statement) => {
    const { words, body } = statement;
    if (!/^(pass|block|match|anchor|antispoof)$/.test(words[0] ?? '')) return [];
    const firstLine = words.slice(0, words.length - body.flatMap((line) => line.words).length);
    if (words[0] !== 'anchor' || firstLine.at(-1) !== '{') return ruleOf(statement, words, nested);
    return [ruleOf(statement, firstLine.slice(0, -1), nested), ...rulesOf(joinBraces(body), true)];
  });
}

function ruleOf(statement: Statement, words: string[], nested: boolean): PfRule {
  const [action = '', ...rest] = words;
  const named = action === 'anchor' && !/^(in|out|quick|on|inet6?|proto|from|to|all)$/.test(rest[0] ?? 'all');
  const anchor = named ? rest.shift() : undefined;
  // `log (to pflog1)` and `log (user)` would pass for criteria.
  if (wordAfter(rest, 'log') === '(') {
    const open = rest.indexOf('log') + 1;
    rest.splice(open, rest.indexOf(')', open) - open + 1);
  }
  const after = (keyword: string) => (rest.includes(keyword) ? rest.slice(rest.indexOf(keyword) + 1) : []);
  const destination = after('to');
  const to = destination[0] === 'port' ? [] : takeList(destination);
  return {
    ...statement,
    words,
    action,
    anchor,
    nested,
    quick: rest.includes('quick'),
    direction: rest.find((word) => word === 'in' || word === 'out'),
    family: rest.find((word) => word === 'inet' || word === 'inet6'),
    matchesAll: rest.every((word) => /^(all|from|to|any|log|quick|drop|return|keep|state)$/.test(word)),
    on: takeList(after('on')),
    protocols: takeList(after('proto')),
    from: wordAfter(rest, 'from') === 'port' ? [] : takeList(after('from')),
    to,
    ports: destination[0] === 'port' ? takePorts(destination.slice(1)) : [],
    natTo: [...takeList(after('nat-to')), ...takeList(after('binat-to'))],
    rdrTo: takeList(after('rdr-to')),
  };
}

/** Removes one item from the front of the words, or a list in braces, and returns the items. */
function takeList(words: string[]): string[] {
  const items: string[] = [];
  let depth = 0;
  let item = '';
  for (let word; (word = words.shift()) !== undefined;) {
    if (word === '{') depth++;
    else if (word === '}') depth--;
    else if (word === '(' || word === '<') item += word + words.splice(0, 2).join('');
    else item += word;
    if (item === '!') continue;
    if (item) items.push(item);
    item = '';
    if (depth === 0) break;
  }
  return items.includes('any') ? [] : items;
}

const PORT = /(?:(\S+) (><|<>) |([<>!]?=|[<>]) )?([^\s{}]+)/g;

function takePorts(words: string[]): PortRange[] {
  const text = words.join(' ');
  const list = text.startsWith('{') && /^(\{[^{}]*)+(\}\s*)+/.exec(text)?.[0];
  const items = [...(list || text).matchAll(PORT)].slice(0, list ? undefined : 1);
  return items.flatMap(([, left = '', binary, unary, right = '']) => {
    const port = portOf(right);
    const below = (limit: number) => ({ low: 0, high: limit - 1 });
    const above = (limit: number) => ({ low: limit + 1, high: 65535 });
    const ranges: Record<string, PortRange[]> = {
      '<': [below(port)],
      '<=': [below(port + 1)],
      '>': [above(port)],
      '>=': [above(port - 1)],
      '!=': [below(port || 0), above(port || 0)],
      '<>': [below(portOf(left)), above(port)],
      '><': [{ low: portOf(left) + 1, high: port - 1 }],
    };
    return ranges[binary ?? unary ?? '='] ?? portRange(right);
  });
}
