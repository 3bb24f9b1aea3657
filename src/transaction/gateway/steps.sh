# shellcheck shell=ksh
# steps.sh N: make change N. All steps are sent at once, so each one checks
# that the run is still open and that the step before it went well.
work=${0%/*}

main() {
	[ -e "$work/../open" ] || { echo "the gateway has reverted this run"; exit 1; }
	[ -e "$work/done.$(($1 - 1))" ] || exit 1
	: >"$work/started.$1"
	cd /
	umask 022
	( "step_$1" )
	: >"$work/done.$1"
}
