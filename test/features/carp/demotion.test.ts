// The commands run in a real shell, beside an ifconfig that keeps the count in a file and has the kernel's bounds.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { demoteCommand, demotedFor, promoteCommand } from '../../../src/openbsd/carp.ts';

const IFCONFIG = `ifconfig() {
	n=$(cat count)
	case $3 in
	carpdemote) n=$((n + $4)) ;;
	-carpdemote) n=$((n - $4)) ;;
	*) echo "carp: carp demote count $n"; return ;;
	esac
	[ $n -ge 0 ] && [ $n -le 255 ] && echo $n >count
}`;
const [demote, promote] = [demoteCommand('x', 50), promoteCommand('x')];

test.each([
  ['demotes', demote, [0, 'none'], [0, 50, true]],
  ['demotes only once', demote, [50, '50'], [0, 50, true]],
  ['adds to a demotion of the owner', demote, [60, 'none'], [0, 110, true]],
  ['does not demote on a full disk', demote, [0, 'full'], [1, 0, false]],
  ['leaves no mark if the kernel refuses', demote, [250, 'none'], [1, 250, false]],
  ['finishes a demotion that was cut short', demote, [0, '50'], [0, 50, true]],
  ['promotes', promote, [51, '50'], [0, 1, false]],
  ['does not promote without a mark', promote, [50, 'none'], [0, 50, false]],
  ['finishes a promotion that was cut short', promote, [1, '50'], [0, 1, false]],
  ['clears an empty mark', promote, [50, ''], [0, 50, false]],
])('%s', (_, command, [count, mark], expected) => {
  const cwd = mkdtempSync(`${tmpdir()}/ocpgw-demotion-`);
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const run = (script) =>
    spawnSync('sh', ['-ec', `${IFCONFIG}\n${script.replaceAll('/var/run/ocpgw.demoted.x', 'mark')}`], { cwd })
      .status;
  writeFileSync(`${cwd}/count`, String(count));
  if (mark === 'full') symlinkSync('/dev/full', `${cwd}/mark`);
  else if (mark !== 'none') writeFileSync(`${cwd}/mark`, mark);

  expect([run(command), Number(readFileSync(`${cwd}/count`, 'utf8')), existsSync(`${cwd}/mark`)]).toEqual(
    expected,
  );
  expect(run(demotedFor('x').command) === 0).toBe(expected[2]);
});
