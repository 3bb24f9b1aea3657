// The style in which the owner's pf.conf is written. pf itself decides who gets through; these answers only choose
// among forms of our rules, and each takes the closed side when it is in doubt.
import type { Interface } from '../openbsd/ifconfig.ts';
import { inRange, type PortRange } from './net.ts';
import type { PfRule } from './pf-conf.ts';
import { wordAfter } from './statements.ts';

type Direction = 'in' | 'out';
type Port = Pick<Interface, 'name' | 'groups'>;

const EVERY_PORT = { low: 0, high: 65535 };
const DNS_PORTS = [53, 853];
/** The words of a rule that say nothing of which packets it takes, its direction and interface aside. */
const PLAIN = /^(pass|block|in|out|on|\{|\}|all|from|to|any|log|quick|drop|return|keep|modulate|state)$/;

const filters = ({ action }: PfRule) => action === 'pass' || action === 'block';
const goes = (rule: PfRule, direction: Direction) => (rule.direction ?? direction) === direction;
const isBlanket = (rule: PfRule) =>
  !rule.nested && rule.words.every((word) => PLAIN.test(word) || rule.on.includes(word));
const isDefault = (rule: PfRule) => isBlanket(rule) && rule.on.length === 0;
const carriesPorts = ({ protocols }: PfRule) =>
  protocols.length === 0 || protocols.some((protocol) => /^(tcp|udp|6|17)$/.test(protocol));

function isOn({ on }: PfRule, { name, groups }: Port): boolean {
  const named = (word: string) => word === name || groups.includes(word);
  return on.length === 0 || on.some((word) => (word.startsWith('!') ? !named(word.slice(1)) : named(word)));
}

export function hasDefault(rules: PfRule[], direction: Direction): boolean {
  return rules.some((rule) => goes(rule, direction) && isDefault(rule));
}

/** Whether a bare default `block` is all that the owner has to say about queries that leave by the WAN. */
export function shutsResolverIn(rules: PfRule[], wan: Port[]): boolean {
  const outbound = rules.filter((rule) => filters(rule) && goes(rule, 'out') && carriesPorts(rule));
  const isDefaultBlock = (rule: PfRule) => rule.action === 'block' && isDefault(rule);

  function concernsDns(rule: PfRule): boolean {
    if (rule.words.includes('user')) return wordAfter(rule.words, 'user') !== '_pbuild';
    if (rule.ports.length > 0) {
      // pf lets a rule go both ways, but one that leads to the gateway is about its own resolver.
      const dns = rule.ports.some((range) => DNS_PORTS.some((port) => inRange(range, port)));
      return dns && !rule.to.some((host) => host.includes('self'));
    }
    if (rule.on.length > 0 && !wan.some((each) => isOn(rule, each))) return false;
    return rule.action === 'block' || rule.from.length + rule.to.length === 0;
  }

  return (
    outbound.some(isDefaultBlock) && !outbound.some((rule) => !isDefaultBlock(rule) && concernsDns(rule))
  );
}

/** The ports of the inbound blocks that no later `pass` of everything undoes. */
export function blockedPorts(rules: PfRule[], inside: Port[]): PortRange[] {
  const inbound = rules.filter((rule) => goes(rule, 'in') && carriesPorts(rule));
  const passAll = inbound.findLastIndex((rule) => rule.action === 'pass' && isDefault(rule));
  return inbound
    .filter((rule, index) => rule.action === 'block' && (rule.quick || index > passAll))
    .filter((rule) => inside.some((each) => isOn(rule, each)))
    .flatMap(({ ports }) => (ports.length > 0 ? ports : EVERY_PORT));
}

/**
 * Which connections may be translated before the owner's outbound rules, because a `pass quick` there would keep
 * them from our last anchor: `all` of them, `some`, or `none`. Translation hides a client from those rules, so a
 * `block quick` that goes by the source makes it `none`.
 */
export type QuickExit = 'all' | 'some' | 'none';

export function quickExit(rules: PfRule[], port: Port): QuickExit {
  const quick = rules.filter(
    (rule) => rule.quick && goes(rule, 'out') && isOn(rule, port) && carriesPorts(rule),
  );
  // A block with neither direction nor interface has met the client on its way in.
  const bySource = ({ action, direction, on, from }: PfRule) =>
    action === 'block' && from.length > 0 && (direction === 'out' || on.length > 0);
  const passes = quick.filter(({ action }) => action !== 'block');
  if (passes.length === 0 || quick.some(bySource)) return 'none';
  return passes.some(isBlanket) ? 'all' : 'some';
}
