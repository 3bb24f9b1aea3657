// Rules as pfctl prints them, brought to a form that does not depend on chance or on the optimiser.

/** The rules among the lines of -sr or -nvf. Those between an anchor's braces stay indented. */
export function printedRules(text: string): string[] {
  const rules: string[] = [];
  // For each open brace, whether -sr shows the body: it does so only for an anchor without a name.
  const shown: boolean[] = [];
  for (const line of text.split('\n').map((each) => each.trim())) {
    if (line === '}') shown.pop();
    if (!/^(pass|block|match|anchor)( |$)/.test(line)) continue;
    if (shown.every(Boolean)) rules.push('  '.repeat(shown.length) + line.replace(/ \{$/, ''));
    if (line.endsWith(' {')) shown.push(!line.startsWith('anchor "'));
  }
  return rules;
}

/**
 * The optimiser folds six or more like rules into one with an automatic table, and reorders neighbours that have the
 * same effect. One address more on an interface can set both off, and an edit can hide in such a table. So unfold
 * them, by the `table` lines of the text, and sort those neighbours.
 */
export function comparable(rules: string[], text: string): string[] {
  const tables = new Map<string, string[]>();
  for (const [, name = '', addresses = ''] of text.matchAll(/^table (<__automatic_\w+>).*\{ (.+) \}/gm)) {
    if (!tables.has(name)) tables.set(name, addresses.split(' '));
  }

  function unfold(rule: string): string[] {
    const [name = ''] = /(?<=^\S.* (?:from|to) )<__automatic_\w+>/.exec(rule) ?? [];
    return tables.get(name)?.flatMap((address) => unfold(rule.replace(name, address))) ?? [rule];
  }

  const runs: { effect: string; members: Set<string> }[] = [];
  for (const rule of rules.flatMap(unfold).map(withoutChance)) {
    const effect = effectOf(rule);
    if (runs.at(-1)?.effect !== effect) runs.push({ effect, members: new Set() });
    runs.at(-1)?.members.add(rule);
  }
  return runs.flatMap(({ members }) => [...members].sort());
}

/** Each load draws new names for automatic tables, and a new key for a source-hash that has none. */
function withoutChance(rule: string): string {
  return rule.replace(/<__automatic_\w+>/g, '<__automatic>').replace(/(source-hash) 0x\w+/g, '$1');
}

/** A rule's action, without its matching conditions. */
function effectOf(rule: string): string {
  const action = /^ *(anchor.*|block \S+|\w+)/.exec(rule)?.[0];
  const options = / (set|\w+ state|scrub|label|tag|\w+-to|divert-\w+)\b.*/.exec(rule)?.[0];
  return [action, rule.includes(' quick '), options].join();
}
