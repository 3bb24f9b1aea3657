#!/bin/sh
# Prints the configuration files that ours must fit around, and all that they include, with one process.
# A record starts with \001. It is "READER PATH" or "glob PATTERN", a newline, and the text or the matches.

LC_ALL=C awk '
function show(path, reader,	text, status) {
	if (seen[path]++ || path ~ /^\/etc\/ocpgw\// || path == "/var/unbound/etc/ocpgw.conf")
		return
	status = (getline text <path)
	close(path)
	# So large a file is a DNS block list, and would slow every run.
	if (status < 0 || length(text) > 1000000)
		return
	if (reader == "interfaces")
		gsub(/(pass|key|psk)[ \t]+("[^"\n]*"|\047[^\047\n]*\047|[^ \t\n]+)/, "(secret)", text)
	printf "\001%s %s\n%s", reader, path, text
	if (reader == "pf" || reader == "relayd")
		follow_pf(text, reader)
	if (reader == "unbound")
		follow_unbound(text)
}

# relayd.conf has the same syntax. A macro can name the file, in two sets of quotes.
function follow_pf(text, reader,	lines, n, i, path) {
	gsub(/\\\n/, "", text)
	n = split(text, lines, "\n")
	for (i = 1; i <= n; i++) {
		path = lines[i]
		if (!sub(/^[ \t]*(include[ \t]*|[A-Za-z0-9_]+[ \t]*=[ \t]*["\047]\\?)["\047]/, "", path))
			continue
		sub(/\\?["\047].*/, "", path)
		show(path ~ /^\// ? path : "/" path, reader)
	}
}

function follow_unbound(text,	lines, n, i, path) {
	n = split(text, lines, "\n")
	for (i = 1; i <= n; i++) {
		path = lines[i]
		if (!sub(/^([^#]*[ \t])?include(-toplevel)?:[ \t]*/, "", path))
			continue
		if (sub(/^["\047]/, "", path))
			sub(/["\047].*/, "", path)
		else
			sub(/[ \t\r].*/, "", path)
		if (path !~ /^\//)
			path = "/var/unbound/etc/" path
		if (path ~ /[*?[{]/)
			expand(path)
		else
			show(path, "unbound")
	}
}

function expand(pattern,	word, c, command, found, paths, n, i) {
	for (i = 1; i <= length(pattern); i++) {
		c = substr(pattern, i, 1)
		word = word (index("*?[]{},!-/", c) ? "" : "\\") c
	}
	command = "for f in " word "; do [ -f \"$f\" ] && echo \"$f\"; done"
	command | getline found
	close(command)
	printf "\001glob %s\n%s", pattern, found
	n = split(found, paths, "\n")
	for (i = 1; i < n; i++)
		show(paths[i], "unbound")
}

BEGIN {
	RS = "\001"
	show("/etc/pf.conf", "pf")
	show("/etc/relayd.conf", "relayd")
	show("/var/unbound/etc/unbound.conf", "unbound")
	show("/etc/bgpd.conf", "bgpd")
	show("/etc/rc.conf.local", "rc")
	show("/etc/sysctl.conf", "rc")
	show("/etc/resolv.conf", "resolver")
	for (i = 1; i < ARGC; i++)
		show(ARGV[i], "interfaces")
}' /etc/hostname.*[0-9] /etc/hostname.*:?[a-f]
