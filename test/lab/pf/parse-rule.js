// One pass, block, match or anchor rule as written, with its lists not yet expanded.
import { ParseError, unmodelled } from './lexer.js';
import { ICMP_TYPES, PROTOCOLS, userId } from './names.js';
import { ANY, comparison, hosts, list, pool, tableName } from './parse-hosts.js';

const UNMODELLED = (
  'af-to binat-to divert-packet divert-reply divert-to dup-to reply-to route-to rtable ' +
  'fragment group max-pkt-rate once os prio probability tos'
).split(' ');
const SCRUB_ORDER = ['no-df', 'random-id', 'min-ttl', 'reassemble', 'max-mss'];
const STATE_ORDER = (
  'max no-sync source-track max-src-states max-src-conn max-src-conn-rate max-src-nodes overload ' +
  'if-bound sloppy pflow'
).split(' ');
export const TIMEOUT =
  /^(tcp\.(first|opening|established|closing|finwait|closed|tsdiff)|(udp|other)\.(first|single|multiple)|icmp\.(first|error)|adaptive\.(start|end)|frag|interval|src\.track)$/;

function named(names, text, what) {
  const number = /^\d+$/.test(text) ? Number(text) : names(text);
  if (number === undefined) throw new ParseError(`unknown ${what} ${text}`);
  return number;
}

/** Items in parentheses, with or without commas. */
function parenthesised(lexer, item) {
  const items = [];
  lexer.expect('(');
  do items.push(item());
  while (lexer.accept(',') || !lexer.accept(')'));
  return items;
}

const inOrder = (order, options) => order.flatMap((name) => options.filter((o) => o.split(' ')[0] === name));

export function interfaceSpec(lexer) {
  const not = Boolean(lexer.accept('!'));
  if (lexer.accept('rdomain')) {
    if (lexer.number() !== 0 || not) throw unmodelled('another routing domain');
    return { rdomain: true };
  }
  const name = lexer.accept('any') ?? lexer.string();
  if (name.length > 15) throw new ParseError('interface name too long');
  return { name, not };
}

export function logAndQuick(lexer, rule) {
  while (lexer.at('log', 'quick')) {
    if (lexer.next().text === 'quick') rule.quick = true;
    else if (!lexer.at('(')) rule.log = 'log';
    else {
      const option = () =>
        lexer.accept('all', 'matches', 'user') ?? `${lexer.expect('to')} ${lexer.string()}`;
      const options = inOrder(['all', 'matches', 'user', 'to'], parenthesised(lexer, option));
      const shown = options.filter((text) => text !== 'to pflog0');
      rule.log = shown.length > 0 ? `log (${shown.join(', ')})` : 'log';
    }
  }
}

export const family = (lexer) => ({ inet: 4, inet6: 6 })[lexer.accept('inet', 'inet6')];

function stateOption(lexer) {
  if (lexer.has('string')) {
    const name = lexer.string();
    if (!TIMEOUT.test(name)) throw new ParseError(`illegal timeout name ${name}`);
    return `${name} ${lexer.number()}`;
  }
  const name = lexer.expect(...STATE_ORDER, 'floating');
  if (name === 'max-src-conn-rate') return `${name} ${lexer.number()}${lexer.expect('/')}${lexer.number()}`;
  if (name.startsWith('max')) return `${name} ${lexer.number()}`;
  if (name === 'source-track') return `${name} ${lexer.accept('rule', 'global') ?? 'global'}`;
  if (name !== 'overload') return name;
  return [name, `<${tableName(lexer)}>`, lexer.accept('flush'), lexer.accept('global')]
    .filter(Boolean)
    .join(' ');
}

function state(lexer, rule, kind) {
  lexer.expect('state');
  rule.state = kind;
  if (kind === 'no' || !lexer.at('(')) return;
  const options = parenthesised(lexer, () => stateOption(lexer));
  const has = (prefix) => options.some((option) => option.startsWith(prefix));
  if (has('max-src-') && !has('source-track')) {
    options.push(`source-track ${has('max-src-conn') || has('max-src-nodes') ? 'rule' : 'global'}`);
  }
  rule.stateOptions = [
    ...inOrder(STATE_ORDER, options),
    ...options.filter((o) => TIMEOUT.test(o.split(' ')[0])),
  ];
}

function scrubOption(lexer) {
  const name = lexer.expect(...SCRUB_ORDER);
  return name === 'no-df' || name === 'random-id' ? name : `${name} ${lexer.value()}`;
}

