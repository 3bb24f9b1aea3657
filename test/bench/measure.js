// Instruments on the lab's operator host.
import { programs } from '../lab/gateway/programs.js';

// A turn is the operator speaking on a connection after the gateway has: a round trip that it waited for.
const TURNS = `table inet turns
delete table inet turns
table inet turns {
  chain input { type filter hook input priority 0
    tcp sport 22 tcp flags & (syn | psh) != 0 ct mark set 0
  }
  chain output { type filter hook output priority 0
    tcp dport 22 tcp flags & (syn | psh) != 0 ct mark 0 ct mark set 1 counter
  }
}
`;

/** Runs a command, which must succeed. The memory is that of its largest process. */
export async function measure(lab, command) {
  const script = `set -e; LC_NUMERIC=C; nft -f -
    start=$EPOCHREALTIME
    /usr/bin/time -f %M -o peak ${command} >output 2>errors </dev/null || { cat output errors; exit 1; }
    echo $start $EPOCHREALTIME $(cat peak) $(nft list table inet turns | grep -Po '(?<=packets )\\d+')`;
  await lab.write('operator', 'measure.bash', script);
  const figures = await lab.sh('operator', 'bash measure.bash', { input: TURNS });
  const [start, end, kilobytes, roundTrips] = figures.split(' ').map(Number);
  const output = await lab.read('operator', 'output');
  return { seconds: end - start, megabytes: kilobytes / 1024, roundTrips, output };
}

/** As `measure`, for a run of Node. `own` is the part of the seconds that is the program's own work. */
export async function measureOwn(lab, command) {
  const preload = `node --require '${import.meta.dirname}/own-time.cjs'`;
  const figures = await measure(lab, command.replace(/^node/, preload));
  return { ...figures, own: Number(await lab.read('operator', 'own-time')) };
}

/** Not `strict` or `unbound`, which only start a real program. */
const STAND_INS = Object.entries(programs())
  .filter(([, { target }]) => target.startsWith('/lab/') && !/\/(strict|unbound)$/.test(target))
  .map(([name]) => name);

const CLOCKED = `start=$EPOCHREALTIME
"$REAL" "$@"
status=$?
print "$start $EPOCHREALTIME" >>$SCRATCH/calls
exit $status`;

/**
 * Puts a clock around every stand-in, which slows the run that it watches. Returns a function that gives
 * the seconds, since it was last called, for which any stand-in of any gateway was running.
 */
export async function clockStandIns(lab) {
  for (const gateway of lab.gateways)
    for (const name of STAND_INS) await lab.intercept(gateway, name, CLOCKED);
  const take = 'cd /lab-node/scratch; touch calls; cat calls; : >calls; chmod 666 calls';
  return async () => {
    const logs = await Promise.all(lab.gateways.map((gateway) => lab.sh(gateway, take)));
    const calls = (logs.join('').match(/.+/g) ?? []).map((line) => line.split(' ').map(Number));
    let [seconds, clock] = [0, 0];
    for (const [start, end] of calls.sort(([a], [b]) => a - b)) {
      seconds += Math.max(0, end - Math.max(start, clock));
      clock = Math.max(clock, end);
    }
    return seconds;
  };
}
