# shellcheck shell=ksh

verify_addresses() {
	configured=$(ifconfig -A)
	for address; do
		case $configured in
		*"inet $address "* | *"inet6 $address "*) ;;
		*) echo "no interface has the address $address"; return 1 ;;
		esac
	done
}

verify_sysctls() {
	for name; do
		[ "$(sysctl -n "$name")" != 0 ] || { echo "$name is off"; return 1; }
	done
}
