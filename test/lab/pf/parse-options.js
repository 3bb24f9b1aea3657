// The `set` lines of pf.conf. Only skip, block-policy, state-policy and ruleset-optimization have an effect.
import { ParseError, unmodelled } from './lexer.js';
import { list } from './parse-hosts.js';
import { interfaceSpec, TIMEOUT } from './parse-rule.js';

const LIMIT = /^(states|src-nodes|frags|tables|table-entries|pktdelay_pkts|anchors)$/;
const OPTIMIZATION = /^(normal|satellite|high-latency|conservative|aggressive)$/;

function checked(text, pattern, message) {
  if (!pattern.test(text)) throw new ParseError(`${message} ${text}`);
  return text;
}

/** Reads what follows `set` into `options`. Returns the lines that `pfctl -v` prints for it. */
export function parseOption(lexer, options) {
  if (!lexer.has('keyword')) lexer.fail();
  const name = lexer.next().text;
  const pairs = (pattern, message) =>
    list(lexer, () => `set ${name} ${checked(lexer.string(), pattern, message)} ${lexer.number()}`);
  switch (name) {
    case 'skip': {
      lexer.expect('on');
      const names = list(lexer, () => interfaceSpec(lexer).name);
      options.skip.push(...names);
      return [`set skip on { ${names.join(' ')} }`];
    }
    case 'block-policy':
      return [`set ${name} ${(options.blockPolicy = lexer.expect('drop', 'return'))}`];
    case 'state-policy':
      return [`set ${name} ${(options.statePolicy = lexer.expect('if-bound', 'floating'))}`];
    case 'ruleset-optimization':
      options.optimize =
        checked(lexer.string(), /^(none|basic|profile)$/, 'unknown ruleset-optimization') !== 'none';
      return [];
    case 'limit':
      return pairs(LIMIT, 'unable to set limit');
    case 'timeout':
      return pairs(TIMEOUT, 'unknown timeout');
    case 'optimization':
      return [
        `set ${name} ${lexer.accept('default') ?? checked(lexer.string(), OPTIMIZATION, 'unknown optimization')}`,
      ];
    case 'loginterface':
    case 'debug':
    case 'syncookies':
      return [`set ${name} ${lexer.string()}`];
    case 'hostid':
      return [`set ${name} 0x${Number(lexer.value()).toString(16).padStart(8, '0')}`];
    case 'reassemble':
      return [`set ${name} ${lexer.accept('no') ?? lexer.string()} ${lexer.accept('no-df') ?? ''}`];
    case 'fingerprints':
    case 'state-defaults':
      throw unmodelled(`set ${name}`);
    default:
      return lexer.fail();
  }
}
