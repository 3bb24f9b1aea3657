// One rule as pfctl prints it: without macros, lists or the names of services, and always in the same order.

/** An address, a network, a range, `any`, `<table>`, `(interface)` or one of pf's keywords. */
export interface PrintedAddress {
  not: boolean;
  name: string;
}

/** A criterion that is left out matches everything. */
export interface PrintedRule {
  action: string;
  direction?: string | undefined;
  quick: boolean;
  on?: PrintedAddress | undefined;
  family?: string | undefined;
  protocol?: string | undefined;
  from: PrintedAddress;
  to: PrintedAddress;
  /** The destination's. */
  ports?: { low: number; high: number }[] | undefined;
  /** Whatever else narrows it, such as a source port, a user or a tag. */
  conditions: string[];
  stateless: boolean;
  natTo?: string | undefined;
  /** Where `rdr-to` or `divert-to` leads. */
  redirect?: { host: string; port?: number | undefined } | undefined;
}

const HOST = String.raw`(! )?(route "[^"]*"|<[^>]*>\S*|\S+ - \S+|\S+)`;
const PORT = String.raw`(?: port (\d+ (?:><|<>) \d+|[<>!=]+ \d+|\d+:\d+))?`;
const ENDS = new RegExp(` from ${HOST}${PORT}( os "[^"]*")? to ${HOST}${PORT}`);
const CONDITION =
  / (!?received-on \S+|(user|group) \S+ \S+|(! )?tagged \S+|probability \S+|max-pkt-rate \S+|tos 0x\w+(?!\))|flags (?!S\/SA|any)\S+|fragment|on (! )?rdomain [1-9]\d*)/g;

export function parsePrintedRule(line: string): PrintedRule {
  const text = line.replace(/ label ".*"| log( \([^)]*\))?(?= )/g, '').trim();
  const field = (pattern: RegExp) => pattern.exec(text)?.[1];
  const [, notFrom, from = 'any', fromPort, os, notTo, to = 'any', port] = ENDS.exec(text) ?? [];
  const [, notOn, on] = / on (! )?(?!rdomain |! )(\S+)/.exec(text) ?? [];
  const [, target, targetPort] = / (?:rdr|divert)-to (\S+)(?: port (\d+))?/.exec(text) ?? [];
  return {
    action: text.split(' ', 1).join(),
    direction: field(/^\w+(?: "[^"]*"| drop| return\S*(?: \S+\))?)? (in|out) /),
    quick: text.includes(' quick '),
    on: on ? { not: Boolean(notOn), name: on } : undefined,
    family: field(/(?<!af-to) (inet6?) /),
    protocol: field(/ proto (\S+)/),
    from: { not: Boolean(notFrom), name: from },
    to: { not: Boolean(notTo), name: to },
    ports: port ? portsOf(port) : undefined,
    conditions: [fromPort && `port ${fromPort}`, os, ...(text.match(CONDITION) ?? [])].flatMap(
      (condition) => condition?.trim() ?? [],
    ),
    stateless: text.includes(' no state'),
    natTo: field(/ nat-to (\S+)/),
    redirect: target ? { host: target, port: targetPort ? Number(targetPort) : undefined } : undefined,
  };
}

export function isOnInterface(
  { on }: PrintedRule,
  { name, groups }: { name: string; groups: string[] },
): boolean {
  return !on || [name, 'any', ...groups].includes(on.name) !== on.not;
}

/** Whether nothing narrows a rule but its direction, interface and address family. */
export const isUnconditional = ({ protocol, from, to, ports, conditions }: PrintedRule) =>
  !protocol && !ports && from.name === 'any' && to.name === 'any' && conditions.length === 0;

export const coversPort = ({ ports }: PrintedRule, port: number) =>
  ports?.some(({ low, high }) => low <= port && port <= high) ?? true;

/** From `= 53`, `6000:6010`, `79 >< 81` and the like. */
function portsOf(criterion: string): PrintedRule['ports'] {
  const [first = 0, second = 0] = (criterion.match(/\d+/g) ?? []).map(Number);
  const below = (limit: number) => ({ low: 0, high: limit - 1 });
  const above = (limit: number) => ({ low: limit + 1, high: 65535 });
  return {
    '=': [{ low: first, high: first }],
    '!=': [below(first), above(first)],
    '<': [below(first)],
    '<=': [below(first + 1)],
    '>': [above(first)],
    '>=': [above(first - 1)],
    ':': [{ low: first, high: second }],
    '><': [{ low: first + 1, high: second - 1 }],
    '<>': [below(first), above(second)],
  }[criterion.replace(/[\d ]/g, '')];
}
