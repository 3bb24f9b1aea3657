// The statements of pf.conf.
import { randomBytes } from 'node:crypto';
import { expand } from './expand.js';
import { networksOf } from './interfaces.js';
import { Lexer, ParseError, readSource, unmodelled } from './lexer.js';
import { optimize } from './optimize.js';
import { ANY, networks, resolveNetworks, tableName, list } from './parse-hosts.js';
import { parseOption } from './parse-options.js';
import { family, interfaceSpec, logAndQuick, parseRule } from './parse-rule.js';
import { formatTable } from './print.js';
import { Exit } from './wire.js';

const KEYWORDS = new Set(
  `af-to all allow-opts anchor antispoof any bandwidth binat-to bitmask block block-policy burst code debug default
  delay divert-packet divert-reply divert-to drop dup-to file fingerprints flags floating flows flush for fragment from
  global group hostid icmp-type icmp6-type if-bound in include inet inet6 keep label least-states limit load log
  loginterface match matches max max-mss max-pkt-rate max-src-conn max-src-conn-rate max-src-nodes max-src-states min
  min-ttl modulate nat-to no no-df no-route no-sync on once optimization os out overload parent pass pflow port prio
  probability proto qlimit quantum queue quick random random-id rdomain rdr-to reassemble received-on reply-to return
  return-icmp return-icmp6 return-rst round-robin route route-to rtable rule ruleset-optimization scrub set skip sloppy
  source-hash source-track state state-defaults state-policy static-port sticky-address syncookies synproxy table tag
  tagged timeout to tos ttl urpf-failed user weight`.split(/\s+/),
);

