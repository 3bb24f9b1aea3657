// Stops a run at a chosen point on a gateway, so that a test can do its harm exactly there.

// Each of these commands is called at a point that matters; the point is named after its arguments.
const POINTS = {
  nohup: `case "$*" in *" detach "*) point=lock ;; esac`,
  timeout: `case "$*" in
	*/steps.sh\\ *) for number; do :; done; point="step $number" ;;
	*/restore.sh\\ -x\\ *) for name; do :; done; point="undo \${name#undo_}" ;;
	*" validate "*) for path; do :; done; point="validate \${path##*/work/check}" ;;
	esac`,
  ln: `case "$*" in */pending) point=arm ;; esac`,
  mv: `case "$*" in */open\\ */confirmed) point=confirm ;; esac`,
  rm: `case "$*" in */pending) [ ! -e /var/db/ocpgw/pending/confirmed ] || point=confirmed ;; esac`,
};

// A step is stopped when it has done its work and not yet said so: the worst moment. The rest, before.
const TRAP = `
[ -n "$point" ] || exec "$REAL" "$@"
echo "$point" >>"$SCRATCH/passed-$GATEWAY" 2>/dev/null
[ "$point" != confirm ] || [ ! -e "$SCRATCH/doomed" ] || exit 1
read -r wanted 2>/dev/null <"$SCRATCH/trap" || exec "$REAL" "$@"
[ "$wanted" = "$GATEWAY $point" ] || exec "$REAL" "$@"
released() { [ -e "$SCRATCH/go" ] || [ -e "$SCRATCH/fail" ]; }
if ! mkdir "$SCRATCH/sprung" 2>/dev/null; then
	# The confirmation and the timer both tidy up, and either may have come first. After a reboot there is no timer.
	[ "$point" != confirmed ] || until released || ! pgrep -qf 'transaction.sh watch'; do sleep 0.05; done
	exec "$REAL" "$@"
fi
case $point in step*) "$REAL" "$@" || exit ;; esac
: >"$SCRATCH/waiting"
until released; do sleep 0.05; done
if [ -e "$SCRATCH/fail" ]; then
	case $point in step*) /bin/rm "/var/db/ocpgw/pending/work/done.$number" ;; esac
	echo "injected failure" >&2
	exit 1
fi
case $point in step*) exit 0 ;; esac
exec "$REAL" "$@"`;

const SCRATCH = '/lab-node/scratch';

// A loop in the shell would start a process for each sleep, and many labs may be waiting.
const AWAIT_FILE = 'alarm 180; select undef, undef, undef, 0.05 until -e $ARGV[0]';

export async function installTraps(lab) {
  for (const gateway of lab.gateways)
    for (const [command, name] of Object.entries(POINTS))
      await lab.intercept(gateway, command, `GATEWAY=${gateway} point=\n${name}${TRAP}`);
}

/** A `doomed` run fails at its confirmation, so that all of it has to be restored. */
export async function clearTraps(lab, { doomed = false } = {}) {
  const script = `cd ${SCRATCH}; rm -rf trap sprung waiting go fail doomed passed-*; ${doomed ? ': >doomed' : ''}`;
  await Promise.all(lab.gateways.map((gateway) => lab.sh(gateway, script)));
}

/** The points that `action` passes, as `{ gateway, point }`. */
export async function pointsOf(lab, action, options) {
  await clearTraps(lab, options);
  await action();
  const points = [];
  for (const gateway of lab.gateways) {
    const passed = await lab.sh(gateway, `cat ${SCRATCH}/passed-${gateway} 2>/dev/null || :`);
    points.push(...[...new Set(passed.split('\n').filter(Boolean))].map((point) => ({ gateway, point })));
  }
  await clearTraps(lab);
  return points;
}

export const isInRestore = (point) => point.startsWith('undo');

export async function setTrap(lab, gateway, point) {
  await clearTraps(lab, { doomed: isInRestore(point) });
  await lab.sh(gateway, `echo '${gateway} ${point}' >${SCRATCH}/trap`);
  return {
    sprung: () => lab.sh(gateway, `perl -e '${AWAIT_FILE}' ${SCRATCH}/waiting`),
    release: (how = 'go') => lab.sh(gateway, `: >${SCRATCH}/${how}`),
  };
}
