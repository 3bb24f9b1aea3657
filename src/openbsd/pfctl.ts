import type { Fact, Output } from './fact.ts';
import { comparable, printedRules } from './pf-rules.ts';
import { sh } from './shell.ts';
import { cannotRead, stdoutOf } from './unreadable.ts';

const pfctl = (anchor?: string) => (anchor ? sh`pfctl -a ${anchor}` : 'pfctl');

export const pfEnabled: Fact<boolean> = {
  command: 'pfctl -si',
  parse: (output) => /^Status: Enabled/m.test(stdoutOf('the state of pf', 'pfctl -si', output)),
};

/** pfctl -s can fail and exit 0, so its complaints count. A missing anchor is merely empty. */
function shown(what: string, command: string, output: Output): string {
  const complaints = output.stderr.match(/^pfctl: .*/gm) ?? [];
  const isMissing = (line: string) => /Anchor (or Ruleset )?does not exist/.test(line);
  if (complaints.length === 0) return stdoutOf(what, command, output);
  if (!complaints.every(isMissing)) throw cannotRead(what, command, output);
  return output.stdout.toString();
}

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
    parse(output) {
      const text = shown("pf's rules", `${pfctl(anchor)} -sr`, output);
      return comparable(printedRules(text), text);
    },
  };
}

/** The sorted names of the tables in the kernel, without those that pfctl made up. */
export function loadedTables(anchor: string): Fact<string[]> {
  return {
    command: `${pfctl(anchor)} -sT`,
    parse: (output) =>
      namedTables(shown("pf's tables", `${pfctl(anchor)} -sT`, output).match(/^[^@\s]+/gm) ?? []),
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
	pfctl -a "$anchor" -nvf "$file" || exit 1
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

/** The interfaces and groups that the running pf does not look at. */
export const skippedInterfaces: Fact<string[]> = {
  command: 'pfctl -v -s Interfaces',
  parse: (output) =>
    stdoutOf("pf's interfaces", 'pfctl -v -s Interfaces', output).match(/^\S+(?= \(skip\))/gm) ?? [],
};
