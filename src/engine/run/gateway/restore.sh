#!/bin/sh
# shellcheck shell=ksh
# Puts back what one run of ocpgw-provision changed. From the console, as root:
#
#	sh restore.sh
#
# It needs only this directory. From a file that was edited since, it takes back
# our lines alone. Where it cannot, it keeps the edited file, and says where.
# With -n it only checks that the snapshot is whole; -l lists the edits that it met.
# The tool passes -r to undo only the steps that were reached, and -b at boot.

dir=$(cd -P "${0%/*}" 2>/dev/null && pwd) || dir=$PWD
work=$dir/work
mode=
failed=0

# put_back COPY PATH MODE OWNER GROUP [SPARE]
put_back() {
	if [ -n "$6" ] && cmp -s "$dir/files/$1" "$6"; then
		[ "$6" -ef "$2" ] || mv -f "$6" "$2"
	else
		# With no room for a spare, the step did not get to change the file either.
		install -F -p -m "$3" -o "$4" -g "$5" "$dir/files/$1" "$2" || cmp -s "$dir/files/$1" "$2"
	fi
}

# edited PATH FINGERPRINT...: whether PATH is neither as the run found it nor as it wrote it.
edited() {
	local now known

	rm -f "${1%/*}/.ocpgw-new"	# left by a step that was cut short
	now=$(fingerprint "$1")
	shift
	for known in absent "$@"; do
		[ "$now" != "$known" ] || return 1
	done
}

# displace COPY PATH
displace() {
	local copy=$dir/displaced/$1

	[ ! -e "$copy" ] || mv "$copy" "$copy.$$"
	mkdir -p "$dir/displaced" && cp -p "$2" "$copy" && return
	rm -f "$copy"
	return 1
}

# Where a file is kept when /var is full. A second name for it takes no space.
beside() {
	print -r -- "${1%/*}/.${1##*/}.${dir##*/}"
}

# keep COPY PATH: save an edited file that is about to be replaced whole.
keep() {
	displace "$1" "$2" 2>/dev/null || ln -f "$2" "$(beside "$2")" || true
	rm -f "$dir/merged.$1"
	touch "$dir/replaced.$1" || true
}

# merge COPY PATH PARSER blocks|daemons WORD...: take back our part alone.
# It fails if the whole file has to go back.
merge() {
	local copy=$1 path=$2 parser=$3 status=0 found=$dir/found.$1

	shift 3
	cp -p "$path" "$found" 2>/dev/null || rm -f "$found"
	take_back "$dir/files/$copy" "$path" "$@" || status=$?
	# A file that does not parse could not be loaded, and a lockout would stay.
	if [ $status -eq 0 ] && ! $parser "$path" && $parser "$dir/files/$copy"; then
		status=1
	fi
	case $status in
	0)
		[ ! -e "$found" ] || displace "$copy" "$found" 2>/dev/null || true
		touch "$dir/merged.$copy" || true ;;
	10|11) ;;
	*)
		keep "$copy" "$path" ;;
	esac
	rm -f "$found"
	[ $status -eq 0 ] || [ $status -eq 10 ]
}

# tell COPY PATH
tell() {
	local kept

	kept=$(beside "$2")
	[ -e "$kept" ] || kept=$dir/displaced/$1
	if [ -e "$dir/replaced.$1" ] && [ -e "$kept" ]; then
		print -r -- "$2 had been edited, and had to go back whole; the edited file is kept as $kept"
	elif [ -e "$dir/replaced.$1" ]; then
		print -r -- "$2 had been edited, and had to go back whole; there was no room to keep the edit"
	elif [ -e "$dir/merged.$1" ] && [ -e "$kept" ]; then
		print -r -- "$2 had been edited, so only our lines were taken back; the file as it was found is $kept"
	elif [ -e "$dir/merged.$1" ]; then
		print -r -- "$2 had been edited, so only our lines were taken back"
	fi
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

# Whether the rules in pf are those from before the run, or those that it loaded.
owner_loaded_nothing() {
	[ "$mode" = -r ] && [ -e "$dir/files/etc+pf.conf" ] && [ ! -e "$work/owner-loaded" ] || return 1
	pfctl -sr | cmp -s - "$work/ruleset" || pfctl -sr | cmp -s - "$work/ruleset.ours"
}

# The last line of defence: a command may have loaded rules that its undo did not take back.
# check_ruleset FILE
check_ruleset() {
	[ "$mode" = -r ] && [ -s "$work/ruleset" ] || return 0
	pfctl -sr | cmp -s - "$work/ruleset" && return
	print -r -- "restore: the rules in pf are not those from before; load $1"
	pfctl -nf "$1" && pfctl -f "$1" || failed=1
}

main() {
	local rules=/etc/pf.conf

	cd / || exit 1
	umask 022
	if [ "$1" = -x ]; then
		"$2"
		exit
	fi
	if [ "$1" = -l ]; then
		edits
		exit
	fi
	mode=$1
	# shellcheck disable=SC2046
	if ! (cd "$dir" && sha256 $(cut -d ' ' -f 2 SHA256 | tr -d '()') </dev/null | cmp -s - SHA256); then
		echo "restore.sh: $dir does not match its SHA256 file: it is damaged" >&2
		exit 1
	fi
	[ "$mode" != -n ] || exit 0
	# An edit that the owner has not loaded is untried, and may be what locks them out.
	! owner_loaded_nothing || rules=$dir/files/etc+pf.conf
	restore
	check_ruleset "$rules"
	[ -n "$mode" ] || touch "$dir/undone"
	edits
	exit $failed
}
