#!/bin/sh
# Written by ocpgw-provision; edits are overwritten.
#
# Is the OpenShift router on host $1 ready? relayd takes exit 0 for down and any
# other status for up, so every way out but one exits 0.

trap 'exit 0' EXIT
case $(printf 'GET /healthz/ready HTTP/1.0\r\n\r\n' | nc -w 1 "$1" 1936 2>/dev/null) in
HTTP/1.[01]\ 200*)
	trap - EXIT
	exit 1
	;;
esac
