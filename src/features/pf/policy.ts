// The style in which the owner's pf.conf is written. pf itself decides who gets through; these answers only choose
// among forms of our rules, and each takes the closed side when it is in doubt.
import type { PortRange } from '../../lib/ports.ts';
import type { Interface } from '../../openbsd/ifconfig.ts';
import { listAfter, type PfRule } from './conf.ts';
import { coversPort, isOnInterface, isUnconditional, type PrintedRule } from './printed.ts';

type Direction = 'in' | 'out';
type Port = Pick<Interface, 'name' | 'groups'>;
type Rule = PrintedRule & { written: PfRule };

const EVERY_PORT = { low: 0, high: 65535 };
const DNS_PORTS = [53, 853];

/** The expanded rules that TCP or UDP can meet in one direction. */
function going(rules: PfRule[], direction: Direction): Rule[] {
  return rules
    .flatMap((written) => written.expanded.map((rule) => ({ ...rule, written })))
    .filter((rule) => (rule.direction ?? direction) === direction)
    .filter(({ protocol = 'tcp' }) => protocol === 'tcp' || protocol === 'udp');
}

const filters = ({ action }: Rule) => action === 'pass' || action === 'block';
/** It takes every packet, its direction and interface aside. */
const isBlanket = (rule: Rule) =>
  filters(rule) && !rule.written.caller && !rule.family && !rule.stateless && isUnconditional(rule);
const isDefault = (rule: Rule) => isBlanket(rule) && !rule.on;

export const hasDefault = (rules: PfRule[], direction: Direction) => going(rules, direction).some(isDefault);

/** Whether a bare default `block` is all that the owner has to say about queries that leave by the WAN. */
export function shutsResolverIn(rules: PfRule[], wan: Port[]): boolean {
  const outbound = going(rules, 'out').filter(filters);
  const isDefaultBlock = (rule: Rule) => rule.action === 'block' && isDefault(rule);

  function concernsDns(rule: Rule): boolean {
    // pfctl prints a user as a number.
    if (rule.written.words.includes('user'))
      return listAfter(rule.written, 'user').items.some(({ word }) => word !== '_pbuild');
    if (rule.ports) {
      // pf lets a rule go both ways, but one that leads to the gateway is about its own resolver.
      const toSelf = listAfter(rule.written, 'to').items.some(({ word }) => word.startsWith('self'));
      return DNS_PORTS.some((port) => coversPort(rule, port)) && !toSelf;
    }
    if (rule.on && !wan.some((each) => isOnInterface(rule, each))) return false;
    return rule.action === 'block' || (rule.from.name === 'any' && rule.to.name === 'any');
  }

  return (
    outbound.some(isDefaultBlock) && !outbound.some((rule) => !isDefaultBlock(rule) && concernsDns(rule))
  );
}

/** The ports of the inbound blocks that no later `pass` of everything undoes. */
export function blockedPorts(rules: PfRule[], inside: Port[]): PortRange[] {
  // antispoof refuses only forged sources.
  const inbound = going(rules, 'in').filter(({ written }) => written.action !== 'antispoof');
  const passAll = inbound.findLastIndex((rule) => rule.action === 'pass' && isDefault(rule));
  return inbound
    .filter((rule, index) => rule.action === 'block' && (rule.quick || index > passAll))
    .filter((rule) => inside.some((each) => isOnInterface(rule, each)))
    .flatMap(({ ports }) => ports ?? EVERY_PORT);
}

/**
 * Which connections may be translated before the owner's outbound rules, because a `pass quick` there would keep
 * them from our last anchor: `all` of them, `some`, or `none`. Translation hides a client from those rules, so a
 * `block quick` that goes by the source makes it `none`.
 */
export type QuickExit = 'all' | 'some' | 'none';

export function quickExit(rules: PfRule[], port: Port): QuickExit {
  const quick = going(rules, 'out').filter((rule) => rule.quick && isOnInterface(rule, port));
  // A block with neither direction nor interface has met the client on its way in.
  const bySource = ({ action, direction, on, from }: Rule) =>
    action === 'block' && from.name !== 'any' && (direction === 'out' || on !== undefined);
  const passes = quick.filter(({ action }) => action !== 'block');
  if (passes.length === 0 || quick.some(bySource)) return 'none';
  return passes.some(isBlanket) ? 'all' : 'some';
}
