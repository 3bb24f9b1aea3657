# shellcheck shell=ksh
# steps.sh N: make change N. All steps are sent at once, so each one checks
# that the run is still open and that the step before it went well.
work=${0%/*}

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
