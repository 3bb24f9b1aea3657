# shellcheck shell=ksh disable=SC2016,SC2154
# Arms and disarms nodes. "sh /etc/ocpgw/netboot.sh disarm" works from the console too.
#
# Only root can enter $root. Each daemon is shut into a folder below it:
#	images/CLUSTER/		the kernel, the boot loaders and the like, kept for the next time
#	incoming/ID/		files with keys, from their upload until the nodes are armed
#	nodes/ADDRESS		STATE ID NAME MAC SERVER LOADER LAST DEADLINE OFFSET SYSLOGGED
#	tftp/ADDRESS/		an armed node's files without keys; a node is armed while this exists
#	http/nodes/ADDRESS/	what httpd serves to that address alone
#	http/peers/ADDRESS	the state of our nodes, for the other gateway of a pair
# LAST is the file whose fetch disarms the node. OFFSET and SYSLOGGED are the lengths of
# httpd's log and of /var/log/daemon at its arming.

umask 022
self=/etc/ocpgw/netboot.sh
log=$root/log/access.log
IDLE=3

fail() {
	echo "$1" >&2
	exit 1
}

# with_lock NAME ARGUMENT...: runs this script under a lock. perl closes the lock's
# descriptor on exec, so that no daemon that we start inherits it.
with_lock() {
	mkdir -p "$run"
	perl -e 'open(my $lock, ">>", shift) or die "$!\n"; flock($lock, 2);
	    exit(system("sh", @ARGV) ? $? >> 8 || 1 : 0)' "$run/$1.lock" $self "$2" "${3-}" "${4-}"
}

addresses() {
	ls "$root/nodes" 2>/dev/null
}

load() {
	address=$1
	read -r state id name mac server loader last deadline offset syslogged <"$root/nodes/$address"
}

save() {
	echo "$state $id $name $mac $server $loader $last $deadline $offset $syslogged" >"$root/node" &&
	    mv "$root/node" "$root/nodes/$address"
}

is_armed() {
	[ -d "$root/tftp/$address" ]
}

# The files that the loaded node has fetched over HTTP since it was armed.
fetched() {
	awk -v node="$address" -v offset="$offset" 'NR > offset && $2 == node && $7 == "\"GET" &&
	    ($10 == 200 || $10 == 206) { sub(/\?.*/, "", $8); print tolower(substr($8, 2)) }' "$log" | sort -u
}

# The same for TFTP, as far as tftpd's log tells.
requested() {
	tail -n +$((syslogged + 1)) /var/log/daemon | grep -F " $address: read request for" |
	    grep -Eo 'shimx64|lpxelinux|kernel|initramfs' | sed -E 's/shimx64|lpxelinux/loader/' | sort -u
}

# end REASON: disarms the loaded node. The files go first, as that works on a full disk too.
end() {
	is_armed && state=$1
	rm -rf "${root:?}/tftp/$address"
	for file in kernel initramfs config.ign; do rm -f "$root/http/nodes/$address/$file"; done
	# The agent installer asks for its root file system, which holds no key, after its initramfs.
	[ "$1 $last" = 'fetched initramfs' ] || rm -rf "${root:?}/http/nodes/$address"
	save
	logger -t ocpgw-boot "$name is disarmed: $1"
}

offers() {
	for address in $(addresses); do
		load "$address"
		is_armed && echo "$mac $address $server $loader"
	done
}

# Tells dhcpd and the peer what has changed.
publish() {
	states=$(cat "$root"/nodes/* 2>/dev/null | cut -d ' ' -f 1-4)
	if [ -n "$peer" ] && [ "$states" != "$(cat "$root/http/peers/$peer" 2>/dev/null)" ]; then
		echo "$states" >"$root/peer" && mv "$root/peer" "$root/http/peers/$peer"
	fi
	offer "$(offers)"
}

ask_peer() {
	[ -z "$peer" ] || printf 'GET /state HTTP/1.0\r\n\r\n' | nc -w 1 "$peer" "$port"
}

# Why the loaded node must be disarmed now, if it must.
reason_to_end() {
	if fetched | grep -qxF "$last"; then
		echo fetched
	elif [ "$(date +%s)" -ge "$deadline" ]; then
		echo expired
	elif [ ! -e /var/db/ocpgw/pending ] && ! is_reserved "$mac" "$address"; then
		echo changed
	else
		echo "$1" | awk -v ours="$id $name $mac" '$2 " " $3 " " $4 == ours &&
		    $1 ~ /^(fetched|expired|changed|disarmed|rebooted)$/ { print $1; exit }'
	fi
}

# One round of the watcher.
tick() {
	peers=$(ask_peer) ended=false
	for address in $(addresses); do
		load "$address"
		if is_armed; then
			reason=$(reason_to_end "$peers")
			[ -z "$reason" ] || { end "$reason"; ended=true; }
		elif [ "$(date +%s)" -ge "$deadline" ]; then
			rm -rf "${root:?}/http/nodes/$address"
		fi
	done
	# A run of ocpgw-provision may be restarting dhcpd. Only a disarming cannot wait for it.
	[ -e /var/db/ocpgw/pending ] && ! $ended && return 0
	publish || return 0
	[ -n "$(ls "$root/http/nodes" 2>/dev/null)" ] || return $IDLE
}

start_watcher() {
	nohup sh $self watch </dev/null >/dev/null 2>&1 &
}

# arm_node CLUSTER ID SECONDS NAME MAC ADDRESS SERVER FIRMWARE SECRET ROOTFS MENU
arm_node() {
	images=$root/images/$1 id=$2 deadline=$(($(date +%s) + $3)) name=$4 mac=$5 address=$6 server=$7
	firmware=$8 secret=$root/incoming/$id/$9 rootfs=${10} menu=${11}
	state=armed offset=$(($(wc -l <"$log"))) http=$root/http/nodes/$address tftp=$root/loader
	syslogged=$(($(wc -l </var/log/daemon))) last=config.ign loader=shimx64.efi
	[ "${secret##*/}" != initramfs ] || last=initramfs
	[ "$firmware" = uefi ] || loader=lpxelinux.0
	rm -rf "${root:?}/tftp/$address" "$http" "$tftp"
	save

	mkdir "$http"
	ln "$images/kernel" "$http/kernel"
	# An image that the inventory no longer has us keep gives its space back.
	if [ $last = initramfs ]; then rm -f "$images"/initramfs*; else ln "$images/initramfs" "$http"; fi
	if [ "$rootfs" = elsewhere ]; then rm -f "$images"/rootfs*; else ln "$images/rootfs" "$http"; fi
	chgrp www "$secret"
	chmod 640 "$secret"
	ln "$secret" "$http/$last"

	if [ "$firmware" = uefi ]; then
		mkdir -p "$tftp/grub"
		ln "$images/shim" "$tftp/$loader"
		ln "$images/grub" "$tftp/grubx64.efi"
		ln "$images/kernel" "$tftp"
		[ $last = initramfs ] || ln "$images/initramfs" "$tftp"
		# Red Hat's GRUB looks beside itself, and Debian's in grub/.
		print -r -- "$menu" | tee "$tftp/grub.cfg" >"$tftp/grub/grub.cfg"
	else
		mkdir -p "$tftp/pxelinux.cfg"
		ln "$images/lpxelinux" "$tftp/$loader"
		ln "$images/ldlinux" "$tftp/ldlinux.c32"
		print -r -- "$menu" >"$tftp/pxelinux.cfg/default"
	fi
	mv "$tftp" "$root/tftp/$address"
	logger -t ocpgw-boot "$name is armed"
}

