// Turns a rule with lists into the rules that the kernel holds, and checks each of them.
import { WIDTH } from './addresses.js';
import { ParseError, unmodelled } from './lexer.js';

const [ICMP, TCP, UDP, ICMP6] = [1, 6, 17, 58];

/** Every choice of one item from each list. The last list changes fastest. */
function combinations(lists) {
  return Object.entries(lists).reduce(
    (choices, [key, items = [undefined]]) =>
      choices.flatMap((choice) => items.map((item) => ({ ...choice, [key]: item }))),
    [{}],
  );
}

function inconsistencies(rule) {
  const { proto, af, icmp } = rule;
  const translates = rule.nat || rule.rdr;
  const ported = proto === TCP || proto === UDP;
  return [
    (rule.srcPort || rule.dstPort) && !ported && 'port only applies to tcp/udp',
    rule.user && proto && !ported && 'user only applies to tcp/udp',
    icmp && proto !== ICMP && proto !== ICMP6 && 'icmp-type/code only applies to icmp',
    icmp && !af && 'must indicate address family with icmp-type/code',
    ((proto === ICMP && af === 6) || (proto === ICMP6 && af === 4)) &&
      `proto ${proto === ICMP ? 'icmp' : 'icmp6'} doesn't match address family ${af === 4 ? 'inet' : 'inet6'}`,
    rule.action !== 'pass' &&
      // relayd goes past this check: it hands its rules straight to the kernel.
      !rule.rdomain &&
      rule.state &&
      rule.state !== 'no' &&
      'keep state is great, but only for pass rules',
    translates &&
      rule.action !== 'match' &&
      (rule.state ?? 'no') === 'no' &&
      'nat-to and rdr-to require keep state',
    translates && !rule.direction && 'nat-to and rdr-to require a direction',
  ].filter(Boolean);
}

function refuseUnmodelled(rule) {
  if (rule.nat && rule.direction === 'in') throw unmodelled('inbound nat-to');
  if (rule.rdr && rule.direction === 'out') throw unmodelled('outbound rdr-to');
  if (rule.user && rule.direction !== 'out') throw unmodelled('user on an inbound rule');
}

/** Reduces a pool to one `host`, which may be a new table, and settles the rule's address family. */
function collapse(rule, { hosts, ...pool }, automaticTable) {
  const usable = hosts.filter(({ af }) => !af || !rule.af || af === rule.af);
  if (usable.length === 0) return 'af mismatch in translation spec';
  if (new Set(usable.map(({ af }) => af).filter(Boolean)).size > 1) {
    return 'translation spec contains addresses with different address families';
  }
  if (usable.length > 1 && usable.some(({ kind }) => kind !== 'network')) {
    return 'multiple tables or dynamic interfaces not supported for translation or routing';
  }
  if (usable.some(({ kind, af, bits }) => kind === 'range' || WIDTH[af] - bits > 8)) {
    throw unmodelled('a large translation pool');
  }
  rule.af ??= usable[0].af;
  const host = usable.length > 1 ? automaticTable(usable) : usable[0];
  const several = host.kind === 'table' || (host.kind === 'dynamic' && !host.modifiers.includes('0'));
  rule[rule.nat ? 'nat' : 'rdr'] = {
    ...pool,
    host,
    type: pool.type ?? (several ? 'round-robin' : undefined),
  };
  return undefined;
}

export function expand({ interfaces, protos, icmpTypes, from, to, users, ...written }, automaticTable) {
  if (written.action === 'pass') written.state ??= 'keep';
  if (written.action === 'pass' && written.state !== 'no') written.flags ??= 'S/SA';
  const rules = [];
  const messages = [];
  for (const choice of combinations({
    on: interfaces,
    proto: protos,
    icmp: icmpTypes,
    src: from.hosts,
    dst: to.hosts,
    srcPort: from.ports,
    dstPort: to.ports,
    user: users,
  })) {
    const families = new Set([written.af, choice.src.af, choice.dst.af].filter(Boolean));
    if (families.size > 1) continue;
    const rule = { ...written, ...choice, af: [...families][0] };
    if (rule.proto && rule.proto !== TCP) {
      rule.flags = undefined;
      if (rule.state === 'modulate' || rule.state === 'synproxy') rule.state = 'keep';
    }
    const pool = rule.nat ?? rule.rdr;
    const errors = [pool && collapse(rule, pool, automaticTable), ...inconsistencies(rule)].filter(Boolean);
    if (errors.length > 0) messages.push(...errors, 'skipping rule due to errors');
    else rules.push(rule);
  }
  rules.forEach(refuseUnmodelled);
  if (rules.length === 0) messages.push('rule expands to no valid combination');
  if (messages.length > 0) throw new ParseError(...messages);
  return rules;
}