function setOption(lexer) {
  const name = lexer.expect('prio', 'queue');
  return lexer.at('(')
    ? `${name}(${parenthesised(lexer, () => lexer.value()).join(', ')})`
    : `${name} ${lexer.value()}`;
}

function flags(lexer) {
  if (lexer.accept('any')) return 'any';
  const sets = [lexer.at('/') ? '' : lexer.string(), lexer.expect('/') && lexer.string()];
  const wrong = sets.find((set) => /[^FSRPAUEW]/.test(set));
  if (wrong) throw new ParseError(`bad flags ${wrong}`);
  return sets.map((set) => [...'FSRPAUEW'].filter((flag) => set.includes(flag)).join('')).join('/');
}

function icmpTypes(lexer, af) {
  return list(lexer, () => {
    const type = named(
      (name) => ICMP_TYPES[af].get(name),
      lexer.value(),
      af === 4 ? 'icmp-type' : 'icmp6-type',
    );
    if (lexer.at('code')) throw unmodelled('an ICMP code');
    return { af, type };
  });
}

function limited(text, message) {
  if (text.length > 63) throw new ParseError(message);
  return text;
}

function options(lexer, rule, interfaces) {
  const tag = () => limited(lexer.string(), 'tag too long, max 63 chars');
  const user = (text) => named(userId, text, 'user');
  const parsers = {
    user: () => (rule.users = list(lexer, () => comparison(lexer, user))),
    flags: () => (rule.flags = flags(lexer)),
    'icmp-type': () => (rule.icmpTypes = icmpTypes(lexer, 4)),
    'icmp6-type': () => (rule.icmpTypes = icmpTypes(lexer, 6)),
    ...Object.fromEntries(
      ['no', 'keep', 'modulate', 'synproxy'].map((k) => [k, () => state(lexer, rule, k)]),
    ),
    'allow-opts': () => (rule.allowOpts = true),
    label: () => (rule.label = limited(lexer.string(), 'rule label too long (max 63 chars)')),
    tag: () => (rule.tag = tag()),
    tagged: (not) => (rule.tagged = { name: tag(), not }),
    'received-on': (not) => (rule.receivedOn = { ...interfaceSpec(lexer), not }),
    scrub: () =>
      (rule.scrub = inOrder(
        SCRUB_ORDER,
        parenthesised(lexer, () => scrubOption(lexer)),
      )),
    set: () => {
      const settings = lexer.at('(') ? parenthesised(lexer, () => setOption(lexer)) : [setOption(lexer)];
      rule.set = [...(rule.set ?? []), ...settings].sort();
    },
    'nat-to': () => (rule.nat = pool(lexer, interfaces)),
    'rdr-to': () => (rule.rdr = pool(lexer, interfaces)),
  };
  for (;;) {
    if (lexer.at(...UNMODELLED)) throw unmodelled(lexer.peek().text);
    const not = Boolean(lexer.accept('!'));
    const name = not ? lexer.expect('tagged', 'received-on') : lexer.accept(...Object.keys(parsers));
    if (!name) return;
    parsers[name](not);
  }
}

function endpoint(lexer, keyword, interfaces) {
  if (!lexer.accept(keyword)) return { hosts: [ANY] };
  const found = lexer.at('port') ? [ANY] : hosts(lexer, interfaces);
  return { hosts: found, ports: lexer.accept('port') && list(lexer, () => comparison(lexer)) };
}

/** Reads all that follows the action, into `rule`. */
export function parseRule(lexer, rule, interfaces) {
  rule.direction = lexer.accept('in', 'out');
  if (rule.action === 'anchor') rule.quick = Boolean(lexer.accept('quick'));
  else logAndQuick(lexer, rule);
  if (lexer.accept('on')) rule.interfaces = list(lexer, () => interfaceSpec(lexer));
  rule.af = family(lexer);
  if (lexer.accept('proto')) {
    rule.protos = list(lexer, () => named((name) => PROTOCOLS.get(name), lexer.value(), 'protocol'));
  }
  const all = lexer.accept('all');
  rule.from = all ? { hosts: [ANY] } : endpoint(lexer, 'from', interfaces);
  rule.to = all ? { hosts: [ANY] } : endpoint(lexer, 'to', interfaces);
  options(lexer, rule, interfaces);
  return rule;
}
