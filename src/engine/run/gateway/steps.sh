# shellcheck shell=ksh
# steps.sh N: make change N. All steps are sent at once, so each one checks
# that the run is still open and that the step before it went well.
work=${0%/*}
step=$1
MOVED=76

# moved PATH: stop the run. This step has changed nothing, so it is not to be undone.
moved() {
	rm -f "$work/started.$step"
	print -r -- "$1"
	exit $MOVED
}

# write PATH TARGET FINGERPRINT [STAGED MODE OWNER GROUP]: install STAGED, or remove
# the file, if it is still as the plan saw it. TARGET is where the link PATH leads.
# The slow part comes first, so that only a rename follows the comparison.
write() {
	local new=${2%/*}/.ocpgw-new

	[ $# -eq 3 ] || install -F -m "$5" -o "$6" -g "$7" "$4" "$new"
	if [ "$(fingerprint "$1")" != "$3" ] || { [ -e "$1" ] && [ ! "$1" -ef "$2" ]; }; then
		rm -f "$new"
		moved "$1"
	fi
	if [ $# -eq 3 ]; then
		rm -f "$2"
	else
		mv -f "$new" "$2"
	fi
}

# Around a load of pf.conf, so that a restore can tell our loads from the owner's.
before_load() {
	pfctl -sr | cmp -s - "$work/ruleset" || touch "$work/owner-loaded"
}

after_load() {
	pfctl -sr >"$work/ruleset.ours" || true
}

# spare PATH SPARE ln|cp: until the run ends, keep PATH on its own file system
# too, so that putting it back needs no free space.
spare() {
	[ -d "${2%/*}" ] || mkdir -m 700 "${2%/*}"
	if [ "$3" = ln ]; then
		ln -f "$1" "$2" 2>/dev/null || cp -p "$1" "$2"
	else
		cp -p "$1" "$2"
	fi
}

main() {
	[ -e "$work/../open" ] || { echo "the gateway has reverted this run"; exit 1; }
	[ -e "$work/done.$(($1 - 1))" ] || exit 1
	# A log that grows gives up a fragment before its inode is on disk. If a new
	# file of ours got it, a power cut would leave the gateway waiting for fsck.
	sync
	: >"$work/started.$1"
	cd /
	umask 022
	( "step_$1" )
	: >"$work/done.$1"
}
