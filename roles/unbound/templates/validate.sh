# shellcheck shell=ksh
unbound-checkconf "$1"
