// The states of a run on the gateway: transaction.sh under mksh, with a restore that only leaves a mark.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { gatewayScript } from '../../../src/engine/run/scripts.ts';

const SETUP = `mkdir -p bin db/snapshots/run/work db/snapshots/other
ln -s "$(command -v mksh)" bin/sh
for tool in pfctl sync logger; do ln -s /bin/true bin/$tool; done
PATH=$PWD/bin:$PATH root=$PWD dir=$PWD/db/snapshots/run
cp transaction.sh $dir; cp transaction.sh db/snapshots/other; : >$dir/open; : >db/manifest.json
echo "[ \\$1 = -l ] || { echo restore \\$1 >>$root/calls; [ ! -e $root/broken ]; }" >$dir/restore.sh
t() { sh $dir/transaction.sh "$@"; }
await() { until [ -e "$dir/$1" ]; do sleep 0.05; done; }
sleep 60 >/dev/null 2>&1 &
session=$!
trap 'kill $session 2>/dev/null' EXIT
`;
const REPORT = `
echo $(ls $dir | grep -xE 'open|confirmed|reverting|restored|stuck' || echo gone) $(ls db | grep -x pending) $(cat calls 2>/dev/null)`;

function outcome(script) {
  const root = mkdtempSync(`${tmpdir()}/ocpgw-transaction-`);
  onTestFinished(() => rmSync(root, { recursive: true, maxRetries: 5 }));
  const text = gatewayScript('transaction.sh')
    .replace('/var/db/ocpgw', `${root}/db`)
    .replace(/\S+\.ocpgw-spare/g, `${root}/spare`);
  writeFileSync(`${root}/transaction.sh`, text);
  const options = { input: SETUP + script + REPORT, cwd: root, encoding: 'utf8', timeout: 25_000 };
  return spawnSync('mksh', options).stdout.trim().split('\n').at(-1);
}

const ARMED = 't begin $session 60 900 me; t arm it';

test.each([
  ['is confirmed', `${ARMED}; t confirm; t settle`, 'confirmed'],
  ['is given up', `${ARMED}; t settle`, 'restored restore -r'],
  [
    'is confirmed too late',
    `${ARMED}; t decide reverting; t confirm && exit; t settle`,
    'restored restore -r',
  ],
  ['loses its session', `${ARMED}; kill $session; wait; await restored; t settle`, 'restored restore -r'],
  [
    'outlasts its timer',
    't arm it; t begin $session 1 900 me; await restored; t settle',
    'restored restore -r',
  ],
  [
    'is extended past its limit',
    't arm it; t begin $session 60 1 me; while t extend; do sleep 0.2; done; t settle',
    'restored restore -r',
  ],
  ['is cut short by a reboot', 't arm it; t boot', 'restored restore -b'],
  ['ends before it is armed', 't begin $session 60 900 me; t settle', 'gone'],
  ['cannot be restored', ': >broken; t arm it; t settle && exit', 'stuck pending restore -r'],
  [
    'is restored at the second try',
    ': >broken; t arm it; t settle; rm broken; t settle',
    'restored restore -r restore -r',
  ],
  [
    'meets a second run',
    `${ARMED}; sh db/snapshots/other/transaction.sh begin $session 60 900 you; [ $? = 75 ] && t confirm`,
    'confirmed',
  ],
])('a run that %s', (_, script, expected) => {
  expect(outcome(script)).toBe(expected);
});
