import type { Fact, Output } from './fact.ts';
import { sh } from './shell.ts';

const pfctl = (anchor?: string) => (anchor ? sh`pfctl -a ${anchor}` : 'pfctl');

export const pfEnabled: Fact<boolean> = {
  command: 'pfctl -si',
  parse: ({ stdout }) => /^Status: Enabled/m.test(stdout.toString()),
};

/** The rules in the kernel, in the same form as `fileRules`. A missing anchor has none. */
export function loadedRules(anchor?: string): Fact<string[]> {
  return { command: `${pfctl(anchor)} -sr`, parse: ({ stdout }) => rulesOf(stdout.toString()) };
}

/** The sorted names of the tables in the kernel, without those that pfctl made up. */
export function loadedTables(anchor: string): Fact<string[]> {
  return {
    command: `${pfctl(anchor)} -sT`,
    parse: ({ stdout }) => namedTables(stdout.toString().match(/^[^@\s]+/gm) ?? []),
  };
}

/** The rules that loading a file would give; undefined if it is missing or does not parse. */
export function fileRules(path: string, anchor?: string): Fact<string[] | undefined> {
  return { command: dryLoad(path, anchor), parse: (output) => ownPart(output, rulesOf) };
}

export function fileTables(path: string, anchor?: string): Fact<string[] | undefined> {
  return {
    command: dryLoad(path, anchor),
    parse(output) {
      const names = ownPart(output, (text) => text.match(/(?<=^table <)[^>]+/gm) ?? []);
      return names && namedTables(names);
    },
  };
}

/**
 * pfctl -nvf runs on into the contents of each `load anchor` file, and says so only on stderr.
 * Print those files again, each under a heading, to learn how much of the end is theirs.
 */
function dryLoad(path: string, anchor?: string): string {
  return `{ loads=$(${pfctl(anchor)} ${sh`-nvf ${path}`} 2>&1 >&3) || exit 1; } 3>&1
echo "$loads" | while read -r verb noun anchor from file; do
	[ "$verb $noun" = "Loading anchor" ] || continue
	echo "@anchor $anchor"
	pfctl -a "$anchor" -nvf "$file"
done`;
}

function ownPart({ status, stdout, stderr }: Output, read: (text: string) => string[]) {
  if (status !== 0) return undefined;
  const [whole = '', ...anchors] = stdout.toString().split(/^@anchor /m);
  // An anchor that another one loads has been counted with that one.
  const theirs = anchors
    .filter((text) => !stderr.includes(`Loading anchor ${text.split('\n', 1).join()} from`))
    .flatMap((text) => read(text.slice(text.indexOf('\n'))));
  const all = read(whole);
  return all.slice(0, all.length - theirs.length);
}

function rulesOf(text: string): string[] {
  const rules: string[] = [];
  // For each open brace, whether -sr shows the body: it does so only for an anchor without a name.
  const shown: boolean[] = [];
  for (const line of text.split('\n').map((each) => each.trim())) {
    if (line === '}') shown.pop();
    if (!/^(pass|block|match|anchor)( |$)/.test(line)) continue;
    if (shown.every(Boolean)) rules.push(withoutChance(line.replace(/ \{$/, '')));
    if (line.endsWith(' {')) shown.push(!line.startsWith('anchor "'));
  }
  return rules;
}

/** Each load draws new names for automatic tables, and a new key for a source-hash that has none. */
function withoutChance(rule: string): string {
  return rule.replace(/<__automatic_\w+>/g, '<__automatic>').replace(/(source-hash) 0x\w+/g, '$1');
}

function namedTables(names: string[]): string[] {
  return [...new Set(names)].filter((name) => !name.startsWith('__automatic_')).sort();
}
