import type { Fact, Output } from './fact.ts';
import { comparable, printedRules } from './pf-rules.ts';
import { sh } from './shell.ts';

const pfctl = (anchor?: string) => (anchor ? sh`pfctl -a ${anchor}` : 'pfctl');

export const pfEnabled: Fact<boolean> = {
  command: 'pfctl -si',
  parse: ({ stdout }) => /^Status: Enabled/m.test(stdout.toString()),
};

/** The rules in the kernel, in the same form as `fileRules`. A missing anchor has none. */
export function loadedRules(anchor?: string): Fact<string[]> {
  return {
    command: `rules=$(${pfctl(anchor)} -sr)
print -r -- "$rules"
case $rules in (*__automatic_*)
	for table in $(print -r -- "$rules" | grep -Eo '__automatic_[0-9a-f_]+' | sort -u); do
		print -r -- "table <$table> {" $(${pfctl(anchor)} -t "$table" -T show) "}"
	done
esac`,
    parse: ({ stdout }) => comparable(printedRules(stdout.toString()), stdout.toString()),
  };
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
  return {
    command: dryLoad(path, anchor),
    parse(output) {
      const rules = ownPart(output, printedRules);
      return rules && comparable(rules, output.stdout.toString());
    },
  };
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

function namedTables(names: string[]): string[] {
  return [...new Set(names)].filter((name) => !name.startsWith('__automatic_')).sort();
}
