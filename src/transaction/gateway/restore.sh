#!/bin/sh
# shellcheck shell=ksh
# Puts back what one run of ocpgw-provision changed. From the console, as root:
#
#	sh restore.sh
#
# It needs only this directory. A file that it overwrites is kept in displaced/.
# With -n it only checks that the snapshot is whole.
# The tool passes -r to undo only the steps that were reached, and -b at boot.

dir=$(cd -P "${0%/*}" 2>/dev/null && pwd) || dir=$PWD
work=$dir/work
mode=
failed=0

displace() {
	[ ! -e "$2" ] || { mkdir -p "$dir/displaced" && cp -p "$2" "$dir/displaced/$1"; } || true
}

# put_back COPY PATH MODE OWNER GROUP [SPARE]
put_back() {
	cmp -s "$dir/files/$1" "$2" || displace "$1" "$2"
	if [ -n "$6" ] && cmp -s "$dir/files/$1" "$6"; then
		[ "$6" -ef "$2" ] || mv -f "$6" "$2"
	else
		# With no room for a spare, the step did not get to change the file either.
		install -F -p -m "$3" -o "$4" -g "$5" "$dir/files/$1" "$2" || cmp -s "$dir/files/$1" "$2"
	fi
}

# take_away COPY PATH
take_away() {
	displace "$1" "$2"
	rm -f "$2"
}

# undo STEP FUNCTION TITLE: go on after a failure, as the rest may bring access back.
undo() {
	[ "$mode" != -r ] || [ -e "$work/started.$1" ] || return 0
	print -r -- "restore: $3"
	sync	# as before a step: no new file may get a fragment that a log still has on disk
	timeout -k 2 150 sh -e "$dir/restore.sh" -x "$2" </dev/null || failed=1
}

# peer_restored SECONDS: whether the other gateway of a pair is back where it was.
# With nobody to say so, it is once its timer has run out, unless it may have
# been confirmed.
peer_restored() {
	local deadline=$((SECONDS + $1))

	until [ -e "$work/peer-restored" ]; do
		if [ "$mode" != -r ] || [ ! -e "$work/started.1" ] || [ $SECONDS -ge $deadline ]; then
			[ ! -e "$work/peer-in-doubt" ]
			return
		fi
		sleep 0.2
	done
}

# The last line of defence: a command may have loaded rules that its undo did not take back.
check_ruleset() {
	[ "$mode" = -r ] && [ -s "$work/ruleset" ] || return 0
	pfctl -sr | cmp -s - "$work/ruleset" && return
	echo "restore: the rules in pf are not those from before; load /etc/pf.conf"
	pfctl -nf /etc/pf.conf && pfctl -f /etc/pf.conf || failed=1
}

main() {
	cd / || exit 1
	umask 022
	if [ "$1" = -x ]; then
		"$2"
		exit
	fi
	mode=$1
	# shellcheck disable=SC2046
	if ! (cd "$dir" && sha256 $(cut -d ' ' -f 2 SHA256 | tr -d '()') </dev/null | cmp -s - SHA256); then
		echo "restore.sh: $dir does not match its SHA256 file: it is damaged" >&2
		exit 1
	fi
	[ "$mode" != -n ] || exit 0
	restore
	check_ruleset
	exit $failed
}
