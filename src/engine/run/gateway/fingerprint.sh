# shellcheck shell=ksh
# fingerprint PATH: a line that changes with a file's bytes, mode, owner or group.
fingerprint() {
	if [ -e "$1" ]; then
		print -r -- "$(stat -L -f '%Lp %Su %Sg' "$1") $(sha256 -q "$1")"
	else
		echo absent
	fi
}