# Standard input has the calls of arm_node. The watcher comes first, so that no node is armed without one.
arm() {
	calls=$(cat)
	[ ! -e /var/db/ocpgw/pending ] || fail 'another run is changing this gateway'
	[ -n "$(offers)" ] || : >"$log"
	start_watcher
	(set -e; eval "$calls")
	armed=$?
	rm -rf "${root:?}/incoming/$1"
	[ $armed = 0 ] && publish
}

# disarm REASON ADDRESSES: none means all.
disarm() {
	for address in ${2:-$(addresses)}; do
		[ -e "$root/nodes/$address" ] && load "$address" && [ -d "$root/http/nodes/$address" ] && end "$1"
	done
	[ -n "$2" ] || rm -rf "${root:?}"/incoming/* "$root"/http/nodes/* "$root"/tftp/*.*.*.*
	publish
}

# receive PATH SHA256: standard input becomes the file only if all of it has come.
receive() {
	file=$root/$1
	chmod 700 "$root" && mkdir -p "${file%/*}" || exit
	rm -f "$file" "$file.sha256"
	trap 'rm -f "$file.$$"' EXIT
	trap 'exit 1' HUP PIPE TERM
	cat >"$file.$$" || exit
	[ "$(sha256 -q "$file.$$")" = "$2" ] || fail 'what arrived has another checksum'
	mv "$file.$$" "$file" && echo "$2" >"$file.sha256"
}

# For "status": a line for each node, after one about the gateway.
report() {
	watched=no offered=no
	pgrep -qf "$self watch" && watched=yes
	is_offering "$(offers)" && offered=yes
	echo "gateway $watched $offered"
	for address in $(addresses); do
		load "$address"
		is_armed || [ "$state" != armed ] || state=disarmed
		echo "node $name $address $state $((deadline - $(date +%s))) $({ requested; fetched; } | tr '\n' ' ')"
	done
}

# For "boot arm": the free kilobytes, and each image with its checksum and size.
stock() {
	df -Pk "$root" | awk 'NR == 2 { print "free", $4 }'
	for sum in "$root"/images/*/*.sha256; do
		file=${sum%.sha256}
		[ ! -f "$file" ] || echo "${file#"$root"/} $(<"$sum") $(stat -f '%z %l' "$file")"
	done
}

case $1 in
setup)
	set -e
	install -d -m 700 -o root -g wheel "$root"
	cd "$root" || exit
	mkdir -p images incoming log tftp http/nodes http/peers
	echo ready | tee tftp/ready >http/ready
	: >>"$log"
	mkdir -p nodes
	;;
purge) with_lock nodes locked-purge "$2" ;;
locked-purge)
	rm -rf "$2"
	offer ''
	;;
boot)
	rm -f "$root"/images/*/*.[0-9]*
	with_lock nodes locked-disarm rebooted
	;;
disarm) with_lock nodes locked-disarm disarmed "${2-}" ;;
locked-disarm) disarm "$2" "$3" ;;
arm) with_lock nodes locked-arm "$2" ;;
locked-arm) arm "$2" ;;
# A second watcher waits for the first to end, so there is no moment without one.
watch) with_lock watcher watching ;;
watching)
	while [ -f $self ]; do
		with_lock nodes tick
		[ $? != $IDLE ] || break
		sleep 1
	done
	;;
tick) tick ;;
reserved) is_reserved "$2" "$3" ;;
receive) receive "$2" "$3" ;;
report) report ;;
stock) stock ;;
*) fail "usage: sh $self disarm [ADDRESS]" ;;
esac
