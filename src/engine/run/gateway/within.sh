# shellcheck shell=ksh
# within SECONDS SCRIPT: try SCRIPT until it succeeds. Print what it said last.
# ksh reads its standard input a byte at a time, and a named file in blocks.
within() {
	local output deadline=$((SECONDS + $1))

	until output=$(print -r -- "{ $2
} </dev/null" | sh -e /dev/stdin 2>&1); do
		if [ $SECONDS -ge $deadline ]; then
			print -r -- "$output"
			return 1
		fi
		sleep 0.3
	done
	print -r -- "$output"
}
