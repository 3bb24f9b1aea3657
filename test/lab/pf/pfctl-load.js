// pfctl -f: a file and the anchors that it loads take effect together, or not at all.
import { Parser } from './parse.js';
import { formatRule } from './print.js';
import { anchorPath } from './rulesets.js';
import { Exit } from './wire.js';

function printRules(rules, print, indent = '') {
  for (const rule of rules) {
    const body = rule.body?.rules ?? [];
    print(indent + formatRule(rule) + (body.length > 0 ? ' {' : ''));
    if (body.length === 0) continue;
    printRules(body, print, `${indent}  `);
    print(`${indent}}`);
  }
}

/** Parses a file and all that it loads, adding each to `parsed`. Returns whether all were good. */
function parseAll(file, path, settings, parsed) {
  const { io, echo, dryRun, verbose } = settings;
  const parser = new Parser(settings);
  const reason = parser.parseFile(file);
  parsed.push({ path, parser });
  if (reason) io.warn(`pfctl: cannot open the main config file!: ${reason}`);
  if (reason || parser.errors > 0) {
    if (!dryRun) io.warn('pfctl: Syntax error in config file: pf rules not loaded');
    return false;
  }
  printRules(parser.ruleset.rules, echo);
  const outermost = parsed.length === 1;
  const good = parser.loads.every((load) => {
    if (verbose) io.warn(`\nLoading anchor ${load.anchor} from ${load.file}`);
    return parseAll(load.file, anchorPath(path, load.anchor), settings, parsed);
  });
  if (!good && outermost) io.warn('pfctl: load anchors');
  return good;
}

export function load(pf, { file, path, dryRun, verbose, macros, optimize }, io) {
  if (/(^|\/)_/.test(path))
    throw new Exit("pfctl: anchor names beginning with '_' cannot be modified from the command line");
  const echo = verbose ? io.print : () => {};
  const settings = {
    io,
    echo,
    dryRun,
    verbose,
    macros,
    optimize,
    interfaces: pf.interfaces,
    fromRelayd: io.fromRelayd,
  };
  const parsed = [];
  const good = parseAll(file, path, settings, parsed);
  if (dryRun) return good ? 0 : 1;
  const { skip } = parsed[0].parser.options;
  if (!good) {
    if (path === '') pf.latentSkip = skip;
    return 1;
  }
  for (const each of parsed) pf.load(each.path, each.parser.ruleset);
  for (const each of parsed) pf.dropUnusedTables(each.path);
  if (!io.fromRelayd)
    pf.set({ skip: path === '' ? skip : (pf.latentSkip ?? pf.skip), latentSkip: undefined });
  return 0;
}
