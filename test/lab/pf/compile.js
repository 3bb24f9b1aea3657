// pf's evaluation as nftables chains.
//
// Rules are tried in order, and each that matches leaves its number in the packet's mark; the last one, or a
// quick one, decides. Inbound rules run before routing and outbound ones after it, so a forwarded packet meets
// both, with its tag. One conntrack entry plays both states of a connection: its mark says which are missing,
// so that an entry from the peer, marked or not, counts as a state.
import { allOf, criteria, onInterface } from './criteria.js';
import { numbering } from './numbering.js';
import { Picks, UNPICK } from './picks.js';
import { compilePool, poolAddresses } from './pools.js';
import { formatRule } from './print.js';
import { NO_STATE, NO_SYNC } from './states.js';

// Fields of the packet's mark.
const RULE = { mask: 0x7fff, shift: 0 };
const MATCHED = { mask: 0x8000, shift: 15 };
const TAG = { mask: 0xffff0000, shift: 16 };

const placed = (field, value) => (value << field.shift) >>> 0;
const is = (field, value, not) => `meta mark & ${field.mask} ${not ? '!=' : '=='} ${placed(field, value)}`;
const put = (field, value) => `meta mark set meta mark & ${~field.mask >>> 0} | ${placed(field, value)}`;

const [ruleNumber, tagNumber, anchorNumber] = Array.from({ length: 3 }, numbering);

/** Only a state rewrites a packet, whatever a `match` rule has picked for it. */
const PASS_UNTRANSLATED = `${UNPICK} accept`;

const OPPOSITE = { in: 'out', out: 'in' };
const appliesTo = (direction) => (rule) => (rule.direction ?? direction) === direction;

/** The conntrack mark's bit for the state that a packet going this way would use. */
const stateBits = (direction) => [
  ['ct direction original', NO_STATE[direction]],
  ['ct direction reply', NO_STATE[OPPOSITE[direction]]],
];

function blocking({ policy }) {
  if (policy === 'drop') return ['drop'];
  return [
    'ct state invalid drop',
    // pf would answer from the translated address, which the client ignores.
    'ct status confirmed ct status dnat drop',
    'meta l4proto tcp reject with tcp reset',
    ...(policy === 'return' ? ['meta l4proto udp reject'] : []),
    'drop',
  ];
}

function passing(program, { state, stateOptions = [] }, direction) {
  if (state === 'no') return [PASS_UNTRANSLATED];
  const lines = stateBits(direction).map(([way, bit]) => `${way} ct mark set ct mark & ${~bit >>> 0}`);
  if (stateOptions.includes('no-sync')) lines.push(`ct mark set ct mark | ${NO_SYNC}`);
  const idle = stateOptions.find((option) => option.startsWith('tcp.established '))?.split(' ')[1];
  if (Number(idle) > 0) {
    program.timeouts.set(`idle_${idle}`, `protocol tcp; l3proto inet; policy = { established: ${idle} };`);
    lines.push(`meta l4proto tcp ct timeout set "idle_${idle}"`);
  }
  return [...lines, 'accept'];
}

class Direction {
  verdicts = new Map();
  pools = [];

  constructor(pf, program, direction) {
    Object.assign(this, { pf, program, direction });
    this.picks = new Picks(pf, direction);
  }

  compile() {
    const { program, direction } = this;
    const main = this.#anchor('');
    program.chains.set(`verdict_${direction}`, [...this.verdicts.values(), PASS_UNTRANSLATED]);
    program.chains.set(`translate_${direction}`, [...this.pools, ...this.picks.translations()]);
    const device = direction === 'in' ? 'iifname' : 'oifname';
    program.chains.set(`test_${direction}`, [
      UNPICK,
      ...this.pf.skip.flatMap((name) => allOf(onInterface(this.pf, device, { name }), ['accept'])),
      'ct state related accept',
      // pf matches these to the state of their solicitation; conntrack does not track them.
      'icmpv6 type nd-neighbor-advert accept',
      ...stateBits(direction).map(([way, bit]) => `ct status confirmed ${way} ct mark & ${bit} == 0 accept`),
      `jump ${main}`,
      `goto verdict_${direction}`,
    ]);
  }

  #anchor(path) {
    const name = `anchor_${anchorNumber(path)}_${this.direction}`;
    if (this.program.chains.has(name)) return name;
    const lines = [];
    this.program.chains.set(name, lines);
    const context = { ...this, path };
    for (const rule of this.pf.rules(path).filter(appliesTo(this.direction))) {
      const tagged = rule.tagged ? is(TAG, tagNumber(rule.tagged.name), rule.tagged.not) : '';
      const tag = rule.tag ? put(TAG, tagNumber(rule.tag)) : '';
      lines.push(
        ...allOf(criteria(context, rule), [tagged], [tag], [this.#effect(path, rule)]).filter(Boolean),
      );
    }
    return name;
  }

  #effect(path, rule) {
    const decide = `goto verdict_${this.direction}`;
    const number = ruleNumber(`${path} ${formatRule(rule)}`);
    const name = `rule_${number}_${this.direction}`;
    if (rule.action === 'match') {
      if (!rule.nat && !rule.rdr) return rule.quick ? decide : '';
      this.picks.compile(this.program, `pick_${number}`, path, rule);
      this.program.chains.set(name, [`jump pick_${number}`, ...(rule.quick ? [decide] : [])]);
      return `jump ${name}`;
    }
    if (rule.action === 'anchor') {
      const calls = this.pf.called(path, rule).map((called) => `jump ${this.#anchor(called)}`);
      this.program.chains.set(
        name,
        rule.quick ? [put(MATCHED, 0), ...calls, `${is(MATCHED, 1)} ${decide}`] : calls,
      );
      return `jump ${name}`;
    }
    this.program.chains.set(
      name,
      rule.action === 'block' ? blocking(rule) : passing(this.program, rule, this.direction),
    );
    this.verdicts.set(number, `${is(RULE, number)} goto ${name}`);
    if (rule.nat || rule.rdr) {
      compilePool(this.program, `pool_${number}`, rule, poolAddresses(this.pf, path, rule));
      this.pools.push(`${is(RULE, number)} goto pool_${number}`);
    }
    return `${put(RULE, number)} ${put(MATCHED, 1)} ${rule.quick ? decide : ''}`;
  }
}

/** Returns { hooks, chains, sets, timeouts }: maps from a name to its definition. */
export function compile(pf) {
  const program = { hooks: new Map(), chains: new Map(), sets: new Map(), timeouts: new Map() };
  const enabled = pf.enabledAt !== undefined;
  const hook = (name, type, priority, always, whenEnabled) => {
    program.hooks.set(`${type}_${name}`, `type ${type} hook ${name} priority ${priority};`);
    program.chains.set(`${type}_${name}`, enabled ? [...always, ...whenEnabled] : always);
  };
  const arrive = ['meta mark set 0', `ct status ! confirmed ct mark set ${NO_STATE.in | NO_STATE.out}`];
  hook('prerouting', 'filter', -150, arrive, ['goto test_in']);
  hook('prerouting', 'nat', -100, [], ['goto translate_in']);
  hook('forward', 'filter', 0, [], [`meta mark set meta mark & ${TAG.mask}`, 'goto test_out']);
  hook('output', 'filter', 0, arrive, ['goto test_out']);
  hook('postrouting', 'nat', 100, [], ['goto translate_out']);
  if (enabled) for (const direction of ['in', 'out']) new Direction(pf, program, direction).compile();
  return program;
}
