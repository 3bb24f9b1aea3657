// What `match` rules with nat-to or rdr-to do. pf picks a member as soon as such a rule matches, later rules see that
// member, and the packet is rewritten only once a rule has passed it. nftables can rewrite only afterwards, so until
// then the pick is a number in the packet's priority field, for which the lab has no other use.
import { numbering } from './numbering.js';
import { compilePool, poolAddresses, translations } from './pools.js';

export const UNPICK = 'meta priority set none';

const pickNumber = numbering();

function pickOf(rule, af, value) {
  const lines = translations(rule, af, value);
  return {
    af,
    value,
    port: (rule.nat ?? rule.rdr).port,
    lines,
    id: `1:${pickNumber(lines.join()).toString(16)}`,
  };
}

/** The members that the `match` rules of one direction can pick. */
export class Picks {
  none = ['meta priority none'];

  constructor(pf, direction) {
    this.pf = pf;
    const picks = [...pf.anchors.keys()].flatMap((path) =>
      pf
        .rules(path)
        .filter((rule) => rule.action === 'match' && (rule.nat || rule.rdr) && rule.direction === direction)
        .flatMap((rule) =>
          Object.entries(poolAddresses(pf, path, rule)).flatMap(([af, values]) =>
            values.map((value) => pickOf(rule, Number(af), value)),
          ),
        ),
    );
    this.all = [...new Map(picks.map((pick) => [pick.id, pick])).values()];
  }

  /** A criterion: the packet has one of these picks. */
  oneOf(picks) {
    return picks.length > 0 ? [`meta priority { ${picks.map(({ id }) => id).join(', ')} }`] : [];
  }

  /** Adds the chain `name`, which picks for this rule and returns. With no member to pick, it drops the packet. */
  compile(program, name, path, rule) {
    const note = (...member) => [`meta priority set ${pickOf(...member).id}`];
    compilePool(program, name, rule, poolAddresses(this.pf, path, rule), note);
  }

  /** The rules that carry out a pick. */
  translations() {
    return this.all.flatMap(({ id, lines }) => lines.map((line) => `meta priority ${id} ${line}`));
  }
}
