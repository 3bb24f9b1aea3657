#!/bin/sh
# shellcheck shell=ksh
# One run of ocpgw-provision, as the gateway sees it. This file lives in the
# run's snapshot, beside one empty file whose name is the run's state:
#
#	open -> confirmed
#	open -> reverting -> restored, or stuck if the restore failed
#
# The state changes by rename(2), so confirm and revert cannot both win.

db=/var/db/ocpgw
dir=$(cd -P "${0%/*}" && pwd) || exit 1
id=${dir##*/}
self=$dir/transaction.sh
work=$dir/work
BUSY=75

cd / || exit 1
umask 022

log() {
	print -r -- "$(date -u +%Y-%m-%dT%H:%M:%SZ) $id $*" >>$db/log
}

# locked wait|detach HOLDER COMMAND...: run COMMAND under the lock, or return $BUSY.
# The kernel holds the lock for a live process, so no dead run leaves it behind.
locked() {
	# shellcheck disable=SC2016
	nohup perl -e '
		my ($path, $mode, $holder, @command) = @ARGV;
		open(my $lock, ">>", $path) or die "$path: $!\n";
		flock($lock, 2 | 4) or exit 75;			# LOCK_EX | LOCK_NB
		(stat $lock)[1] == (stat $path)[1] or exit 75;	# just removed
		truncate($lock, 0);
		syswrite($lock, "$holder\n");
		if ($mode eq "detach") {
			exit 0 if fork // die "fork: $!\n";
			setpgrp;
		}
		exit(system(@command) != 0);
	' $db/lock "$@" </dev/null >>$db/log 2>&1
}

pending() {
	[ $db/pending -ef "$dir" ]
}

# begin SESSION SECONDS LIMIT HOLDER: take the lock and start the timer.
begin() {
	local other who tries=0

	until locked detach "$id $4" sh "$self" watch "$1" "$2" "$3"; do
		[ $? -eq $BUSY ] || { tail -n 1 $db/log >&2; tidy; exit 1; }
		read -r other who <$db/lock
		# Wait only for a run that is on its way out.
		if [ -e "$db/snapshots/$other/open" ] || [ $((tries += 1)) -gt 20 ]; then
			print -r -- "$who"
			rm -rf "$dir"
			exit $BUSY
		fi
		sleep 0.1
	done
}

# Say who holds the lock, if this run is undecided and its timer is alive.
holder() {
	sleep 0.5	# time for the timer to notice a session that has just gone
	[ -e "$dir/open" ] && ! locked wait "$id" true && cut -d ' ' -f 2- $db/lock
}

# The revert timer. It ends early when the session that began the run is gone.
watch() {
	local session=$1 seconds=$2 limit=$((SECONDS + $3)) deadline=$((SECONDS + $2))

	while [ -e "$dir/open" ]; do
		if [ -e "$work/extend" ]; then
			rm -f "$work/extend"
			deadline=$((SECONDS + seconds))
		fi
		if [ $SECONDS -gt $deadline ] || [ $SECONDS -gt $limit ]; then
			decide reverting && log "not confirmed in time"
		elif ! kill -0 "$session" 2>/dev/null; then
			decide reverting && log "lost its connection"
		else
			sleep 0.2
		fi
	done
	finish -r
}

decide() {
	mv "$dir/open" "$dir/$1" 2>/dev/null
}

arm() {
	[ -e "$dir/open" ] && [ ! -e $db/pending ] || exit 1
	pfctl -sr >"$work/ruleset"
	: >"$work/extend" && : >"$work/done.0" && ln -s "snapshots/$id" $db/pending && sync || exit 1
	log "armed: $1"
}

# Let a step that is nearly done finish, so that it leaves no temporary file.
stop_steps() {
	local pid tries=0

	while pgrep -f "$work/steps.sh" >/dev/null; do
		if [ $((tries += 1)) -gt 5 ]; then
			for pid in $(pgrep -f "$work/steps.sh"); do
				kill -KILL -- "-$pid" "$pid" 2>/dev/null
			done
		fi
		[ $tries -lt 50 ] || break
		sleep 0.2
	done
}

# Carry out what was decided. The caller holds the lock.
finish() {
	if [ -e "$dir/reverting" ] && pending; then
		stop_steps
		rm -rf "$work/stage" "$work/check"	# room to work, on a full disk
		log "restoring"
		if ! sh "$dir/restore.sh" "$1"; then
			mv "$dir/reverting" "$dir/stuck"
			log "the restore failed"
			return 1
		fi
		sync
		mv "$dir/reverting" "$dir/restored"
		log "restored"
		edits | logger -t ocpgw
	fi
	tidy
}

# What the restore did with each file that the owner had edited.
edits() {
	[ ! -e "$dir/restore.sh" ] || sh "$dir/restore.sh" -l
}

tidy() {
	if pending; then
		rm -rf /etc/.ocpgw-spare /usr/local/.ocpgw-spare /var/.ocpgw-spare
		rm -f $db/pending
	fi
	if [ -e "$dir/confirmed" ] || [ -e "$dir/restored" ]; then
		rm -rf "$work"
		return
	fi
	# It changed nothing, so it leaves nothing.
	rm -rf "$dir"
	if rmdir $db/snapshots 2>/dev/null && [ ! -e $db/manifest.json ]; then
		rm -rf $db
	fi
}

# confirm [SNAPSHOT...]: keep the change, and prune those snapshots.
confirm() {
	local old

	decide confirmed || [ -e "$dir/confirmed" ] || exit 1
	sync
	log "confirmed"
	tidy
	for old; do
		rm -rf "$db/snapshots/${old:?}"
	done
}

# Revert unless confirmed, and see it through, also if the timer has died.
settle() {
	decide reverting
	[ ! -e "$dir/stuck" ] || mv "$dir/stuck" "$dir/reverting"
	while pending || [ -e "$dir/reverting" ]; do
		[ ! -e "$dir/stuck" ] || break
		locked wait "$id the restore of run $id" sh "$self" finish "${1:--r}" || sleep 0.1
	done
	edits
	[ ! -e "$dir/stuck" ]
}

command=$1
shift
case $command in
begin|holder|watch|decide|arm|confirm|finish|settle|edits)
	"$command" "$@" ;;
extend)
	[ -e "$dir/open" ] && : >"$work/extend" ;;
boot)
	echo "ocpgw-provision: settling run $id, which a reboot cut short"
	unset INRC	# or rcctl would start a second copy of a daemon
	settle -b ;;
*)
	echo "usage: transaction.sh settle" >&2
	exit 1 ;;
esac
