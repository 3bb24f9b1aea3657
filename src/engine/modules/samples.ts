// A package's configuration files and programs do not exist yet when the run that installs it is planned.
// These changes let the tasks after it work all the same.
import { isShipped } from '../../openbsd/packages.ts';
import { sh } from '../../openbsd/shell.ts';
import { type Change, type ModuleContext, plannedFile } from './module.ts';
import { newPackages } from './planned.ts';

/** The example from which an earlier task's package will make this file, if it will. */
export function comingSample(context: ModuleContext, path: string): string | undefined {
  if (plannedFile(context, path)) return undefined;
  return newPackages(context).find(({ samples }) => samples[path])?.samples[path];
}

/** Makes room for a file of ours. A file that differs from the package's stays, and so stops the run. */
export function dropSample(context: ModuleContext, path: string): Change[] {
  if (!comingSample(context, path)) return [];
  return [{ summary: `drop the package's ${path}`, run: `! ${isShipped(path)} || ${sh`rm ${path}`}` }];
}

const EDIT = String.raw`my ($path, $position) = @ARGV;
my ($text, $match, $before) = @ENV{qw(TEXT MATCH BEFORE)};
open(my $file, "+<", $path) or die "$path: $!\n";
my @lines = map { s/\n?\z/\n/r } <$file>;
my @found = grep { $lines[$_] eq $text || $match ne "" && $lines[$_] =~ /$match/ } 0 .. $#lines;
die "$path: several lines match $match\n" if @found > 1 && $position ne "absent";
if (@found || $position eq "absent") {
	$lines[$_] = $position eq "absent" ? "" : $text for @found;
} else {
	my $top = $lines[0] =~ /^#!/ ? 1 : 0;
	my ($at) = grep { $lines[$_] =~ /^\s*\Q$before\E\s*$/ } 0 .. $#lines;
	splice(@lines, $before ne "" ? $at // $top : $position eq "top" ? $top : @lines, 0, $text);
}
seek($file, 0, 0) && truncate($file, 0) && print($file @lines) && close($file) or die "$path: $!\n";`;

export interface SampleEdit {
  /** Whole lines, which take the place of the line that `match` finds. */
  text: string;
  match?: string | undefined;
  before?: string | undefined;
  position: 'top' | 'bottom' | 'absent';
}

/** The text may hold a secret, so it travels in the environment, which ps does not show to others. */
export function editSample(path: string, what: string, edit: SampleEdit): Change {
  const { text, match = '', before = '', position } = edit;
  return {
    summary: `${edit.position === 'absent' ? 'take out of' : 'put into'} the package's ${path}: ${what}`,
    run: sh`TEXT=${text} MATCH=${match} BEFORE=${before.trim()} perl -e ${EDIT} ${path} ${position}`,
    // There was no such file before the run. restore.sh's displace keeps a copy in the snapshot.
    undo: sh`[ ! -e ${path} ] || { displace ${path.slice(1).replaceAll('/', '+')} ${path} || :; rm ${path}; }`,
  };
}

/** Adds a step that validates the file in place, if the staged file or the validator cannot be there beforehand. */
export function validatedLate(
  changes: Change[],
  { path, validate }: { path: string; validate?: string | undefined },
  context: ModuleContext,
): Change[] {
  if (!validate || changes.length === 0) return changes;
  const words: string[] = validate.match(/[\w.+-]+/g) ?? [];
  const needsPackage = newPackages(context).some(({ programs }) =>
    programs.some((name) => words.includes(name)),
  );
  if (!needsPackage && changes.some(({ file }) => file)) return changes;
  const run = sh`STAGE= sh -ec ${validate} validate ${path}`;
  return [...changes, { summary: `validate ${path}`, run, validates: path }];
}