/** Table entries from the words of a file or a command line. Calls `unknown` for a word that names nothing. */
export function parseEntries(text, interfaces, unknown) {
  const words = text.replace(/#.*/g, '').match(/!?\s*[^\s!]+/g) ?? [];
  return words.flatMap((word) => {
    const name = word.replace(/^!?\s*/, '');
    const found = resolveNetworks(name, interfaces);
    if (found.length === 0) unknown(name);
    return found.map((network) => ({ ...network, not: word.startsWith('!') }));
  });
}

/**
 * Reads one file, with its includes, into `ruleset` ({ rules, tables }; the rule of an inline anchor has a
 * `body` of that shape), `options` and `loads`. `echo` gets what `pfctl -v` prints along the way.
 */
export class Parser {
  ruleset = { rules: [], tables: [] };
  options = { skip: [], blockPolicy: 'drop', optimize: true };
  loads = [];
  errors = 0;
  #automatic = 0;
  #unnamed = 0;
  #depth = 0;

  constructor({ io, interfaces, macros, echo, dryRun, fromRelayd, optimize }) {
    Object.assign(this, { io, interfaces, macros: new Map(macros), echo, fromRelayd, optimize });
    // Only the kernel's copy of an automatic table gets a name that is unique.
    this.tablePrefix = dryRun ? '__automatic_' : `__automatic_${randomBytes(4).readUInt32BE().toString(16)}_`;
  }

  /** Returns why the file could not be opened, if so. */
  parseFile(name) {
    const { text, reason } = readSource(name, this.io);
    if (reason) {
      this.io.warn(`pfctl: pushfile: ${name}: ${reason}`);
      return reason;
    }
    const lexer = new Lexer({
      name: name === '-' ? 'stdin' : name,
      text,
      keywords: KEYWORDS,
      macros: this.macros,
      warn: this.io.warn,
    });
    this.#depth++;
    lexer.statements(() => this.#statement(lexer));
    this.errors += lexer.errors;
    if (--this.#depth === 0 && this.errors === 0) this.#optimize();
    return undefined;
  }

  #optimize() {
    // The command line's -o wins over the file.
    if (this.optimize ?? this.options.optimize)
      this.ruleset.rules = optimize(this.ruleset.rules, this.#automaticTable);
  }

  #automaticTable = (entries) => {
    const table = { name: this.tablePrefix + this.#automatic++, flags: ['const'], inline: entries, entries };
    this.ruleset.tables.push(table);
    this.echo(formatTable(table));
    return { kind: 'table', name: table.name };
  };

  #add(rule) {
    this.ruleset.rules.push(...expand(rule, this.#automaticTable));
  }

  #statement(lexer) {
    if (lexer.has('string')) return this.#macro(lexer);
    if (lexer.at('queue')) throw unmodelled('queueing');
    const keyword = lexer.expect(
      'pass',
      'block',
      'match',
      'anchor',
      'antispoof',
      'table',
      'set',
      'load',
      'include',
    );
    if (keyword === 'anchor') return this.#anchor(lexer);
    if (keyword === 'antispoof') return this.#antispoof(lexer);
    if (keyword === 'table') return this.#table(lexer);
    if (keyword === 'set') return parseOption(lexer, this.options).forEach((line) => this.echo(line));
    if (keyword === 'load') {
      const anchor = lexer.expect('anchor') && lexer.string();
      return this.loads.push({ anchor, file: lexer.expect('from') && lexer.string() });
    }
    if (keyword !== 'include') return this.#filter(lexer, keyword);
    const file = lexer.string();
    if (this.#depth > 16 || this.parseFile(file)) throw new ParseError(`failed to include file ${file}`);
    return undefined;
  }

  #macro(lexer) {
    const name = lexer.string();
    lexer.expect('=');
    const parts = [lexer.value()];
    while (lexer.has('string') || lexer.has('number')) parts.push(lexer.value());
    if (!lexer.at('\n')) lexer.fail();
    this.echo(`${name} = "${parts.join(' ')}"`);
    this.macros.set(name, parts.join(' '));
  }

  #filter(lexer, action) {
    // relayd's rules name both an interface and a routing domain, which pf.conf cannot.
    const rule = { action, rdomain: this.fromRelayd };
    if (action === 'block') {
      if (lexer.at('return-icmp', 'return-icmp6')) throw unmodelled(lexer.peek().text);
      rule.policy = lexer.accept('drop', 'return', 'return-rst') ?? this.options.blockPolicy;
    }
    parseRule(lexer, rule, this.interfaces);
    if (!lexer.at('\n')) lexer.fail();
    if (action === 'pass' && rule.state !== 'no' && this.options.statePolicy === 'if-bound') {
      rule.stateOptions = [...new Set([...(rule.stateOptions ?? []), 'if-bound'])];
    }
    this.#add(rule);
  }

  #anchor(lexer) {
    const name = lexer.has('string') ? lexer.string() : undefined;
    if (name && /(^|\/)_/.test(name)) {
      throw new ParseError("anchor names beginning with '_' are reserved for internal use");
    }
    const rule = parseRule(lexer, { action: 'anchor', call: name ?? `_${++this.#unnamed}` }, this.interfaces);
    if (lexer.accept('{')) rule.body = this.#body(lexer);
    else if (!lexer.at('\n')) lexer.fail();
    else if (!name) throw new ParseError('anchors without explicit rules must specify a name');
    if (rule.call.split('/').at(-1).length > 63) throw new Exit('pfctl: anchorrule: strlcpy');
    this.#add(rule);
  }

  #body(lexer) {
    const outer = this.ruleset;
    const body = (this.ruleset = { rules: [], tables: [] });
    try {
      lexer.expect('\n');
      lexer.statements(() => this.#statement(lexer), '}');
      lexer.expect('}');
      this.#optimize();
    } finally {
      this.ruleset = outer;
    }
    return body;
  }

  #antispoof(lexer) {
    const rule = { action: 'block', policy: 'drop', direction: 'in', to: { hosts: [ANY] } };
    logAndQuick(lexer, rule);
    lexer.expect('for');
    const specs = list(lexer, () => {
      const dynamic = lexer.accept('(');
      return { ...interfaceSpec(lexer), dynamic: dynamic && lexer.expect(')') };
    });
    rule.af = family(lexer);
    if (lexer.accept('label')) rule.label = lexer.string();
    for (const { name, dynamic } of specs) {
      const block = (modifiers, interfaces) => {
        const fixed = networksOf(this.interfaces, name, modifiers).map((found) => ({
          kind: 'network',
          ...found,
        }));
        const hosts = dynamic ? [{ kind: 'dynamic', name, modifiers }] : fixed;
        if (hosts.length > 0) this.#add({ ...rule, interfaces, from: { hosts } });
      };
      block(['network'], [{ name, not: true }]);
      if (!/^lo\d*$/.test(name)) block([]);
    }
  }

  #table(lexer) {
    const table = { name: tableName(lexer), flags: [], files: [] };
    const add = (entries) => (table.entries = [...(table.entries ?? []), ...entries]);
    while (!lexer.at('\n')) {
      if (lexer.accept('file')) {
        table.files.push(lexer.string());
        add(this.#tableFile(table.files.at(-1)));
      } else if (lexer.accept('{')) {
        const entries = this.#tableEntries(lexer);
        table.inline = [...(table.inline ?? []), ...entries];
        add(entries);
      } else {
        const flag = lexer.string();
        if (!['const', 'persist', 'counters'].includes(flag))
          throw new ParseError(`invalid table option '${flag}'`);
        table.flags.push(flag);
      }
    }
    this.echo(formatTable(table));
    this.ruleset.tables.push(table);
  }

  #tableEntries(lexer) {
    const entries = [];
    while (!lexer.accept('}')) {
      if (lexer.accept('\n', ',')) continue;
      if (lexer.accept('{')) {
        entries.push(...this.#tableEntries(lexer));
        continue;
      }
      const not = Boolean(lexer.accept('!'));
      entries.push(...networks(lexer, this.interfaces).map((network) => ({ ...network, not })));
    }
    return entries;
  }

  #tableFile(file) {
    const { text, reason } = readSource(file, this.io);
    if (reason) throw new ParseError(`cannot load ${file}: ${reason}`);
    return parseEntries(text, this.interfaces, (name) => {
      this.io.warn(`no IP address found for ${name}`);
      throw new ParseError(`file "${file}" contains bad data`);
    });
  }
}
